"""A coding run's answers to what the engine asks of any domain."""

from msgspec.structs import replace

from ..log.domain import Shown, Standing, TaskInfo, Work
from ..log.events import Answered, Ask, Event, Said
from ..phrases import phrase
from ..text import bullets, paragraphs
from ..workspace.python.program import defined_functions, fingerprint
from .events import Posted, Result, Subject, posted, version_in
from .evidence import evidence, last_refusal
from .folding import fold
from .replies import reply_notes
from .result import result_of
from .showing import shown_for
from .state import CodingState
from .talk.agreement import talk_result
from .verdict import verdict_on


class EngineView(CodingState):
    def apply(self, event: Event) -> None:
        fold(self, event)

    @property
    def task_info(self) -> TaskInfo:
        task, mode = self.task, self.mode_name
        known = self.earlier_work.checks if self.earlier_work else ()  # an upload's tests come each time
        given = (check for said in self.run.messages for check in posted(said).checks)
        has_checks = any(check.kind != "command" and check not in known for check in given)
        return TaskInfo(
            scope=self.project.root or self.project.digest or self._defined_names(),
            only_words=not (has_checks or task.pasted or task.version) and mode in (None, "explain", "talk"),
            needs_model=not task.skip_agents,
            on_disk=bool(self.project.digest),
            unopened=self.needs_opening,
            changes_work=mode not in ("explain", "talk"),
            is_talk=self.is_talk,
        )

    @property
    def standing(self) -> Standing:
        latest, checks = self.versions.latest, sum(check.kind != "setup" for check in self.checks)
        proven = bool(latest and verdict_on(self, latest).status == "verified")
        return Standing(latest, Subject(self.current), bool(latest and latest.failing), proven, checks)

    def view(self, ask: Ask, small: bool) -> Shown:
        shown = shown_for(self, ask, small)
        if self.is_talk or not self.agreement.agreed:  # in talk, everyone reads the whole chat
            return shown
        agreed = self.run.prompt("talk.earlier", points=bullets(self.agreement.agreed))
        return shown._replace(context=[agreed, *shown.context], short_context=[agreed, *shown.short_context])

    def evidence(self) -> str:
        refusal = last_refusal(self.run)
        return paragraphs(
            evidence(self.run, self.versions.latest),
            refusal and self.run.prompt("coder.refused", why=refusal),
        )

    def work_in(self, said: Said) -> Work | None:
        """A version is new unless it is an earlier one in other layout, or fails in the same way."""
        if not (candidate := self.versions.of(said)):
            # An author with tools may answer an objection in words, once for each version.
            return Work("", self.versions.latest) if self.answers_objection(said) else None
        if not (report := posted(said).report):
            return Work("", fingerprint(candidate.code))
        outline = self.run.prompt("code.outline", passed=report.passed, total=report.total - report.skipped)
        return Work(outline, report.outcomes if report.failures else fingerprint(candidate.code))

    def present(self, said: Said, answer: Answered) -> Said:
        version, drafted = version_in(said) or version_in(answer), self.versions.of(answer)
        if not (version or self.only_tests(said.source)):
            version = self.working
        turn, failure = self.run.open_turns[said.key], said.failure
        if turn.subtask and drafted and drafted.failing:
            failure = phrase("turn.code_fails")
        elif turn.subtask and not drafted and turn.method == "role" and turn.agent in self.run.authors:
            failure = phrase("turn.no_code_written")
        report = self.versions[version].report if version else None
        detail = replace(posted(said), version=version, report=report)
        notes = (*said.notes, *reply_notes(answer.detail))
        return replace(said, detail=None if detail == Posted() else detail, notes=notes, failure=failure)

    def result(self) -> Result:
        return talk_result(self.run) if self.is_talk else result_of(self.run)

    def _defined_names(self) -> str:
        texts = self.workspace.texts(self.base).values()
        return " ".join(
            sorted({*(name for text in texts for name in defined_functions(text)), *self.workspace.code})
        )
