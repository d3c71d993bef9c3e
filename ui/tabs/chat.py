"""The Chat tab. Runs belong to the service: a page only asks what has happened since it last looked."""

import shutil
from functools import partial
from typing import Literal

from ...core.coding.accepting import accept_tests
from ...core.coding.applying import apply_change, folder_of, is_applied, last_applied, result_of, undo_change
from ...core.coding.delivery import chat_patch, real_files
from ...core.coding.events import AcceptLevel, ModeName
from ...core.coding.talk.agreement import start_work
from ...core.coding.trust.answering import answer
from ...core.engine import forks
from ...core.engine.chat import Chat
from ...core.errors import InputError
from ...core.log.events import Continued, Event, Said, Started, Stopped
from ...core.log.team import Team
from ...core.phrases import phrase, sentences
from ...core.teams.files import DEFAULT_TEAM, preset
from ...core.verifiers.python.reading.checks import show
from ...core.workspace.project.uploads import tidy_upload, unzipped
from ...storage.backups import zipped
from ...storage.receipts import send_once
from ...storage.transcripts import describe_usage, is_applicable, transcript
from ..languages.language import reworded
from ..render.blocks import blocks_of
from ..render.events import render_block, render_blocks
from ..render.export import FORMATS
from ..render.live import render_checklist, render_question, speakers
from ..render.markup import render
from ..render.questions import as_option
from ..render.team_options import Options, adjusted
from ..server.actions import Position, Reply, Upload, download
from .tab import Tab, attachments
from .team_menu import choice

PAGE = 100  # messages loaded at a time
SPARE_BYTES = 10**9  # of the disk, which no upload may take
SETTLE = 0.4  # seconds that Stop gives a run to halt: on a busy server, the look after next is far off


