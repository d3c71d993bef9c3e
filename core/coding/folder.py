"""All the text files of a run's project, opened or not, with their credentials masked."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from ..phrases import phrase
from ..workspace.files import File, decoded, saved
from ..workspace.patches import changes
from ..workspace.project.snapshot import Snapshot
from ..workspace.workspace import Version
from .jobs import built_in_verifier
from .masks import learn_credentials
from .state import CodingRun


class Folder(Mapping[str, str]):
    """The texts by path, as a version leaves them. A snapshot's are read when they are asked for."""

    def __init__(self, run: CodingRun, version: Version | None = None) -> None:
        project = run.state.project
        self.snapshot = built_in_verifier(run).snapshot(project) if project.digest else None
        if self.snapshot:
            learn_credentials(run, self.snapshot)
        self._root, self._version = project.root, run.state.workspace.placed(version)
        self._run, self.mask = run, run.secrets.masking(run.input_filter)
        self._withheld = run.state.workspace.credential_files
        self._originals = {file.name: file for file in project.attached if file.name not in self._withheld}
        self._stored: Mapping[str, str] = self.snapshot.texts if self.snapshot else {}
        paths = dict.fromkeys([*self._originals, *self._stored], "") | self._version
        self._paths = {path: None for path, text in paths.items() if text is not None}

    def __getitem__(self, path: str) -> str:
        if (path := self.target(path)) not in self._paths:
            raise KeyError(path)
        text = self._version.get(path)
        return self._original(path).text if text is None else text

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self.target(path) in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def opened(self, paths: Iterable[str]) -> tuple[File, ...]:
        """Those of the files that are in the snapshot, as the user has them."""
        return tuple(self._original(path) for path in dict.fromkeys(paths) if path in self._stored)

    def target(self, path: str) -> str:
        """Where the path ends if it is a link, or lies behind one. Else the path itself."""
        return self.snapshot.target(path) if self.snapshot else path

    def is_hidden(self, path: str) -> bool:
        """Whether the file is there though no model may see all of it: binary, ignored or filtered."""
        if path in self._withheld:
            return True
        if self.snapshot is None or path in self._version:
            return False
        if path in self._stored:
            return not is_whole(self._run, self.snapshot, self._original(path))
        return path in self.snapshot.paths or (bool(self._root) and os.path.lexists(Path(self._root, path)))

    def without_credentials(self) -> dict[str, bytes | None]:
        """What turns the snapshot into files that agents may run commands on. None leaves a file out."""
        if self.snapshot is None:
            return {}
        masked = (
            self._original(path) for path, text in self._stored.items() if self.mask(text, path) != text
        )
        return dict.fromkeys(self.snapshot.credential_files) | {
            file.name: saved(file, file.text) for file in masked
        }

    def _original(self, path: str) -> File:
        if path not in self._originals and self.snapshot:
            file = decoded(path, self.snapshot.read(path))
            self._originals[path] = replace(file, text=self.mask(file.text, path))
        return self._originals[path]


def current_folder(run: CodingRun) -> Folder:
    """Return the files that an agent reads. Talk opens no project, so it gets what the next work would."""
    if run.state.is_talk:
        return Folder(run, carried_change(run, Folder(run))[0])
    return Folder(run, run.state.current)


def carried_change(run: CodingRun, found: Folder) -> tuple[Version, list[str]]:
    """The chat's earlier change, less the files that have been saved since, and a note on those."""
    earlier, base = run.state.workspace, run.state.base or {}
    if not (base and earlier.project.digest):
        return base, []
    snapshot = earlier_snapshot(run)
    was_applied = snapshot and snapshot.applied_by(run.state.base_made_at).exists()
    if was_applied and not run.state.task.skip_agents:
        return {}, []  # if the folder lacks it, the user has undone it, and no agent is to build on it
    old = earlier.all_texts(None)
    made = {change.name: base[change.name] for change in changes(earlier, base)}
    kept = {path: text for path, text in made.items() if found.get(path) == old.get(path)}
    outdated = [path for path, text in made.items() if path not in kept and found.get(path) != text]
    return kept, [phrase("project.outdated", files=", ".join(outdated))] if outdated else []


def earlier_snapshot(run: CodingRun) -> Snapshot | None:
    project = run.state.workspace.project
    return built_in_verifier(run).snapshots.find(Path(project.root), project.digest)


def is_whole(run: CodingRun, snapshot: Snapshot, file: File) -> bool:
    """Whether saving the opened file loses nothing. A team's own filter may have changed it for good."""
    return saved(file, run.secrets.reveal(file.text)) == snapshot.read(file.name)
