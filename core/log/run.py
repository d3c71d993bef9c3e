"""A run as its events leave it: all that policies and terminations may read."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, Generic, cast

from msgspec.structs import replace
from typing_extensions import TypeVar

from ..models.base import Usage
from ..phrases import phrase
from ..tools.arguments import argument_fault
from ..tools.base import ToolSpec, specs_of
from . import events
from .asks import Asks
from .crew import Crew, FlowCrew
from .domain import State
from .events import NO_ANSWER, Said, Turn, Verdict
from .functions import Filter, Message
from .prompts import Prompts
from .registry import Registry, Traits
from .secrets import Secrets
from .team import USER, Agent
from .terminations import HARD_CAP, Firing, Termination, TokenBudget
from .tool_calls import ToolWork

WITHOUT_TOOLS = phrase("tools.without")
StateT = TypeVar("StateT", bound=State, default=Any)


class Run(Generic[StateT]):
    """One task or follow-up. Folding in an event costs the same however long the run is."""

    def __init__(
        self,
        started: events.Started,
        previous: "Run | None",
        registry: "Registry[Run]",
        secrets: Secrets | None = None,
    ) -> None:
        self.started = started
        self.registry = registry
        self.secrets = secrets or Secrets()  # for the domain's jobs and results; no policy reads them
        self.team = started.team
        self.number = 0  # in its chat; the log sets it
        self.follows_up = previous is not None
        self.model: str = previous.model if previous else ""  # the user's choice, in place of the agents' own
        self.state: StateT = cast(StateT, registry.domain.begin(self, previous and previous.state))
        self.earlier_answer: Said | None = (previous.answer or previous.earlier_answer) if previous else None
        self.given: list[str] = previous.given if previous else []  # what users and tools told this chat
        self._tools_wrote_files: bool = bool(previous and previous._tools_wrote_files)
        self.asks = Asks()
        self.answers = self.asks.answers
        self.tools = ToolWork(started.tools, started.approve)
        self.crew = FlowCrew(self.team.flow) if self.team.flow else Crew(self.team.tasks)

        self.messages: list[Said] = []
        self.inbox: list[Said] = []  # the user's messages that no turn has taken up yet
        self.said: dict[str, Said] = {}  # each agent's last message
        self.open_turns: dict[str, Turn] = {}
        self.closed: dict[str, Said] = {}  # by the turn's key
        self.turns = 0
        self.last_speaker: str | None = None  # in the team's order, so not counting asides
        self.handoffs: dict[str, events.HandedOff] = {}
        self.failures: dict[str, list[int]] = defaultdict(list)  # by agent, since its last good turn
        self.choices: dict[str, str] = {}  # the user's, by the question's key
        self.since_progress: list[str] = []  # who has spoken since anything new appeared
        self._seen: set[Hashable] = set()
        self._verdicts: dict[Hashable, dict[str, Verdict]] = defaultdict(dict)
        self.answer: Said | None = None  # the team's, in words: the latest, or the one that a judge kept

        self.fired: dict[Termination, Firing] = {}  # by a message; the log keeps this up
        self.usage = Usage()
        self.seconds = 0.0
        self.last_event_at = started.at
        self.notes: set[str] = set()
        self.recalled: events.Recalled | None = None
        self.learned: events.Learned | None = None
        self.small_model = False
        self.window = 0
        self.uses_tools = False
        self.longest_reply = 0  # in tokens, reasoning included; a small model's do not count
        self.stop_requested = False
        self.stopped: events.Stopped | None = None

    @property
    def task(self) -> Said:
        return self.messages[0]

    @property
    def ended(self) -> bool:
        return self.stopped is not None and self.stopped.state == "ended"

    @property
    def stored_result(self) -> Any:
        """The domain's result as the run's last stop recorded it, if any."""
        return self.stopped.result if self.stopped else None

    @property
    def question(self) -> events.Question | None:
        return self.stopped.question if self.stopped and not self.ended else None

    @property
    def is_question(self) -> bool:
        """Whether this is a follow-up that is for some agents alone, and has set nobody to work."""
        return bool(self.follows_up and self.task.to and not self.said and self.state.task_info.only_words)

    @property
    def has_files(self) -> bool:
        return bool(self._tools_wrote_files or self.state.attachments or self.state.task_info.on_disk)

    @property
    def authors(self) -> list[str]:
        """The names of the agents whose role makes the work."""
        return [agent.name for agent in self.team.agents if self.traits(agent.name).writes]

    @property
    def judges(self) -> list[Agent]:
        return [agent for agent in self.team.agents if self.traits(agent.name).judges]

    @property
    def tool_specs(self) -> dict[str, ToolSpec]:
        """The tools that a role may offer: the registry's, the team's, and in their place the domain's."""
        return specs_of(self.registry.tools) | self.tools.specs | specs_of(self.registry.domain.tools(self))

    @property
    def conditions(self) -> list[Termination]:
        """The team's terminations that combine no others, and the caps of every run."""
        return [*self.team.termination.conditions(), *HARD_CAP]

    @property
    def budget_spent(self) -> float:
        """The share used of the tightest token budget."""
        budgets = [each for each in self.conditions if isinstance(each, TokenBudget)]
        return max(budget.spent(self.usage, self.longest_reply) for budget in budgets)

    @property
    def input_filter(self) -> Filter:
        return self.registry.functions.filter(self.team.input_filters)

    @property
    def prompt(self) -> Prompts:
        usual = self.registry.prompts
        return Prompts(usual | self.team.prompts) if self.team.prompts else usual

    @property
    def verdict(self) -> Verdict | None:
        return self.verdict_on(self.state.standing.work)

    def traits(self, agent: str) -> Traits:
        """Return the traits of the agent's own role."""
        return self.registry.roles.traits(self.team.agent(agent).role)

    def turn_key(self, ahead: int = 0) -> str:
        """Return the key of the next turn, or of one that starts together with it."""
        return f"turn{self.turns + 1 + ahead}"

    def verdict_on(self, work: Hashable) -> Verdict | None:
        """Return the judges' joint verdict: approval needs them all. `work` is None for prose."""
        verdicts = [self._verdicts[work].get(a.name) for a in self.judges]
        return "revise" if "revise" in verdicts else "approve" if verdicts and all(verdicts) else None

    def answers_in(self, turn: Turn) -> list[events.Answered]:
        """Return the turn's answers in the order asked, which timing cannot change."""
        return [self.answers[key] for key in self.asks.in_turn[turn.key]]

    def consult(self, function: str) -> object:
        """Call a program's own function with the messages so far."""
        messages = [Message(said.source, said.text, said.verdict, said.notes) for said in self.messages]
        return self.registry.functions.call(function, messages)

    def apply(self, event: events.Event) -> None:
        self.state.apply(event)
        self.asks.apply(event, len(self.messages))
        self.tools.apply(event)
        self._keep_time(event)
        match event:
            case events.Continued():
                self.stopped, self.small_model, self.window = None, event.small_model, event.window
                self.uses_tools = event.uses_tools and WITHOUT_TOOLS not in self.notes
            case events.ModelChosen():
                self.model = event.name
            case events.Routed():
                self.team, self.crew = event.team, Crew(event.team.tasks)
            case Turn():
                self.open_turns[event.key] = event
                if event.picked_by == "user":
                    self.inbox.pop(0)
            case events.Progress():
                self.open_turns |= {turn.key: turn for turn in event.turns}
                self.crew.begin(event)
            case events.HandedOff():
                self.handoffs[event.key] = event
            case events.ToolCall():
                self.tools.request(event, self._needs_approval(event))
            case events.ToolDone(output=output):
                self._tools_wrote_files |= bool(output.files)
                if not output.failed:
                    self.given += [output.text, *(f"{hit.address} {hit.excerpt}" for hit in output.sources)]
            case events.Chosen():
                self.choices[event.key], self.stopped = event.option, None
            case events.Called(completion=reply):
                self.usage += reply.usage
                if not self.small_model and reply.finish != "loop":
                    self.longest_reply = max(self.longest_reply, reply.usage.completion_tokens)
            case Said() if event.source == USER:
                self._hear_user(event)
            case Said():
                self._hear_agent(event)
            case events.Noted():
                self.notes.add(event.text)
                self.uses_tools &= event.text != WITHOUT_TOOLS
            case events.Recalled():
                self.recalled = event
            case events.Learned():
                self.learned = event
            case events.StopRequested():
                self.stop_requested = True
            case events.Stopped():
                self.stopped = event

    def _keep_time(self, event: events.Event) -> None:
        """Add to the active time. The user's events do not count, since they may come while a model loads."""
        is_typed = isinstance(event, Said) and event.source == USER
        if is_typed or isinstance(event, events.StopRequested | events.Chosen | events.ModelChosen):
            return
        if not isinstance(event, events.Continued):
            self.seconds += max(0.0, event.at - self.last_event_at)
        self.last_event_at = event.at

    def _needs_approval(self, call: events.ToolCall) -> bool:
        """Whether the user must allow the call. One with wrong arguments cannot run, so it need not."""
        spec = self.tool_specs.get(call.tool)
        named = {*self.team.agent(call.agent).approve, *self.tools.ask_first}
        is_guarded = call.tool in named or bool(spec and spec.approval)
        return is_guarded and not (spec and argument_fault(spec.signature, call.arguments))

    def _hear_user(self, said: Said) -> None:
        self.messages.append(said)
        self.given.append(said.text)
        if said.to or not (said is self.task or said.stop):
            self.inbox += [said, *(replace(said, to=name) for name in said.also_to)]

    def _hear_agent(self, said: Said) -> None:
        self.messages.append(said)
        turn = self.open_turns.pop(said.key)
        self.turns += 1
        if turn.aside:
            self.answer = said if self.is_question else self.answer
            return
        self.said[said.source] = self.closed[said.key] = said
        self._note_outcome(turn, said)
        work = self.state.standing.work
        if said.verdict:
            self._verdicts[work][said.source] = said.verdict
        if turn.picked_by == "user":
            self._verdicts.pop(work, None)
        self._note_progress(turn, said)
        self.last_speaker = said.source

    def _note_progress(self, turn: Turn, said: Said) -> None:
        novelty = self._novelty(said)
        is_new = novelty and novelty not in self._seen
        if is_new or self.last_speaker is None or turn.picked_by in ("user", "manual"):
            self.since_progress = []
        else:
            self.since_progress.append(said.source)
        self._seen.add(novelty)

    def _novelty(self, said: Said) -> Hashable:
        """Return what the message adds. Where there is work to do, talk adds nothing."""
        if work := self.state.work_in(said):
            return work.novelty
        return None if self.state.standing.work or self.authors else " ".join(said.text.casefold().split())

    def _note_outcome(self, turn: Turn, said: Said) -> None:
        self.crew.hear(turn.subtask, said)
        if said.plan:
            self.crew.adopt(said.plan)
        if not said.failure:
            self.failures.pop(said.source, None)
        elif turn.method != "rest":
            self.failures[said.source].append(self.turns)

        if said.keeps and said.keeps in self.closed:
            self.answer = self.closed[said.keeps]
        elif self._is_answer(turn, said):
            self.answer = said

    def _is_answer(self, turn: Turn, said: Said) -> bool:
        if said.text == NO_ANSWER or (said.failure and turn.subtask):
            return False
        if self.answer and self.team.tasks and said.source != self.answer.source == self.team.tasks[-1].agent:
            return False  # a comment on the draft of whoever has the last word
        agent = self.team.agent(said.source)
        if any(said.text == transfer.announcement for transfer in agent.transfers):
            return False
        own, method = self.traits(agent.name), self.registry.roles.traits(turn.method)
        about_work = own.writes and self.state.standing.work
        return method.concludes or not (about_work or any(t.judges or t.comments for t in (own, method)))
