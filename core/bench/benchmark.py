"""Runs each team on each task in the background, and stores the scores so that it can be resumed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context, copy_context
from threading import Event, RLock, Thread

from msgspec.structs import replace

from ..coding.trust.answering import answer
from ..engine.chat import Chat
from ..engine.requirements import routes_of
from ..engine.service import Service
from ..errors import GreenroomError, InputError
from ..phrases import phrase
from .judge import judge
from .plan import BenchmarkInfo, BenchmarkStore, Cell, Score
from .trial import failed_on_a_working_server, reference_answer, score_of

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
        """How many cells are scored, and how many there are."""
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
        """Return the cell's chat, or None if it has not begun."""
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

    def scores(self, arm: int) -> dict[int, Score]:
        """Return the arm's scores so far, by task."""
        return {task: score for task in range(len(self.plan.tasks)) if (score := self.score(task, arm))}

    def _run(self, held: ExitStack, sender: Context) -> None:
        """Fill in every cell. The sender's context goes along to each run, as it does from a chat."""
        tasks, arms = range(len(self.plan.tasks)), range(len(self.plan.arms))
        is_comparison = self.info.kind == "comparison"
        # Arms take turns, so that one's time is not another's load. A comparison's two sides race.
        waves = [[(0, 0), (0, 1)]] if is_comparison else [[(task, arm) for task in tasks] for arm in arms]
        try:
            with held, ThreadPoolExecutor(AT_ONCE) as pool:
                for arm in arms:
                    self._require_same_models(arm)
                for wave in waves:
                    list(pool.map(lambda place: sender.copy().run(self._fill, *place), wave))
                if is_comparison:
                    sender.copy().run(self._judge)
                if self.finished and (memory := self._service.resources.memory):
                    for arm in arms:
                        memory.forget(self.info.owner + self._notebook(arm))
        except GreenroomError as error:
            self._halt(error)
        finally:
            self._at_rest.set()

    def _require_same_models(self, arm: int) -> None:
        """Raise InputError if the arm no longer runs on the models that it was measured on."""
        if not (before := sorted({name for score in self.scores(arm).values() for name in score.models})):
            return
        teams = self.plan.arms[arm], *routes_of(self.plan.arms[arm])
        models = [self._service.resources.model(name) for team in teams for name in team.models]
        for model in models:
            model.load(self._cancel)
        now = sorted({model.status.name for model in models})
        if not self._cancel.is_set() and set(before) - set(now):
            raise InputError(phrase("bench.other_model", before=", ".join(before), now=", ".join(now)))

    def _fill(self, task: int, arm: int) -> None:
        if self._cancel.is_set() or self.score(task, arm):
            return None
        try:
            chat = self._begin(task, arm)
            self._wait_for(chat)
            self._answer_questions(task, arm, chat)
            is_refused = self._is_refused(chat)
            run = chat.log.run
            if chat.error or run.stopped is None or run.stopped.state == "paused":
                return self._halt(chat.error)
            # A dead server, or a project whose tests cannot start, says nothing about a team.
            is_too_long = run.stopped.refused and not run.state.task_info.unopened
            if run.stopped.state == "failed" and not (is_refused or is_too_long):
                raise GreenroomError(run.stopped.reason)
            self._save(Cell(task, arm, chat.id, score_of(self.plan.tasks[task], chat.log)))
        except GreenroomError as error:
            self._halt(error)

    def _answer_questions(self, task: int, arm: int, chat: Chat) -> None:
        plan, log = self.plan, chat.log
        while log.run.ended and not chat.error and (given := len(log.earlier_seconds)) < plan.answers:
            if not (values := reference_answer(plan.tasks[task], log.run)):
                break
            seed = plan.seed + given + 1
            answer(chat, values, remembers=plan.remembers, notebook=self._notebook(arm), seed=seed)
            self._wait_for(chat)

    def _is_refused(self, chat: Chat) -> bool:
        """Return whether the server turns this task down twice, while it answers other prompts."""
        if not failed_on_a_working_server(chat.log.run, self._service.resources, self._cancel):
            return False
        chat.resume()
        self._wait_for(chat)
        return failed_on_a_working_server(chat.log.run, self._service.resources, self._cancel)

    def _judge(self) -> None:
        scores = [score for arm in (0, 1) if (score := self.score(0, arm))]
        answers = [score.result.text for score in scores if score.result.text]
        if len(set(answers)) < 2 or all(score.preferred is not None for score in scores):
            return
        opinion = judge(self.plan.tasks[0].prompt, answers, self._service.resources, self._cancel)
        for arm, preferred in enumerate(opinion or ()):
            self._save(replace(self.cells[0, arm], score=replace(scores[arm], preferred=preferred)))

    def _wait_for(self, chat: Chat) -> None:
        while not chat.wait(0.1):
            if self._cancel.is_set():
                chat.pause()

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

    def _save(self, cell: Cell) -> None:
        self._store.save_cell(self.info.id, cell)
        self.cells[cell.task, cell.arm] = cell
