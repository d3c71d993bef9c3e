"""What a version changes in the user's files: to read, to save, and to apply."""

import re
from difflib import unified_diff

from msgspec import Struct

from .files import as_file, decoded, saved
from .workspace import Version, Workspace

_NO_NEWLINE = "\n\\ No newline at end of file\n"
_EMPTY_BLOB = "e69de29"  # Git's name for a file with nothing in it


class Change(Struct, frozen=True):
    """A file of the user's that a version changes or deletes, or a new one beside them."""

    name: str
    text: str
    diff: str
    data: bytes  # the text in the original's encoding and line endings
    deleted: bool = False  # then the text and the data are empty


def changes(workspace: Workspace, version: Version) -> tuple[Change, ...]:
    found = []
    for name, text in workspace.placed(version).items():
        before = file.text if (file := workspace.files.get(name)) else None
        if file and text:  # a renamed file's text has its own line endings, and it may be saved by now
            text = as_file(name, text).text.removeprefix("\ufeff" * (file.encoding == "utf-8-sig"))
        if text != before:
            data = b"" if text is None else workspace.data(name, text)
            found.append(Change(name, text or "", diff(name, before, text), data, deleted=text is None))
    return tuple(found)


def patch(workspace: Workspace, changed: tuple[Change, ...]) -> bytes:
    """Return a patch between the files' bytes, whatever their encodings. Latin-1 stands for bytes here."""
    parts = []
    for change in changed:
        file = workspace.files.get(change.name)
        before = saved(file, file.text).decode("latin-1") if file else None
        after = None if change.deleted else change.data.decode("latin-1")
        parts.append(diff(change.name.encode().decode("latin-1"), before, after))
    # Git's headers come last, or the next file's lines would be read as part of them.
    return "".join(sorted(parts, key=lambda part: part.startswith("diff"))).encode("latin-1")


def diff(name: str, before: str | None, after: str | None) -> str:
    """Return a unified diff. None stands for a file that is not there."""
    if {before, after} == {None, ""}:
        return _empty_file(name, is_new=before is None)
    old = "/dev/null" if before is None else _label(f"a/{name}")
    new = "/dev/null" if after is None else _label(f"b/{name}")
    lines = unified_diff(_lines(before or ""), _lines(after or ""), old, new)
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def _empty_file(name: str, is_new: bool) -> str:
    """Return the diff of an empty file that comes or goes, which only Git's headers can express."""
    what, blobs = ("new", f"0000000..{_EMPTY_BLOB}") if is_new else ("deleted", f"{_EMPTY_BLOB}..0000000")
    spell = _quoted if re.search(r'[\0- "\\]', name) else str
    old, new = spell(f"a/{name}"), spell(f"b/{name}")
    return f"diff --git {old} {new}\n{what} file mode 100644\nindex {blobs}\n"


def _label(path: str) -> str:
    if re.search(r'[\0-\x1f"\\]| $', path):
        return _quoted(path)
    return path + "\t" * (" " in path)  # which tells `patch` where such a name ends


def _quoted(path: str) -> str:
    return '"' + re.sub(r'[\0-\x1f"\\]', lambda found: f"\\{ord(found[0]):03o}", path) + '"'


def _lines(text: str) -> list[str]:
    """Split the text only where `patch` does."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def after(workspace: Workspace, version: Version) -> Workspace:
    """Return the files as they are once the version is applied."""
    texts = workspace.placed(version)
    kept = (file for path, file in workspace.files.items() if path not in texts)
    changed = (decoded(path, workspace.data(path, text)) for path, text in texts.items() if text is not None)
    return workspace.holding((*kept, *changed))


def changes_between(workspace: Workspace, old: Version, new: Version) -> tuple[Workspace, tuple[Change, ...]]:
    """Return the files after `old`, and the changes that lead from those to `new`."""
    given, applied = workspace.all_texts(None), after(workspace, old)
    originals: Version = {path: given.get(path) for path in workspace.placed(old)}
    return applied, changes(applied, originals | workspace.placed(new))


def diff_between(workspace: Workspace, old: Version, new: Version) -> str:
    return "".join(change.diff for change in changes_between(workspace, old, new)[1])