class ChatTab(Tab):
    def watch(self, id: str, seen: Position | None = None) -> Reply:
        """Return what has happened after the first `seen` events; at a first look, the last page."""
        chat = self._read(id)
        log, place = chat.log, self._service.resources.gate.place(id)
        with log.lock:
            run, events = log.run, list(log.events)
            at_work = chat.at_work or (chat.running and not run.stopped)
            applied = None if at_work else last_applied(chat)
            reply: Reply = {
                "state": _state(chat),
                "resumable": chat.resumable,
                "model": chat.model,
                "applied": render("project.applied", applied, applied and is_applied(chat)),
                "checks": render("chat.checks", run.state.checks, chat.info.listed and not at_work),
                "checklist": render_checklist(run, running=at_work),
                "question": "" if at_work else render_question(run, answerable=chat.info.listed),
            }
            speaking = speakers(chat) if at_work and not place else []
        start = _last_page(events) if seen is None else seen
        blocks = blocks_of(events) if start < len(events) else []
        changed = [block for block in blocks[: seen or 0] if block.changed >= start]
        live = render("events.queued", place) if place else render("events.live", speaking)
        reply |= {
            "start": start,
            "seen": max(start, len(events)),
            "events": render_blocks(blocks[start:], log.secrets),
            "revised": {str(block.position): render_block(block, log.secrets) for block in changed},
            "live": live if at_work else "",
            "error": reworded(str(chat.error or "")),
            "usage": reworded(describe_usage(log.usage, log.dollars)) if log.usage.total_tokens else "",
            "filename": run.state.workspace.target,
            "files": len(log.files),
        }
        if seen and any(isinstance(event, Continued) for event in events[seen:]):
            reply["team"] = self._teams.latest(run.started).name
        if seen is None:
            self._database.mark_used("chats", "id = ?", id)
            parent = self._service.store.info(chat.info.parent)
            is_own = parent and parent.owner in self._visitor.owners
            reply |= {
                "title": chat.title,
                "parent": render("chat.parent", parent if is_own else None),
                "options": choice(self._teams.latest(run.started), self._teams.toolbox),
            }
        return reply

    def earlier(self, id: str, before: Position) -> Reply:
        log = self._read(id).log
        start = _last_page(log.events[:before])
        return {"start": start, "events": render_blocks(blocks_of(log.events[:])[start:before], log.secrets)}

    def send(
        self,
        text: str,
        id: str = "",
        checks: str = "",
        files: tuple[Upload, ...] = (),
        options: Options | None = None,
        step: bool = False,
        mode: ModeName | None = None,
        adds: bool = False,
        project: str = "",
        test: str = "",
        folder: tuple[Upload, ...] = (),
        since: str = "",
        accept: AcceptLevel | None = None,
        model: str | None = None,
        key: str = "",
        agreed_at: Position | None = None,
    ) -> Reply:
        """Post a message. With `agreed_at`, it makes the agreement that was shown at that event the task."""
        zips = tuple(filter(_is_zip, files))
        if len(zips) == 1 and not folder:
            folder, files = zips, tuple(file for file in files if file not in zips)
        if project and folder:
            raise InputError(phrase("project.one_at_a_time"))

        def post() -> str:
            title = text.strip().partition("\n")[0]
            chat = self._join(id) if id else self._service.new_chat(title, self._visitor.owner)
            send = chat.send if agreed_at is None else partial(start_work, self._at_result(id, agreed_at))
            send(
                as_option(chat.log.run.question, text) if id else text,
                checks=checks,
                adds=adds,
                mode=mode,
                files=attachments(files),
                project=self._folder(project),
                test=test.strip() or None,
                upload=self._uploaded(folder) if folder else None,
                team=self._team(chat, options),
                step=step,
                model=model,
                accept=accept,
                token_budget=options.tokens if options else None,
                since=since.strip() or None,
            )
            self._site.keep_open(chat)
            return chat.id

        message = self._visitor.owner, key, id, text, checks, files, folder, project, mode, options, agreed_at
        return {"id": send_once(self._database, message, post) if key else post()}

    def answer(self, id: str, values: dict[str, str], model: str | None = None) -> None:
        answer(self._join(id), values, model=model)

    def remove_check(self, id: str, check: str) -> None:
        """Remove a check, and judge the code again, since its status rested on that check too."""
        chat = self._join(id)
        if chat.at_work:
            raise InputError(phrase("chat.remove_between_runs"))
        if not (removes := [each for each in chat.log.run.state.checks if show(each) == check]):
            raise InputError(phrase("chat.no_such_check"))
        chat.end()  # a run that waits for an answer would take the message as one
        chat.send(phrase("speech.remove_check"), checks=(), removes=removes, mode="change")

    def accept(self, id: str, at: Position | None = None, apply: bool = False) -> Reply:
        """Accept the proposed tests, and with `apply` write the change if they then verify it."""
        accept_tests(chat := self._at_result(id, at))
        if not apply:
            return {}
        chat.wait()
        if not is_applicable(transcript(chat)):
            raise InputError(phrase("apply.not_written"))
        return _apply(chat)

    def apply(self, id: str, at: Position | None = None) -> Reply:
        return _apply(self._at_result(id, at))

    def undo(self, id: str) -> Reply:
        files = undo_change(chat := self._join(id))
        said = phrase("undo.done", root=folder_of(chat), files=", ".join(files))
        return {"said": reworded(said), "files": files}

    def stop(self, id: str) -> None:
        chat = self._join(id)
        chat.pause()
        chat.wait(SETTLE)

    def end(self, id: str) -> None:
        self._join(id).end()

    def resume(self, id: str, step: bool = False, model: str | None = None) -> None:
        self._join(id).resume(step=step, model=model)

    def choose(self, id: str, option: str, question: str, seen: Position, model: str | None = None) -> None:
        """Answer the run's question. Keys repeat across runs, so `seen` shows that it is the latest."""
        chat = self._join(id)
        if seen != len(chat.log.events):
            raise InputError(phrase("chat.stale_question"))
        chat.resume(option, question, model=model)

    def wording(self, id: str, at: Position) -> Reply:
        return {"text": forks.editable_text(self._read(id), at)}

    def fork(self, id: str, at: Position, text: str, model: str | None = None) -> Reply:
        return {"id": forks.edit(self._service, self._steer(id), at, text, self._visitor.owner, model).id}

    def regenerate(self, id: str, at: Position, model: str | None = None) -> Reply:
        return {"id": forks.regenerate(self._service, self._steer(id), at, self._visitor.owner, model).id}

    def rerun(self, id: str, at: Position, mode: ModeName, model: str | None = None) -> Reply:
        """Take the run that has this event again in another mode. It is a fork, so nothing is lost."""
        fork = forks.run_again(self._service, self._steer(id), at, self._visitor.owner, model, mode=mode)
        return {"id": fork.id}

    def workspace(self, id: str) -> Reply:
        log = self._read(id).log
        with log.lock:
            files = real_files(log)
        if not files:
            raise InputError(phrase("chat.no_files"))
        return download(f"greenroom-{id}.zip", zipped(files.items()))

    def export(self, id: str, format: Literal["md", "json", "html", "patch"]) -> Reply:
        chat = self._read(id)
        if format != "patch":
            return download(f"greenroom-{id}.{format}", FORMATS[format](transcript(chat)))
        if not (patch := chat_patch(chat.log.run)):
            raise InputError(phrase("chat.no_patch"))
        return download("changes.patch", patch)

    def _team(self, chat: Chat, options: Options | None) -> Team:
        team = self._teams.latest(chat.log.run.started) if chat.log.events else preset(DEFAULT_TEAM)
        if options and options.team != team.name:
            team = self._teams.find(options.team)
        return adjusted(team, options) if options else team

    def _uploaded(self, files: tuple[Upload, ...]) -> dict[str, bytes]:
        """Read a project from a folder's files, or from one zip."""
        if shutil.disk_usage(self._database.path.parent).free < SPARE_BYTES:
            raise InputError(phrase("project.no_room"))
        if len(files) > 1 or not _is_zip(files[0]):
            return tidy_upload({file.name: file.data for file in files})
        unpacked = unzipped(files[0].name, files[0].data)
        self._site.quotas.receive(self._visitor, sum(map(len, unpacked.values())))
        return unpacked

    def _at_result(self, id: str, at: int | None) -> Chat:
        """Return the chat, unless another page has run something after the last event that this one saw."""
        chat = self._join(id)
        if at is not None and any(isinstance(each, Started | Stopped) for each in chat.log.events[at + 1 :]):
            raise InputError(phrase("project.stale_result"))
        return chat


def _apply(chat: Chat) -> Reply:
    notes: list[str] = []
    files = apply_change(chat, only_verified=result_of(chat).status == "verified", tell=notes.append)
    if not files:
        raise InputError(sentences(*notes, phrase("apply.not_written")))
    return {"said": reworded(sentences(*notes)), "files": files}


def _is_zip(file: Upload) -> bool:
    return file.name.lower().endswith(".zip")


def _state(chat: Chat) -> str:
    run = chat.log.run
    return "ended" if run.ended else "running" if chat.running else "waiting" if run.question else "resumable"


def _last_page(events: list[Event]) -> int:
    """Where the last page of messages begins."""
    messages = [position for position, event in enumerate(events) if isinstance(event, Said)]
    if len(messages) <= PAGE:
        return 0
    start = messages[-PAGE]
    return start - isinstance(events[start - 1], Started)
