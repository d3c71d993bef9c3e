"""Pairs each event of a log with the later ones that change how it is shown."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...core.log.events import Chosen, Event, Progress, Reopened, Said, Started, Stopped, ToolCall, ToolDone

SHORT = 160  # characters of an answer that nobody minds seeing twice


@dataclass
class Block:
    position: int
    event: Event
    sequel: Event | None = None  # such as a call's result, or the end of a checklist's run
    changed: int = 0  # the position of the last event that changed this block
    subtask: str = ""
    steps: list["Block"] = field(default_factory=list)  # of a message: the tool calls of its turn
    is_step: bool = False  # of a tool call: it is now shown under its agent's message


class _Run:
    """The blocks of one run that a later event may still change."""

    def __init__(self) -> None:
        self._subtasks: dict[str, str] = {}  # by turn
        self._steps: dict[str, list[Block]] = defaultdict(list)  # by turn
        self._calls: dict[str, Block] = {}
        self._long_messages: dict[str | None, Block] = {}
        self._checklist: Block | None = None
        self._question: Block | None = None

    def add(self, block: Block) -> list[Block | None]:
        """Return the blocks that this one is the sequel of."""
        match event := block.event:
            case Progress():
                self._checklist = block
                self._subtasks |= {turn.key: turn.subtask for turn in event.turns}
            case ToolCall():
                self._calls[event.key], block.subtask = block, self._subtasks.get(event.turn, "")
                self._steps[event.turn].append(block)
            case ToolDone():
                return [self._calls.pop(event.key, None)]
            case Said():
                self._question, block.steps = None, self._steps.pop(event.key, [])
                for step in block.steps:
                    step.is_step, step.changed = True, block.position
                if len(event.text) > SHORT:
                    self._long_messages[event.text] = block
            case Chosen():
                self._question = None
                return [self._calls.get(event.key)]
            case Stopped(question=question) if question:
                self._question = block
                return [self._calls.get(question.key)]
            case Stopped(state="ended"):
                card = event.result if event.result and event.result.mode != "talk" else None
                repeated = self._long_messages.get(card.text) if card else None
                return [repeated, *self.leave()]
        return []

    def leave(self) -> list[Block | None]:
        """Return what was still open when the chat left this run."""
        left, self._checklist, self._question = [self._checklist, self._question], None, None
        return [*left, *self._calls.values()]


def blocks_of(events: Sequence[Event]) -> list[Block]:
    blocks = [Block(position, event) for position, event in enumerate(events)]
    run, runs = _Run(), []
    for block in blocks:
        earlier = run.leave() if isinstance(block.event, Started) else run.add(block)
        for each in filter(None, earlier):
            each.sequel, each.changed = block.event, block.position
        if isinstance(block.event, Started):
            runs.append(run := _Run())
        elif isinstance(block.event, Reopened):
            run = runs[block.event.run]
    return blocks
