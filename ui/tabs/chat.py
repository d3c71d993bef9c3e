"""The Chat tab. Runs belong to the service: a page only asks what has happened since it last looked."""

from typing import Literal

from ...core.coding.applying import apply_change, folder_of, last_applied, result_of, undo_change
from ...core.coding.delivery import chat_patch, real_files
from ...core.coding.events import ModeName
from ...core.coding.trust.answering import answer
from ...core.engine import forks
from ...core.engine.chat import Chat
from ...core.errors import InputError
from ...core.log.events import Event, Said, Started
from ...core.phrases import phrase, sentences
from ...core.teams.files import DEFAULT_TEAM, preset
from ...core.verifiers.python.reading.checks import parse_checks, show
from ...storage.database import Database
from ...storage.transcripts import describe_usage, transcript
from ..hosting.visitor import Visitor
from ..languages.language import reworded
from ..render.events import render_events, render_revisions, with_real_results
from ..render.export import FORMATS
from ..render.live import render_checklist, render_live, render_question, speakers
from ..render.markup import render
from ..render.questions import as_option
from ..render.team_options import Options, adjusted
from ..render.tool_files import zipped
from ..server.actions import Position, Reply, Upload, download
from .attachments import attachments
from .open_chats import Chats
from .projects import is_zip
from .sent_once import send_once
from .team_menu import Teams, choice

PAGE = 100  # messages loaded at a time
SETTLE = 0.4  # seconds that Stop gives a run to halt: on a busy server, the look after next is far off


