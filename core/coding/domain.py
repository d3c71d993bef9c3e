"""Coding as the engine sees it: what a run starts from, and the checks that run between its steps."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import cast

from msgspec.structs import replace

from ..engine.imported import IMPORTED, is_imported
from ..errors import InputError
from ..log.domain import Domain, Given, Job
from ..log.events import Answered, Ask, Event, Said, Started, Step, Stopped, ToolDone
from ..log.functions import Filter
from ..log.registry import Registry
from ..log.secrets import Secrets
from ..models.base import Finish
from ..phrases import phrase
from ..sandbox.sandbox import Sandbox
from ..tools.base import Tool
from ..verifiers.python.reading.checks import find_checks, show
from ..verifiers.python.reading.test_files import file_checks
from ..workspace.files import File, read_attachment
from ..workspace.patches import Change
from ..workspace.project.credentials import project_credentials, uploaded_credentials
from ..workspace.project.snapshots import Snapshots
from ..workspace.python.modules import UNNAMED
from ..workspace.workspace import NO_PROJECT, Project, Workspace
from .accepting import accept_in_advance
from .comparing import compare
from .engine_view import EngineView
from .events import Opened, Posted, Result, Subject, Written, posted, version_in
from .folding import start
from .hands.permissions import written_with_tools
from .hands.tools import project_tools
from .jobs import open_jobs
from .opening import open_project
from .project_request import beside, command_in, own_tests, snapshot_for, with_revision
from .replies import reply_notes, written
from .request import Extras, filtered_checks, filtered_files, read_extras, with_request, words_for
from .roles.coder import question_for_user
from .roles.lessons import reflect
from .roles.mode_inference import infer_mode
from .roles.order import turn_by_rule
from .roles.reproduction import reproduction_question
from .settling import settled
from .state import CodingRun, CodingState
from .talk.agreement import agreement_in
from .talk.order import discussion
from .trust.examining import examinations


class CodingLog(Domain[CodingRun]):
    """Enough to fold a log."""

    def begin(self, run: CodingRun, previous: CodingState | None) -> CodingState:
        state = EngineView(run)
        start(state, previous)
        return state


class Coding(CodingLog):
    def __init__(self, sandbox: Sandbox, snapshots: Snapshots) -> None:
        self.sandbox, self._snapshots = sandbox, snapshots

    def accept(
        self,
        said: Said,
        given: Given,
        clean: Filter,
        run: CodingRun | None,
        joins: bool,
        secrets: Secrets | None = None,
    ) -> tuple[Project | None, Said]:
        extras, state = read_extras(given), run.state if run else None
        said = said if said.text else replace(said, text=words_for(extras, follows_up=bool(run)))
        if joins and state:
            if extras.files or extras.names_a_project:
                raise InputError(phrase("request.files_between_runs"))
            if extras.mode not in (None, state.mode_name or "change"):
                raise InputError(phrase("request.mode_between_runs"))
            return None, with_request(said, extras, clean, state, joins=True)

        snapshot, root = snapshot_for(self._snapshots, extras, run)
        if snapshot and secrets:  # a pasted log may quote them
            secrets.learn(project_credentials(snapshot, with_ignored=bool(root)))
            secrets.learn(uploaded_credentials(extras.upload or {}))
        extras = with_revision(extras, root)
        files, notes = filtered_files(beside(snapshot, extras.files) if snapshot else extras.files, clean)
        suite = own_tests(snapshot, root, extras.test, state.checks if state else ()) if snapshot else None
        extras = extras._replace(files=files, suite=suite and filtered_checks(suite, clean))
        said = with_request(said, extras, clean, state, joins=False)
        attached = Workspace((*(state.project.attached if state else ()), *files))
        has_python = attached.modules or posted(said).pasted or (state and UNNAMED in (state.offered or ()))
        if extras.mode == "tests" and not (snapshot or has_python):
            raise InputError(phrase("request.nothing_to_test"))
        version = extras.version and {
            path: text and clean(text, path) for path, text in extras.version.items()
        }
        detail = replace(posted(said), version=version)
        project = Project(root, snapshot.digest if snapshot else "", tuple(attached.files.values()))
        return project, replace(said, detail=detail, notes=said.notes + notes)

    def learn_secrets(self, run: CodingRun) -> None:
        project = run.state.project
        if "credentials" not in run.team.input_filters or is_imported(run):
            return
        if snapshot := self._snapshots.find(Path(project.root), project.digest):
            run.secrets.learn(project_credentials(snapshot, with_ignored=bool(project.root)))

    def given(self, said: Said, started: Started | None, before: CodingRun | None) -> Given:
        """The checks that were not part of the old words or of a file outlive an edit."""
        known = before.state.project if before else NO_PROJECT
        project: Project = (started.detail or NO_PROJECT) if started else known
        if project.digest and IMPORTED in said.notes:
            raise InputError(phrase("project.imported"))
        detail, implied = posted(said), {*find_checks(said.text), *file_checks(project.attached)}
        apart = [
            each for each in detail.checks if each not in implied and each.kind not in ("tests", "command")
        ]
        return Extras(
            "\n".join(map(show, apart)),
            adds=not detail.replaces_checks,
            removes=detail.dropped if detail.skip_agents else (),
            files=[file for file in project.attached if file not in known.attached],
            mode=detail.mode,
            version=detail.version,
            project=project if started and project.digest else None,
            test=command_in(detail.checks),
            accept=detail.accepts,
            since=detail.since or None,
        )._asdict()

    def vet(self, event: Event) -> None:
        files: Sequence[File | Change] = ()
        match event:
            case (
                Started(detail=Project(attached=attached))
                | Opened(files=attached)
                | Answered(detail=Written(opened=attached))
                | ToolDone(detail=Written(opened=attached))
            ):
                files = attached
            case Said():
                files = (*posted(event).pasted, *posted(event).opened)
            case Stopped(result=Result(changes=changes)):
                files = changes
        for file in files:
            read_attachment(file.name, b"\n" * len(file.text))
        held = getattr(event, "detail", None) if isinstance(event, Said | Answered | ToolDone) else event
        for path in (*(file.name for file in files), *(getattr(held, "version", None) or ())):
            if PurePosixPath(path).is_absolute() or {"", ".", ".."} & set(re.split(r"[/\\]", path)):
                raise InputError(phrase("files.bad_name", name=path))

    def read(self, run: CodingRun, ask: Ask, text: str, finish: Finish) -> Written | None:
        subject: Subject = ask.detail or Subject()
        if subject.with_tools:
            return written_with_tools(run, ask.agent, text, cut_off=finish != "stop")
        if run.state.mode.reply_is == "words":
            return None
        if subject.place and subject.place.focus:
            if text.startswith(ask.opening):
                text = text.removeprefix(ask.opening)
            else:  # the server did not go on from the opening, so this is an ordinary reply
                subject = Subject(place=replace(subject.place, focus=0))
        return written(run, text, subject, cut_off=finish != "stop")

    def reword(self, run: CodingRun, said: Said) -> Said:
        if posted(said).agreement:
            return replace(said, detail=Posted(agreement=agreement_in(run, said.text)))
        if run.state.mode.reply_is == "words":  # the message posts the user's code, whatever it says
            return replace(said, detail=Posted(version_in(said)))
        may_write = version_in(said) or said.source in run.authors
        made = written(run, said.text, Subject()) if may_write else None
        detail = made and Posted(made.version, opened=made.opened)
        return replace(said, detail=detail, notes=(*said.notes, *reply_notes(made)))

    def tools(self, run: CodingRun) -> Sequence[Tool]:
        return project_tools(run)

    def jobs(self, run: CodingRun) -> list[Job]:
        if run.state.may_be_talk:
            return []
        if run.state.needs_opening:
            return [partial(open_project, run)]
        if run.state.needs_diff:
            return [partial(compare, run)]
        return open_jobs(run) or examinations(run)

    def opening(self, run: CodingRun) -> Step:
        if run.state.is_talk:
            return discussion(run)
        return (
            settled(run)
            or infer_mode(run)
            or question_for_user(run)
            or reproduction_question(run)
            or turn_by_rule(run)
        )

    def closing(self, run: CodingRun) -> Step:
        return accept_in_advance(run) or reflect(run)


def sandbox_of(registry: Registry) -> Sandbox:
    return cast(Coding, registry.domain).sandbox
