"""A chat's Code view: every version, the diff between any two, and an editor."""

from ...core.coding.lineage import Entry, going_back_to, lineage
from ...core.engine.chat import Chat
from ...core.errors import InputError
from ...core.phrases import phrase
from ...core.workspace.files import MAX_FILE_BYTES
from ...core.workspace.patches import diff
from ...core.workspace.python.syntax import split_lines
from ..render.markup import render
from ..server.actions import Position, Reply
from .tab import Tab

HAND_EDIT = phrase("speech.hand_edit")


class CodeView(Tab):
    def look(
        self, id: str, version: Position = 0, against: Position | None = None, seen: Position | None = None
    ) -> Reply:
        """Version 0 is the latest best. Nothing is drawn again while the chat has only `seen` events."""
        chat = self._read(id)
        reply: Reply = {"running": chat.running, "seen": len(chat.log.events)}
        if seen == reply["seen"]:
            return reply
        if not (entries := _entries(chat)):
            return reply | {"versions": render("code.empty"), "changes": "", "editor": ""}
        shown = _numbered(entries, version) if version else _latest_best(entries)
        other = _predecessor(entries, shown) if against is None else _numbered(entries, against)
        return reply | {
            "version": shown.number,
            "versions": render("code.versions", entries, shown),
            "changes": render("code.changes", entries, shown, other, _diff(other, shown) if other else ""),
            "editor": render("code.editor", shown, editable=chat.info.listed),
        }

    def check(self, id: str, version: Position, files: dict[str, str]) -> None:
        """Start a run on a version with these files changed."""
        chat = self._join(id)
        entry = _numbered(entries := _entries(chat), version)
        with chat.log.lock:
            run = chat.log.run
            if run.question or chat.at_work:
                raise InputError(phrase("code.run_in_progress"))
        for name, text in files.items():
            if name not in entry.files:
                raise InputError(phrase("code.no_such_file", number=version, name=name[:80]))
            if len(text.encode()) > MAX_FILE_BYTES:
                raise InputError(phrase("code.too_long", name=name, limit=MAX_FILE_BYTES))
        texts = entry.files | {name: "\n".join(split_lines(text)) for name, text in files.items()}
        workspace = run.state.workspace
        edited = (workspace if workspace.code else entry.workspace).version(
            entry.workspace.placed(entry.version) | texts
        )
        if workspace.project.root:  # a version may have been applied, so the folder is no longer the original
            typed = {name: texts[name] for name in files if texts[name] != entry.files[name]}
            edited = going_back_to(entry, entries) | typed
        if not workspace.listing(edited).strip():
            raise InputError(phrase("code.empty"))
        chat.send(HAND_EDIT, checks=(), mode="change", version=edited)


def _entries(chat: Chat) -> list[Entry]:
    return lineage(list(chat.log.events), chat.log.run.registry)


def _numbered(entries: list[Entry], number: int) -> Entry:
    if not 1 <= number <= len(entries):
        raise InputError(phrase("code.no_such_version", number=number))
    return entries[number - 1]


def _latest_best(entries: list[Entry]) -> Entry:
    return next(entry for entry in reversed(entries) if entry.best or entry.original)


def _predecessor(entries: list[Entry], entry: Entry) -> Entry | None:
    return next((each for each in reversed(entries[: entry.number - 1]) if not each.set_aside), None)


def _diff(old: Entry, new: Entry) -> str:
    before, after = (
        {name: text.rstrip("\n") + "\n" for name, text in entry.files.items()} for entry in (old, new)
    )
    if len(before) == len(after) == 1:  # attaching tests may have renamed the one file
        before = dict(zip(after, before.values(), strict=True))
    return "".join(diff(name, before.get(name), after.get(name)) for name in before | after)