class ChatTab:
    def __init__(self, chats: Chats, teams: Teams, database: Database) -> None:
        self._chats = chats
        self._teams = teams
        self._service = chats.service
        self._database = database

    def watch(self, visitor: Visitor, id: str, seen: Position | None = None) -> Reply:
        """The events after the first `seen`. At a first look: the last page of them, and the options."""
        chat = self._chats.read(visitor, id)
        answerable = chat.info.listed
        with chat.log.lock:
            run, events = chat.log.run, with_real_results(chat.log.events, chat.log.secrets)
            at_work = chat.at_work or (chat.running and not run.stopped)
            place = self._service.resources.gate.place(id)
            speaking = speakers(chat) if at_work and not place else []
            removable = answerable and not (run.question or at_work)
            applied = None if at_work else last_applied(chat)
            reply: Reply = {
                "applied": render("applied.last", applied, applied and applied.run == run.started.at),
                "state": _state(chat),
                "checks": render("chat.checks", run.state.checks, removable=removable),
                "checklist": render_checklist(run, running=at_work),
                "question": "" if at_work else render_question(run, answerable=answerable),
            }
        start = _last_page(events) if seen is None else seen
        reply |= {
            "start": start,
            "seen": max(start, len(events)),
            "events": render_events(events, start),
            "revised": {} if seen is None else render_revisions(events, seen),
            "live": render_live(speaking, place) if at_work else "",
            "error": reworded(str(chat.error or "")),
            "usage": reworded(describe_usage(chat.log.usage, chat.log.dollars))
            if chat.log.usage.total_tokens
            else "",
            "filename": run.state.workspace.target,
            "files": len(chat.log.files),
        }
        if seen is None:
            self._database.mark_used("chats", "id = ?", id)
            parent = self._service.store.info(chat.info.parent)
            reply |= {
                "title": chat.title,
                "parent": render(
                    "chat.parent", parent if parent and parent.owner in visitor.owners else None
                ),
                "options": choice(self._teams.latest(visitor, run.started), self._service.resources.toolbox),
            }
        return reply

    def earlier(self, visitor: Visitor, id: str, before: Position) -> Reply:
        log = self._chats.read(visitor, id).log
        events = with_real_results(log.events, log.secrets)
        start = _last_page(events[:before])
        return {"start": start, "events": render_events(events, start, before)}

    def send(
        self,
        visitor: Visitor,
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
        key: str = "",
    ) -> Reply:
        zips = tuple(file for file in files if is_zip([file]))
        if len(zips) == 1 and not folder:
            folder, files = zips, tuple(file for file in files if file not in zips)

        def post() -> str:
            title = text.strip().partition("\n")[0]
            chat = self._chats.join(visitor, id) if id else self._service.new_chat(title, visitor.owner)
            team = self._teams.latest(visitor, chat.log.run.started) if id else preset(DEFAULT_TEAM)
            if options:
                self._teams.offer.require_model(options.model)
                team = adjusted(
                    team if options.team == team.name else self._teams.find(visitor, options.team), options
                )
            words = as_option(chat.log.run.question, text) if id else text
            projects = self._chats.projects
            if project:
                projects.require(visitor, project)
            if project and folder:
                raise InputError(phrase("project.one_at_a_time"))
            chat.send(
                words,
                checks=checks,
                adds=adds,
                mode=mode,
                files=attachments(files),
                project=project or None,
                test=test.strip() or None,
                upload=projects.uploaded(visitor, folder) if folder else None,
                team=team,
                step=step,
                token_budget=options.tokens if options else None,
            )
            self._chats.keep(chat)
            return chat.id

        message = visitor.owner, key, id, text, checks, files, folder, project, mode, options
        return {"id": send_once(self._database, message, post) if key else post()}

    def accept(self, visitor: Visitor, id: str, proposals: str) -> None:
        """Make model-written checks the user's own, and hold the result to them."""
        chat = self._chats.join(visitor, id)
        with chat.log.lock:
            run = chat.log.run
            result = run.stopped.result if run.stopped and run.ended else None
        if result is None or result.code is None:
            raise InputError(phrase("chat.no_result"))
        if not (accepted := parse_checks(proposals)):
            raise InputError(phrase("chat.nothing_to_accept"))
        shown = run.state.versions.best or run.state.versions.baseline
        chat.send(
            phrase("speech.accept_checks"), checks=accepted, adds=True, mode="change", version=shown.version
        )

    def answer(self, visitor: Visitor, id: str, values: dict[str, str]) -> None:
        answer(self._chats.join(visitor, id), values)

    def remove_check(self, visitor: Visitor, id: str, check: str) -> None:
        """The code is checked again, since its status rested on that check too."""
        chat = self._chats.join(visitor, id)
        with chat.log.lock:
            run = chat.log.run
            if run.question or chat.at_work:
                raise InputError(phrase("chat.remove_between_runs"))
        if not (removes := [each for each in run.state.checks if show(each) == check]):
            raise InputError(phrase("chat.no_such_check"))
        chat.send(phrase("speech.remove_check"), checks=(), removes=removes, mode="change")

    def apply(self, visitor: Visitor, id: str, at: Position) -> Reply:
        """`at` is the result that the visitor sees, which another page may have followed up."""
        chat = self._chats.join(visitor, id)
        if at != len(chat.log.events) - 1:
            raise InputError(phrase("project.stale_result"))
        notes: list[str] = []
        if not apply_change(chat, only_verified=result_of(chat).status == "verified", tell=notes.append):
            notes.append(phrase("apply.not_written"))
        return {"said": reworded(sentences(*notes))}

    def undo(self, visitor: Visitor, id: str) -> Reply:
        chat = self._chats.join(visitor, id)
        files = ", ".join(undo_change(chat))
        return {"said": reworded(phrase("undo.done", root=folder_of(chat), files=files))}

    def rerun(self, visitor: Visitor, id: str, at: Position, mode: ModeName) -> Reply:
        """The run that ended at this place, again in another mode. It is a fork, so nothing is lost."""
        chat = self._chats.steer(visitor, id)
        starts = [
            position for position, event in enumerate(chat.log.events[:at]) if isinstance(event, Started)
        ]
        task = starts[-1] + 1 if starts else 0
        text = forks.editable_text(chat, task)
        return {"id": forks.edit(self._service, chat, task, text, visitor.owner, mode=mode).id}

    def stop(self, visitor: Visitor, id: str) -> None:
        chat = self._chats.join(visitor, id)
        chat.pause()
        chat.wait(SETTLE)

    def resume(self, visitor: Visitor, id: str, step: bool = False) -> None:
        self._chats.join(visitor, id).resume(step=step)

    def choose(self, visitor: Visitor, id: str, option: str, question: str, seen: Position) -> None:
        """Every run counts its keys afresh, so `seen` shows that this page has the latest question."""
        chat = self._chats.join(visitor, id)
        if seen != len(chat.log.events):
            raise InputError(phrase("chat.stale_question"))
        chat.resume(option, question)

    def wording(self, visitor: Visitor, id: str, at: Position) -> Reply:
        return {"text": forks.editable_text(self._chats.read(visitor, id), at)}

    def fork(self, visitor: Visitor, id: str, at: Position, text: str) -> Reply:
        return {"id": forks.edit(self._service, self._chats.steer(visitor, id), at, text, visitor.owner).id}

    def regenerate(self, visitor: Visitor, id: str, at: Position) -> Reply:
        return {"id": forks.regenerate(self._service, self._chats.steer(visitor, id), at, visitor.owner).id}

    def workspace(self, visitor: Visitor, id: str) -> Reply:
        log = self._chats.read(visitor, id).log
        with log.lock:
            files = real_files(log)
        if not files:
            raise InputError(phrase("chat.no_files"))
        return download(f"greenroom-{id}.zip", zipped(files))

    def export(self, visitor: Visitor, id: str, format: Literal["md", "json", "html", "patch"]) -> Reply:
        if format == "patch":
            if not (data := chat_patch(self._chats.read(visitor, id).log.run)):
                raise InputError(phrase("chat.no_patch"))
            return download("changes.patch", data)
        return download(
            f"greenroom-{id}.{format}", FORMATS[format](transcript(self._chats.read(visitor, id)))
        )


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
