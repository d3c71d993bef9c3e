"""Runs an agent's shell command in a sandboxed copy of a project, and says which files it changed."""

import os
import stat
from pathlib import Path
from threading import Event as Flag

from msgspec import Struct
from msgspec.structs import replace

from ...sandbox.commands.sandbox import CommandSandbox
from ...sandbox.commands.scratch import Scratch, Scratches
from ...workspace.languages.tree import Tree, bytes_of, with_paths
from ...workspace.project.walk import walk
from ..screening.files import Changes
from .lending import Loan
from .project import ProjectCommand
from .trial import Tidy, plain_file

SECONDS = 120.0  # of processor time
CHANGED_BYTES = 16 << 20  # the most that the changed files of one command may hold together


class ShellResult(Struct, frozen=True):
    status: int | None  # None when it was stopped
    stopped: str  # a sentence that names the limit
    output: str  # all of it, without this machine's paths or a terminal's codes
    changed: dict[str, bytes | None]  # against the files that it began with. None for a deleted one
    left_out: tuple[str, ...]  # changes that are not in `changed`: links, and files that are too large


class Shell:
    """Thread-safe. It shares no copy and no build cache with the verifier, whose files are not masked."""

    def __init__(self, sandbox: CommandSandbox) -> None:
        self._sandbox, self._scratches = sandbox, Scratches()

    def run(
        self,
        tree: Tree,
        overrides: Changes,
        command: str,
        cancel: Flag,
        test_command: str = "true",
        seconds: float = SECONDS,
    ) -> ShellResult:
        """Run the command among the tree's files, with `overrides` in their place. None leaves a file out.

        Only the user's `test_command` can make a further program readable; an agent's command never does.
        Raises CancelledError, and GreenroomError where commands cannot run.
        """
        version = with_paths(tree, overrides)
        project = ProjectCommand(version, test_command, self._sandbox, self._scratches, for_agents=True)
        with project.staged(overrides, command, seconds) as (scratch, job):
            unrecorded = {name: text for name, text in job.environment.items() if name != "GREENROOM_REPORTS"}
            ending = self._sandbox.run(replace(job, environment=unrecorded), cancel)
            output = Tidy(scratch, tree.root.resolve())(ending.output)
            changed, left_out = _changes(scratch, tree, overrides, project.stage.loan)
        return ShellResult(ending.status, ending.stopped, output, changed, left_out)


def _changes(
    scratch: Scratch, tree: Tree, overrides: Changes, loan: Loan
) -> tuple[dict[str, bytes | None], tuple[str, ...]]:
    """Return the changed files, and the paths of those that are left out. No link is followed."""
    touched, changed, left_out = scratch.touched(), dict[str, bytes | None](), []
    existed = {path for path in {*tree.paths, *overrides} if overrides.get(path, b"") is not None}
    not_ignored = _not_ignored(scratch.copy) if touched.keys() - existed else set()
    # An installed environment is lent, so the copy lacks the marks by which `walk` would know it.
    lent = tuple(f"{folder}/" for folder in loan.large)
    not_ignored = {path for path in not_ignored if not (loan.inside + path).startswith(lent)}
    room = CHANGED_BYTES
    for path in sorted({*touched, *overrides} & (existed | not_ignored)):
        mode, _, size, _ = touched.get(path) or (0, 0, 0, 0)
        before = overrides[path] if path in overrides else bytes_of(tree, path)
        if not mode or stat.S_ISDIR(mode):
            changed[path] = None
        elif not stat.S_ISREG(mode) or size > room + len(before or b""):
            left_out.append(path)
        elif (data := (scratch.copy / path).read_bytes()) != before or path not in existed:
            changed[path], room = data, max(0, room - size)
    return changed, tuple(left_out)


def _not_ignored(copy: Path) -> set[str]:
    """Return the copy's files, less those that its .gitignore files name, and caches."""

    def children(folder: str) -> dict[str, bool]:
        return {entry.name: entry.is_dir(follow_symlinks=False) for entry in os.scandir(copy / folder)}

    def read(path: str) -> bytes:
        return plain_file(copy / path, 1 << 20)

    return set(walk(children, read))
