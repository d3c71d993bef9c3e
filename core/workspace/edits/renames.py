"""A file under a new name keeps its bytes.

A version knows no original for a new path, so the text itself carries the line endings and the BOM.
"""

from collections.abc import Callable, Mapping

from ..files import File, as_file, with_endings
from ..languages import is_python
from ..workspace import Version
from .outcome import Edited

BOM = "\ufeff"


def with_own_bytes(
    edited: Edited, texts: Mapping[str, str], original: Callable[[str], File | None]
) -> Version:
    """Return the edited files as a version holds them. `original` gives a file as the user has it."""
    files = dict(edited.files)
    for path, text in edited.files.items():
        source = dict(edited.renames).get(path, path)
        if text and source in texts and not original(path):
            file = original(source) or unpacked(source, texts[source])
            has_bom = file.encoding == "utf-8-sig" and not is_python(path)  # Python's text must parse
            files[path] = BOM * has_bom + with_endings(file, text)
    return files


def unpacked(path: str, text: str) -> File:
    """Return the file without the line endings and the BOM that its text may carry."""
    if "\r" not in text and not text.startswith(BOM):
        return File(path, text)
    return as_file(path, text.removeprefix(BOM), "utf-8-sig" if text.startswith(BOM) else "utf-8")
