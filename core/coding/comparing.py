"""The job that finds what a review is about: the changes since a git revision, or those not yet committed."""

from pathlib import Path
from threading import Event as Flag

from ..errors import InputError
from ..workspace.files import decoded
from ..workspace.patches import diff
from ..workspace.project.revisions import fork_point, texts_before
from .events import Compared
from .folder import Folder
from .state import CodingRun


def compare(run: CodingRun, cancel: Flag) -> Compared:
    """The chat's own change counts as uncommitted. With no git or no commit, there is no diff."""
    state, since = run.state, run.state.task.since
    found, folder = Folder(run), Folder(run, state.base)
    assert found.snapshot
    try:
        commit = fork_point(Path(state.project.root), since or "HEAD")
    except InputError:
        if since:
            raise
        return Compared("")
    before = {path: found.get(path) for path in state.base or ()}
    for path, data in texts_before(found.snapshot, commit).items():
        try:
            before[path] = None if data is None else found.mask(decoded(path, data).text, path)
        except InputError:  # it was no text then
            before[path] = None
    return Compared("".join(diff(path, old, folder.get(path)) for path, old in sorted(before.items())))
