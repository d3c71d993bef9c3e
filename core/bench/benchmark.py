"""Teams x tasks through the ordinary runner. Hidden checks meet only the finished result, here."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context, copy_context
from threading import Event, RLock, Thread

from msgspec.structs import replace

from ..coding.domain import sandbox_of
from ..coding.jobs import verify
from ..coding.state import CodingRun
from ..coding.trust.answering import answer
from ..engine.chat import Chat
from ..engine.service import Service
from ..errors import GreenroomError
from .cost import cost_of, models_of
from .judge import judge
from .model_checks import failed_on_a_working_server, require_same_models
from .oracle import next_answer
from .plan import BenchmarkInfo, BenchmarkStore, Cell, Score
from .task import Task

AT_ONCE = 6  # enough to keep a batching model full, few enough for its cache to hold them all


class Benchmark:
    def __init__(self, info: BenchmarkInfo, store: BenchmarkStore, service: Service) -> None:
        self.info = info
        self.plan = store.plan(info.id)
        self.cells: dict[tuple[int, int], Cell] = {}
        self.error: GreenroomError | None = None
        self._store = store
        self._service = service
        self._cancel = Event()
        self._at_rest = Event()
        self._at_rest.set()
        self._lock = RLock()
        self.reload()

    @property
    def running(self) -> bool:
        return not self._at_rest.is_set()

    @property
    def progress(self) -> tuple[int, int]:
        """Cells scored, and cells in all."""
        scored = sum(cell.score is not None for cell in self.cells.copy().values())
        return scored, self.plan.runs

    @property
    def finished(self) -> bool:
        scored, total = self.progress
        return scored == total

    def score(self, task: int, arm: int) -> Score | None:
        cell = self.cells.get((task, arm))
        return cell.score if cell else None

    def chat(self, task: int, arm: int) -> Chat | None:
        """None until that cell has begun."""
        cell = self.cells.get((task, arm))
        return self._service.chat(cell.chat) if cell else None

    def reload(self) -> None:
        """Read the cells again, which an import or another process may have added to."""
        with self._lock:
            if not self.running:
                self.cells = {(cell.task, cell.arm): cell for cell in self._store.cells(self.info.id)}

    def start(self) -> None:
        """Run, in the background, whatever has no score yet."""
        with self._lock:
            if self.running:
                return
            held = self._service.store.hold(self.info.id)
            self.reload()
            self.error = None
            self._cancel.clear()
            self._at_rest.clear()
            Thread(target=self._run, args=(held, copy_context()), daemon=True).start()

    def pause(self) -> None:
        self._cancel.set()

    def wait(self, timeout: float | None = None) -> bool:
        return self._at_rest.wait(timeout)

    def models(self, arm: int) -> list[str]:
        """Return the names of the models that this arm has been measured on."""
        cells = [cell for (_, its), cell in self.cells.copy().items() if its == arm]
        names = {name for cell in cells if cell.score for name in cell.score.models}
        for cell in () if names else cells[:AT_ONCE]:  # none is scored yet, or the scores are older
            names |= set(models_of(self._service.chat(cell.chat).log))
        return sorted(names)

    def _run(self, held: ExitStack, sender: Context) -> None:
        try:
            with held:
                for arm, team in enumerate(self.plan.arms):
                    if before := self.models(arm):
                        require_same_models(team, before, self._service.resources, self._cancel)
                self._fill_all(sender)
        except GreenroomError as error:
            self._halt(error)
        finally:
            self._at_rest.set()

    def _fill_all(self, sender: Context) -> None:
        """The sender's context goes along to each run, as it does from a chat."""
        tasks, arms = range(len(self.plan.tasks)), range(len(self.plan.arms))
        # Arms take turns, so that one's time is not another's load. A comparison's two sides race.
        waves = [[(task, arm) for task in tasks] for arm in arms]
        if self.info.kind == "comparison":
            waves = [[place for wave in waves for place in wave]]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            for wave in waves:
                list(pool.map(lambda place: sender.copy().run(self._fill, *place), wave))
            if self.info.kind == "comparison":
                sender.copy().run(self._judge)
            if self.finished and (memory := self._service.resources.memory):
                for arm in arms:
                    memory.forget(self.info.owner + self._notebook(arm))

    def _fill(self, task: int, arm: int) -> None:
        if self._cancel.is_set() or self.score(task, arm):
            return
        try:
            chat = self._begin(task, arm)
            self._see_through(chat)
            while values := self._next_answer(task, chat):
                seed = self.plan.seed + _answers_in(chat) + 1
                answer(chat, values, remembers=self.plan.remembers, notebook=self._notebook(arm), seed=seed)
                self._see_through(chat)
            is_refused = self._is_refused(chat)
            stopped = chat.log.run.stopped
            if chat.error or stopped is None or stopped.state == "paused":
                self._halt(chat.error)
            elif stopped.state == "failed" and not (
                is_refused or (stopped.refused and _has_begun(chat.log.run))
            ):
                self._halt(GreenroomError(stopped.reason))  # a dead server must not count as a wrong answer
            else:
                self._save(Cell(task, arm, chat.id, self._score(self.plan.tasks[task], chat)))
        except GreenroomError as error:
            self._halt(error)

    def _is_refused(self, chat: Chat) -> bool:
        """Return whether the server turns this task down twice, while it answers other prompts."""
        resources = self._service.resources
        if failed_on_a_working_server(chat.log.run, resources, self._cancel):
            chat.resume()
            self._see_through(chat)
            return failed_on_a_working_server(chat.log.run, resources, self._cancel)
        return False

    def _judge(self) -> None:
        scores = [score for arm in (0, 1) if (score := self.score(0, arm))]
        answers = [score.result.text for score in scores if score.result.text]
        if len(set(answers)) < 2 or all(score.preferred is not None for score in scores):
            return
        opinion = judge(self.plan.tasks[0].prompt, answers, self._service.resources, self._cancel)
        try:
            for arm, preferred in enumerate(opinion or ()):
                self._save(replace(self.cells[0, arm], score=replace(scores[arm], preferred=preferred)))
        except GreenroomError as error:
            self._halt(error)

    def _see_through(self, chat: Chat) -> None:
        while not chat.wait(0.1):
            if self._cancel.is_set():
                chat.pause()

    def _next_answer(self, task: int, chat: Chat) -> dict[str, str]:
        is_due = chat.log.run.ended and not chat.error and _answers_in(chat) < self.plan.answers
        return next_answer(self.plan.tasks[task], chat.log.run) if is_due else {}

    def _halt(self, error: GreenroomError | None) -> None:
        self.error = self.error or error
        self._cancel.set()

    def _begin(self, task_index: int, arm: int) -> Chat:
        if chat := self.chat(task_index, arm):
            chat.resume()
            return chat
        plan, task = self.plan, self.plan.tasks[task_index]
        chat = self._service.new_chat(f"{plan.arms[arm].name}: {task.prompt}", self.info.owner, listed=False)
        chat.send(
            task.prompt,
            checks=task.checks,
            files=task.files,
            project=task.project or None,
            test=task.test or None,
            mode="change" if self.info.kind == "benchmark" else None,
            team=plan.arms[arm],
            remembers=plan.remembers,
            notebook=self._notebook(arm),
            seed=plan.seed,
        )
        self._save(Cell(task_index, arm, chat.id))
        return chat

    def _notebook(self, arm: int) -> str:
        return f"/{self.info.id}/{arm}"

    def _score(self, task: Task, chat: Chat) -> Score:
        run: CodingRun = chat.log.run
        result, best = run.state.result(), run.state.versions.best or run.state.versions.baseline
        is_tests = result.report and result.report.model_written  # they would run in place of any check
        has_checks = task.checks or task.hidden or (task.project and run.state.checks)
        scorable = has_checks and sandbox_of(run.registry).status.mode != "off" and not is_tests
        is_scored = result.code and task.hidden and not is_tests
        hidden = verify(run, best.version, task.hidden, Event()) if best and is_scored else None
        passed = not hidden.failing if hidden else result.status == "verified"
        solved = passed if scorable else None
        question = run.question.text if run.question else ""
        refusal = run.stopped.reason if run.stopped and run.stopped.state == "failed" else ""
        cost, models = cost_of(chat.log), models_of(chat.log)
        score = Score(result, hidden, solved, *cost, question, models=models, refusal=refusal)
        stopped = chat.log.usage.total_tokens - cost.usage.total_tokens
        return replace(score, answers=_answers_in(chat), stopped_tokens=stopped)

    def _save(self, cell: Cell) -> None:
        self._store.save_cell(self.info.id, cell)
        self.cells[cell.task, cell.arm] = cell


def _answers_in(chat: Chat) -> int:
    return len(chat.log.earlier_seconds)


def _has_begun(run: CodingRun) -> bool:
    """A project whose tests cannot start says nothing about a team."""
    return not run.state.task_info.unopened
