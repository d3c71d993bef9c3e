"""The file tools. They read a project's files, and the workspace: one flat folder that exists in the log."""

import dataclasses
import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from posixpath import basename, normpath
from typing import Any

from ..phrases import phrase
from ..text import gist
from .base import Context, Output, Tool, ToolError
from .define import tool
from .passages import best_passages
from .project_files import list_paths, matching_lines, read_lines, under

FILE_BYTES = 5_000_000
TOTAL_BYTES = 25_000_000
MAX_FILES = 100
FILES_A_CALL = 20
_NAME_BYTES = 200
_NOTES = 3

# Also what Windows refuses, since the user may unpack the workspace there.
_ODD_NAME = re.compile(r'^[. ]|[. ]$|[/\\:*?"<>|]|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


@tool(repeatable=True)
def read_file(path: str, context: Context, start: int = 1, end: int = 0) -> str:
    """Read a text file, or its lines from start to end."""
    name = _tidy(path)
    if (hit := re.fullmatch(r"(.+):(\d{1,9})", name)) and name not in context.project:  # as a search gives it
        name, start = hit[1], int(hit[2])
    if name in context.project:
        text: str | None = context.project[name]
    elif name in context.workspace:
        text = as_text(context.workspace[name])
    else:
        alike = [other for other in context.project if basename(other) == basename(name)]
        others = gist(", ".join([*alike, *sorted(context.workspace)]), 500)
        return f"No such file: {gist(name, 200)}." + (f" There is: {others}." if others else "")
    if text is None:
        return phrase("tools.not_text", name=name)
    return read_lines(text, start, end, context.room) if text else f"{name} is empty."


@tool(repeatable=True)
def write_file(path: str, content: str, context: Context) -> Output:
    """Save a text file in the workspace."""
    name, data = path.removeprefix("./"), content.encode(errors="replace")
    if fault := _fault(name, data, context.workspace):
        raise ToolError(fault)
    return Output(f"Saved {_entry(name, data)}.", files={name: data})


@tool(repeatable=True)
def list_files(context: Context, folder: str = "") -> str:
    """List the files, or those in a folder."""
    names = [name for name in under(sorted(context.workspace), _tidy(folder)) if name not in context.project]
    entries = (_entry(name, context.workspace[name]) for name in names)
    return "\n".join([*list_paths(context.project, _tidy(folder)), *entries]) or "There are no files."


@tool(repeatable=True)
def search_files(query: str, context: Context, path: str = "") -> Output:
    """Search the files, or those under path, for exact text, a regex or keywords."""
    texts = {name: text for name, data in context.workspace.items() if (text := as_text(data)) is not None}
    if not query.strip():
        return Output(phrase("search.empty_query"))
    if context.project:
        files = ChainMap(context.project, texts)  # type: ignore[arg-type]
        lines = matching_lines(files, sorted(under(files, _tidy(path))), query)
        return Output("\n".join(lines) or phrase("search.no_match"))
    if not texts:
        raise ToolError(phrase("search.no_files"))
    return best_passages({name: texts[name] for name in under(texts, _tidy(path)) or texts}, query)


def reading_tools(files_of: Callable[[Any], Mapping[str, str]]) -> list[Tool]:
    """Return the three tools that read, for a domain whose `files_of(run)` gives its text files by path."""

    def on_project(plain: Tool) -> Tool:
        def run(arguments: dict[str, Any], context: Context) -> Output:
            return plain.run(arguments, dataclasses.replace(context, project=files_of(context.run)))

        return dataclasses.replace(plain, run=run)

    return [on_project(each) for each in (read_file, list_files, search_files)]


def _tidy(path: str) -> str:
    """Return the path as the files are named, or "" for the root."""
    return "" if (path := normpath(path)) in (".", "/") else path


def as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def admit(files: Mapping[str, bytes], workspace: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """Return the files that the workspace can take, and a few lines about the others."""
    kept: dict[str, bytes] = {}
    notes = []
    for name, data in files.items():
        if not isinstance(data, bytes):
            raise ToolError(f"The tool gave {name} as {type(data).__name__}; a file must be bytes.")
        if len(kept) == FILES_A_CALL:
            notes.append(f"Not kept: {gist(name, 60)}. One call may save {FILES_A_CALL} files.")
        elif fault := _fault(name, data, {**workspace, **kept}):
            notes.append(f"Not kept: {fault}")
        else:
            kept[name] = data
    if len(notes) > _NOTES:
        notes[_NOTES:] = [f"Not kept: {len(notes) - _NOTES} more."]
    return kept, notes


def _fault(name: str, data: bytes, workspace: Mapping[str, bytes]) -> str:
    if not (name and name.isprintable()) or len(name.encode()) > _NAME_BYTES or _ODD_NAME.search(name):
        advice = "The workspace has no folders; use a name like notes.md."
        return f"{name[:60]!r} is not a plain file name. {advice}"
    if len(data) > FILE_BYTES:
        return f"{name} has {len(data):,} bytes; a file may have {FILE_BYTES:,}."
    others = [len(content) for other, content in workspace.items() if other != name]
    if len(others) >= MAX_FILES or sum(others) + len(data) > TOTAL_BYTES:
        return f"{name} does not fit; the workspace holds {MAX_FILES} files and {TOTAL_BYTES:,} bytes."
    return ""


def _entry(name: str, data: bytes) -> str:
    return f"{name} ({len(data):,} bytes)"
