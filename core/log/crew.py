"""How far a run's graph has come, and what may start now."""

import math
from collections import Counter
from collections.abc import Iterable

from .events import Item, ItemState, Progress, Said
from .graphs import Edge, Flow, Subtask


class Crew:
    rounds = 0  # of a flow, where agents that speak side by side make one

    def __init__(self, subtasks: Iterable[Subtask]) -> None:
        self.subtasks = {subtask.name: subtask for subtask in subtasks}
        self.running: set[str] = set()
        self.settled: dict[str, Said] = {}  # done, or failed with no retry left
        self.setbacks: dict[str, Said] = {}  # why a subtask has to be done again
        self.earlier: dict[str, Said] = {}  # the work that was sent back
        self._loops: Counter[tuple[str, Edge]] = Counter()
        self.plans = 0
        self.replaced: list[Subtask] = []  # failed, and left out of a later plan
        self.shown: tuple[Item, ...] = ()  # the last checklist in the log
        self._failures: Counter[str] = Counter()

    @property
    def failed(self) -> list[Subtask]:
        return [self.subtasks[name] for name, said in self.settled.items() if said.failure]

    @property
    def done(self) -> list[Subtask]:
        return [self.subtasks[name] for name, said in self.settled.items() if not said.failure]

    @property
    def ready(self) -> list[Subtask]:
        return [s for name, s in self.subtasks.items() if name not in self.settled and self._may_start(s)]

    def adopt(self, plan: Iterable[Subtask]) -> None:
        """Replace every subtask that is not done with those of a new plan."""
        self.replaced += self.failed
        self.subtasks = {subtask.name: subtask for subtask in (*self.done, *plan)}
        self.settled = {name: said for name, said in self.settled.items() if not said.failure}
        self.plans += 1

    def begin(self, progress: Progress) -> None:
        self.running |= {turn.subtask for turn in progress.turns}
        self.shown = progress.items

    def hear(self, name: str, said: Said) -> None:
        if name not in self.running:
            return  # a loop sent it back meanwhile, so this was made from stale inputs
        self.running.remove(name)
        self._failures[name] += bool(said.failure)
        if said.failure and self._failures[name] <= self.subtasks[name].retries:
            self.setbacks[name] = said
            return
        self.settled[name] = said
        self.setbacks.pop(name, None)
        for target, edge in [] if said.failure else self._loops_from(name):
            self._loops[target, edge] += 1
            self._reopen(target, said)
        if said.sends_back:
            self._reopen(said.sends_back, said)

    def checklist(self, starting: Iterable[str] = (), *, over: bool = False) -> tuple[Item, ...]:
        running = set(starting)

        def state(name: str) -> ItemState:
            if said := self.settled.get(name):
                return "failed" if said.failure else "done"
            return "running" if name in running else "not run" if over else "waiting"

        items = [Item(subtask, state(name)) for name, subtask in self.subtasks.items()]
        items += [Item(each, "failed") for each in self.replaced if each.name not in self.subtasks]
        if self.replaced:
            items.sort(key=lambda item: int(item.subtask.name) if item.subtask.name.isdecimal() else math.inf)
        return tuple(items)

    def _may_start(self, subtask: Subtask) -> bool:
        met = [self._holds(edge) for edge in subtask.dependencies]
        return all(met) or (subtask.join == "any" and any(met))

    def _holds(self, edge: Edge) -> bool:
        said = self.settled.get(edge.source)
        if said is None:
            return False
        return (not edge.when or said.says(edge.when)) and not (edge.unless and said.says(edge.unless))

    def _loops_from(self, source: str) -> list[tuple[str, Edge]]:
        return [
            (name, edge)
            for name, subtask in self.subtasks.items()
            for edge in subtask.edges
            if edge.source == source and self._loops[name, edge] < (edge.times or 0) and self._holds(edge)
        ]

    def _reopen(self, target: str, feedback: Said) -> None:
        """Mark the target, and everything that was built on it, to be done again."""
        self.setbacks[target] = feedback
        if target in self.settled:
            self.earlier[target] = self.settled[target]
        stale, reached = set(), {target}
        while reached:
            stale |= reached
            reached = {
                name
                for name, subtask in self.subtasks.items()
                if name not in stale and any(edge.source in stale for edge in subtask.dependencies)
            }
        self.running -= stale
        for name in stale:
            self.settled.pop(name, None)
            del self._failures[name]


class FlowCrew(Crew):
    """AutoGen's GraphFlow. The nodes are agents, who see the chat and speak when a link leads to them."""

    def __init__(self, flow: Flow) -> None:
        super().__init__(())
        self._next = list(flow.start)
        self._links = flow.links
        self._speaking = 0
        self._arrived: Counter[tuple[str, str]] = Counter()
        self._needed = Counter((link.target, link.group) for link in flow.links if link.join == "all")

    @property
    def ready(self) -> list[Subtask]:
        return [Subtask("", agent) for agent in self._next]

    def begin(self, progress: Progress) -> None:
        """Start the next round. A group that still waits for a link keeps those that have arrived."""
        self._speaking, self._next = len(self._next), []
        self._arrived = Counter({key: n for key, n in self._arrived.items() if n < self._needed[key]})

    def hear(self, name: str, said: Said) -> None:
        for link in self._links:
            if link.source == said.source and link.when in said.text:
                group = link.target, link.group
                self._arrived[group] += 1
                if self._arrived[group] == self._needed.get(group, 1):
                    self._next.append(link.target)
        self._speaking -= 1
        self.rounds += not self._speaking
