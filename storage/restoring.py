"""Importing a file: a transcript, a comparison, lessons, or a backup. Nothing finished is overwritten."""

import io
from pathlib import PurePosixPath
from zipfile import ZipFile, ZipInfo

from ..core.errors import InputError
from ..core.json_files import read_json
from ..core.phrases import phrase
from ..core.teams.files import read_team
from ..core.workspace.project.uploads import explaining_damage, read_entry
from .backups import CHATS, FORMAT, LESSONS, MANIFEST, TEAMS, Manifest
from .importing import Importer, Restored
from .saved_files import SavedTrial, check_format, read_comparison, shaped

MAX_BYTES = 64 * 2**20  # of the file, and of each file in a zip
MAX_UNPACKED = 1024 * 2**20
MAX_PROBLEMS = 20  # after these, the rest of a backup is not tried
ORDER = LESSONS, TEAMS, CHATS, "comparisons", "benchmarks"  # where chats are limited, the user's own go first


def restore(importer: Importer, name: str, data: bytes, unpacked: int = MAX_UNPACKED) -> Restored:
    if len(data) > MAX_BYTES:
        raise InputError(phrase("import.too_large", name=name, limit=MAX_BYTES >> 20))
    if data.startswith(b"SQLite format"):
        raise InputError(phrase("import.is_a_database", name=name))
    if data.startswith(b"PK"):
        _Backup(name, data, unpacked).restore(importer)
        return importer.restored
    match document := read_json(name, data):
        case [] | [{"text": _}, *_]:
            importer.add_lessons(name, document)
        case {"sides": sides, "task": _}:
            importer.add_trial(name, read_comparison(name, document), lambda i: sides[int(i)]["transcript"])
        case {"arms": _, "pairs": _}:
            raise InputError(phrase("import.is_a_report", name=name))
        case {"provider": _} | {"agents": _}:
            raise InputError(phrase("import.is_a_team", name=name))
        case {"events": _} | {"format": _}:
            importer.restored.chat = importer.add_chat(name, document, from_backup=False)
        case _:
            raise InputError(phrase("import.not_greenroom_transcript", name=name))
    return importer.restored


class _Backup:
    def __init__(self, name: str, data: bytes, unpacked: int) -> None:
        with explaining_damage(name):
            self._archive = ZipFile(io.BytesIO(data))
        if sum(entry.file_size for entry in self._archive.infolist()) > unpacked:
            raise InputError(phrase("import.unpacks_too_large", name=name, limit=unpacked >> 20))
        self._entries: dict[PurePosixPath, ZipInfo] = {
            PurePosixPath(entry.filename.replace("\\", "/")): entry for entry in self._archive.infolist()
        }
        manifest = next((path for path in self._entries if path.name == MANIFEST), None)
        if manifest is None:
            raise InputError(phrase("import.not_a_backup", name=name, manifest=MANIFEST))
        check_format(name, document := self._json(manifest), FORMAT)
        self._left_out = shaped(name, document, Manifest).left_out[:MAX_PROBLEMS]
        self._root = manifest.parent  # unpacking and packing again puts it all in a folder

    def restore(self, importer: Importer) -> None:
        problems = importer.restored.problems
        importer.restored.notes += [phrase("import.not_in_backup", why=why) for why in self._left_out]
        files = [(part, path) for part in ORDER for path in self._files_of(part)]
        for part, path in files:
            if len(problems) >= MAX_PROBLEMS:
                problems.append(phrase("import.rest_not_tried"))
                break
            try:
                self._add(importer, part, path)
            except InputError as error:
                problems.append(str(error))
        importer.link_forks()

    def _files_of(self, part: str) -> list[PurePosixPath]:
        """List the JSON files of one part, the newest chat first, without the hidden ones that macOS adds."""
        inside = (path for path in reversed(self._entries) if self._root / part in (path, path.parent))
        return [path for path in inside if path.suffix == ".json" and not path.name.startswith(".")]

    def _add(self, importer: Importer, part: str, path: PurePosixPath) -> None:
        name = str(path)
        if part == LESSONS:
            importer.add_lessons(name, self._json(path))
        elif part == TEAMS:
            importer.add_team(read_team(name, self._read(path)))
        elif part == CHATS:
            importer.add_chat(name, self._json(path))
        else:
            trial, folder = shaped(name, self._json(path), SavedTrial), path.with_suffix("")
            trial.cells[:] = [cell for cell in trial.cells if folder / f"{cell.chat}.json" in self._entries]
            importer.add_trial(name, trial, lambda chat: self._json(folder / f"{chat}.json"))

    def _json(self, path: PurePosixPath) -> object:
        return read_json(str(path), self._read(path))

    def _read(self, path: PurePosixPath) -> bytes:
        entry = self._entries[path]
        if entry.file_size > MAX_BYTES:
            raise InputError(phrase("import.too_large", name=path, limit=MAX_BYTES >> 20))
        return read_entry(str(path), self._archive, entry, entry.file_size)
