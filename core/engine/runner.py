"""The one loop that drives a run: do the work that the log leaves open, then ask the policy for more."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from threading import TIMEOUT_MAX
from threading import Event as Flag

from msgspec.structs import replace

from ..errors import GreenroomError, InputError, StorageError, TooLongError
from ..log.conclusion import result
from ..log.domain import Job
from ..log.events import Ask, Called, Continued, Event, Noted, Progress, Question, Recalled, Stopped, Turn
from ..log.log import Log
from ..log.stopping import hard_cap_reason, stop_reason
from ..log.terminations import EXTERNAL_STOP, Timeout
from ..memory.memory import Memory
from ..models.base import Model
from ..models.profile import suits_tools
from ..phrases import phrase
from ..tools.base import TEXT_CHARACTERS, Context
from .decide import decide
from .model_call import Live, Room, answer
from .prompt import view
from .resources import Resources
from .tool_call import call_tool
from .user_message import masked_note

POLL_SECONDS = 0.05  # between looks at the cancel flag
ONE_TURN = "Next turn"
NEXT = Question("next", phrase("run.go_on"), (ONE_TURN, "Run to the end"))


class Runner:
    def __init__(self, log: Log, owner: str, resources: Resources, *, one_turn: bool = False) -> None:
        self.log = log
        self.live: dict[str, Live] = {}
        self.cancel = Flag()
        self.over = False  # it has written its last event, though it may not have let go of the chat
        self._run = log.run
        self._owner = owner + log.run.started.notebook
        self._resources = resources
        self._last_turn = log.run.turns + 1 if one_turn else math.inf
        self._model = log.run.model  # the user's choice when the models were last loaded
        self._past_deadline = 0.0
        self._timed_out: str | None = None

    def drive(self) -> None:
        """Work until the run stops. Raises StorageError when not even that can be written down."""
        try:
            self._prepare()
            while not self._run.stopped:
                is_unopened = self._run.state.task_info.unopened and not self.cancel.is_set()
                if is_unopened or self._run.model != self._model:
                    self._prepare()
                else:
                    self._step()
        except StorageError:
            raise
        except TooLongError as error:  # once there is work to show, that work is the result
            refusal = Stopped(str(error), "failed", refused=True)
            self._stop(Stopped(str(error)) if self._run.turns else refusal)
        except GreenroomError as error:
            self._stop(Stopped(str(error), "failed"))
        except Exception as error:
            logging.getLogger(__name__).exception("A run failed")
            self._stop(Stopped(phrase("run.internal_error", kind=type(error).__name__), "failed"))

    def _prepare(self) -> None:
        """Open the task before waiting for a model, so that bad input is refused at once."""
        if self._run.state.task_info.unopened:
            (no_wait := Flag()).set()
            for model in self._models() if self._run.state.task_info.needs_model else ():
                model.load(no_wait)  # a local model goes on loading while the project's tests run
            open_task = self._run.registry.domain.jobs(self._run)[0]
            self.log.append(Continued())
            try:
                opened = open_task(self.cancel)
            except InputError as error:
                return self._stop(Stopped(str(error), "failed", refused=True))
            if not self.cancel.is_set():
                self.log.append(Continued(), opened)
        return self._prepare_models()

    def _models(self) -> list[Model]:
        return [self._resources.model(self._run.model or name) for name in self._run.team.models]

    def _prepare_models(self) -> None:
        self._model = self._run.model
        if not self._run.state.task_info.needs_model:
            return self.log.append(Continued())
        resources, lessons = self._resources, None
        memory = resources.memory if self._run.started.remembers else None
        models = self._models()
        try:
            for model in models:
                model.load(self.cancel)
            if memory and self._run.recalled is None:
                lessons = self._recall(memory)
        finally:
            # The clock starts here: loading is not active time.
            small, window = all(model.status.small for model in models), min(model.window for model in models)
            asking = (name for name, spec in resources.toolbox.specs.items() if spec.approval)
            approve = tuple(sorted({*resources.approve, *(self._run.tools.specs.keys() & asking)}))
            suits = resources.style == "auto" and self._run.has_files and all(map(suits_tools, models))
            self.log.append(Continued(small, window, approve, suits or resources.style == "tools"))
        if lessons:
            self.log.append(lessons)
        notices = [model.status.notice for model in models]
        notices += resources.toolbox.notices if self._run.started.tools else ()
        notices += [notice() for notice in resources.registry.notices]
        self._note(*notices, memory.notice if memory else "")
        return None

    def _recall(self, memory: Memory) -> Recalled | None:
        """Recall lessons, or return None if Stop comes first: the first recall may download a model."""
        run, pool = self._run, ThreadPoolExecutor(1)
        job = pool.submit(memory.recall, self._owner, run.task.text, scope=run.state.task_info.scope)
        pool.shutdown(wait=False)
        while wait([job], POLL_SECONDS).not_done:
            if self.cancel.is_set():
                return None
        clean = run.input_filter
        lessons = {lesson.id: clean(lesson.text) for lesson in job.result() if not lesson.standing}
        return Recalled(lessons, tuple(clean(lesson.text) for lesson in job.result() if lesson.standing))

    def _step(self) -> None:
        with self.log.lock:  # so that no message of the user's slips in between deciding and acting
            if self._timed_out:
                return self._stop(Stopped(self._timed_out))
            if self.cancel.is_set():
                return self._stop(Stopped(EXTERNAL_STOP, "paused"))
            if not (work := self._open_work()):
                events = decide(self._run)
                if self._run.turns >= self._last_turn and any(map(_opens_turn, events)):
                    return self._stop(Stopped(phrase("run.paused_after_one_turn"), "waiting", question=NEXT))
                if not isinstance(events[-1], Stopped):
                    return self.log.append(*events)
                return self._stop(events[-1])
        return self._carry_out(work)

    def _open_work(self) -> list[Callable[[], None]]:
        run = self._run
        if not (run.asks.open or run.tools.open):
            return [partial(self._do, job) for job in run.registry.domain.jobs(run)]
        room = min(TEXT_CHARACTERS, run.window // 2 or TEXT_CHARACTERS)  # at most a quarter of the window
        context = Context(dict(self.log.files), self.cancel, run=run, room=room)
        toolbox = self._resources.toolbox.with_tools(run.registry.domain.tools(run))
        use = partial(call_tool, run, toolbox, context, self.log.append)
        calls = (partial(use, call) for call in run.tools.open.values())
        return [*map(self._answering, run.asks.open.values()), *calls]

    def _do(self, job: Job) -> None:
        event = job(self.cancel)
        if not self.cancel.is_set():
            self.log.append(event)

    def _carry_out(self, work: list[Callable[[], None]]) -> None:
        with ThreadPoolExecutor(len(work)) as pool:
            jobs: list[Future[None]] = [pool.submit(copy_context().run, job) for job in work]
            try:
                while wait(jobs, self._until_deadline(), FIRST_EXCEPTION).not_done:
                    self._raise_first(jobs)
                    self._watch_clock()
            except BaseException:
                self.cancel.set()
                raise
        self._raise_first(jobs)

    @staticmethod
    def _raise_first(jobs: list[Future[None]]) -> None:
        for job in jobs:
            if job.done():
                job.result()

    @property
    def _deadline(self) -> float:
        """The active time at which the next timeout may interrupt a call."""
        deadlines = [each.seconds for each in self._run.conditions if isinstance(each, Timeout)]
        return min((at for at in deadlines if at > self._past_deadline), default=math.inf)

    def _until_deadline(self) -> float:
        with self.log.lock:
            active = self._run.seconds + time.time() - self._run.last_event_at
        return min(max(self._deadline - active, 0), TIMEOUT_MAX)

    def _watch_clock(self) -> None:
        with self.log.lock:
            if not self._until_deadline():
                self._past_deadline = self._deadline
                self.log.append(Noted(phrase("run.seconds_passed", seconds=self._past_deadline)))
                if reason := hard_cap_reason(self._run) or stop_reason(self._run, self._run.team.termination):
                    self._timed_out = reason
                    self.cancel.set()

    def _answering(self, ask: Ask) -> Callable[[], None]:
        """Read what the ask needs while the log is locked, and return the call to make afterwards."""
        run = self._run
        model = self._resources.model(run.model or run.team.agent(ask.agent).model)
        seen = view(self.log, ask, model.status.small)
        room = Room(model.status.small, run.longest_reply, self._resources.max_tokens)

        def call() -> None:
            live = self.live[ask.key] = Live(ask, run.registry.functions.filter(run.team.output_filters))
            try:
                self.log.append(answer(run, seen, model, room, live, self.cancel, self._record))
            except GreenroomError as error:
                self.log.append(live.interrupted(str(error)))
                raise
            finally:
                del self.live[ask.key]

        return call

    def _record(self, called: Called) -> None:
        self.log.append(called)
        if called.filtered:
            self._note(masked_note(phrase("run.model_reply")))
        if called.dropped:
            self._note(phrase("run.window_outgrown"))

    def _note(self, *texts: str) -> None:
        """Add to the log each note that the run does not have yet."""
        with self.log.lock:
            for text in texts:
                if text and text not in self._run.notes:
                    self.log.append(Noted(text))

    def _stop(self, stopped: Stopped) -> None:
        with self.log.lock:
            items = self._run.crew.checklist(over=True)
            if stopped.state == "ended" and items != self._run.crew.shown:
                self.log.append(Progress(items))
            self.log.append(replace(stopped, result=result(self._run)))
            self.over = True

    def remember(self) -> None:
        """Store an ended run's lesson, and credit or blame the lessons that it used."""
        run, memory = self._run, self._resources.memory
        if not (memory and run.ended):
            return
        if run.recalled and run.recalled.lessons and (helped := result(run).succeeded) is not None:
            memory.judge(self._owner, list(run.recalled.lessons), helped=helped)
        if lesson := run.learned:
            memory.learn(
                self._owner,
                task=run.task.text,
                text=lesson.text,
                evidence=lesson.evidence,
                importance=lesson.importance,
                scope=run.state.task_info.scope,
            )


def _opens_turn(event: Event) -> bool:
    return isinstance(event, Turn) or (isinstance(event, Progress) and bool(event.turns))
