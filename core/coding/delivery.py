"""A result as the user takes it away: with the real credentials where the log has their masks."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ..errors import InputError
from ..log.log import Log
from ..log.secrets import NUMBERED, Secrets
from ..phrases import phrase, with_texts
from ..workspace.patches import Change, changes, patch
from .events import Result
from .state import CodingRun

_MASKS = re.compile(NUMBERED.pattern.encode())
_EMPTY_FILE = re.compile(rb'^diff --git (".*?"|\S+) (.*)\n(new|deleted) file mode.*\nindex.*\n', re.MULTILINE)


def revealed(result: Result, secrets: Secrets) -> Result:
    """Put the real values back. If one is gone, a note says so, and no patch with its mask is given."""
    real = partial(_real, secrets=secrets)
    changed = [replace(with_texts(each, secrets.reveal), data=real(each.data)) for each in result.changes]
    notes = result.notes
    if lost := [each.name for each in changed if _holds_lost_mask(each, each.text + each.diff, secrets)]:
        notes = (*notes, phrase("result.still_masked", files=", ".join(lost)))
    has_patch = not any(_holds_lost_mask(each, each.diff, secrets) for each in changed)
    return replace(
        result,
        code=result.code and secrets.reveal(result.code),
        changes=tuple(changed),
        patch=_for_folder(real(result.patch), result.project) if has_patch else b"",
        step=_for_folder(real(result.step), result.project) if has_patch else b"",
        kept=result.kept and revealed(result.kept, secrets),
        notes=notes,
    )


def chat_patch(run: CodingRun) -> bytes:
    """Return the chat's change as it stands. Raises InputError if it holds a mask whose value is gone."""
    workspace = run.state.workspace
    changed = changes(workspace, run.state.offered or {})
    refuse_lost_masks(changed, run.secrets)
    return _for_folder(_real(patch(workspace, changed), run.secrets), workspace.project.root)


def refuse_lost_masks(changed: Iterable[Change], secrets: Secrets) -> None:
    if lost := [each.name for each in changed if _holds_lost_mask(each, each.diff, secrets)]:
        raise InputError(phrase("apply.holds_mask", files=", ".join(lost)))


def real_files(log: Log) -> dict[str, bytes]:
    return {name: _real(data, log.secrets) for name, data in log.files.items()}


def _holds_lost_mask(change: Change, text: str, secrets: Secrets) -> bool:
    """Look for a numbered mask in `text`. The bare word counts only in the lines that the change adds."""
    added = "\n".join(line for line in change.diff.split("\n") if line.startswith("+"))
    return bool(secrets.lost_masks(" ".join([added, *NUMBERED.findall(text)])))


def _real(data: bytes, secrets: Secrets) -> bytes:
    return _MASKS.sub(lambda mask: secrets.reveal(mask[0].decode()).encode(), data)


def _for_folder(data: bytes, root: str) -> bytes:
    """Make a patch work in a subfolder of a repository, where git skips its own headers for empty files.

    It reads their paths from the repository's top. A new file is made with a line and then emptied,
    which `patch` understands too. A deleted one gets its path from the top.
    """
    if not (root and (headers := list(_EMPTY_FILE.finditer(data)))):
        return data
    top = next((each for each in (Path(root), *Path(root).parents) if (each / ".git").exists()), Path(root))
    if top == Path(root):
        return data
    prefix = b"".join(b"\\%03o" % byte for byte in bytes(Path(root).relative_to(top)))
    parts = [_EMPTY_FILE.sub(b"", data)]
    for header in headers:
        old, new, what = header.groups()
        if what == b"new":
            made = b"--- /dev/null\n+++ %b\n@@ -0,0 +1 @@\n+\n" % new
            parts.insert(0, made + b"--- %b\n+++ %b\n@@ -1 +0,0 @@\n-\n" % (old, new))
        else:
            path = b'/%b/%b"' % (prefix, old.strip(b'"')[2:])
            parts.append(b'diff --git "a%b "b%b\n%b' % (path, path, header[0].partition(b"\n")[2]))
    return b"".join(parts)
