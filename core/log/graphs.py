"""The two graphs that a team may follow: subtasks that need each other, and a flow of agents in one chat."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..errors import InputError
from ..phrases import phrase

MAX_LINKS = 400


class Edge(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    source: str
    when: str = ""  # a word that the source's message must say, or its verdict
    unless: str = ""
    times: Annotated[int, Meta(ge=1, le=1000)] | None = None  # makes it a loop, taken at most this often


class Subtask(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=60)]
    agent: str
    brief: Annotated[str, Meta(max_length=20_000)] = ""
    needs: tuple[str | Edge, ...] = ()
    join: Literal["all", "any"] = "all"
    method: str = "role"  # or the role that does it in place of the agent's own
    retries: Annotated[int, Meta(ge=0, le=10)] = 1
    on_failure: Literal["abort", "skip"] = "abort"

    @property
    def edges(self) -> list[Edge]:
        return [Edge(need) if isinstance(need, str) else need for need in self.needs]

    @property
    def dependencies(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.times is None]


def check_subtasks(subtasks: Sequence[Subtask], agents: Sequence[str]) -> None:
    names = [subtask.name for subtask in subtasks]
    for subtask in subtasks:
        if names.count(subtask.name) > 1:
            raise InputError(phrase("team.task_name_used_twice", name=subtask.name))
        if subtask.agent not in agents:
            raise InputError(phrase("team.task_for_stranger", name=subtask.name, agent=subtask.agent))
        if unknown := {edge.source for edge in subtask.edges} - set(names):
            raise InputError(phrase("team.unknown_need", name=subtask.name, other=min(unknown)))
    try:
        TopologicalSorter({s.name: [edge.source for edge in s.dependencies] for s in subtasks}).prepare()
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise InputError(phrase("team.cycle", cycle=cycle, field="`times`")) from error


class Link(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    source: str
    target: str
    when: str = ""  # text that the source's message must hold, exactly as written
    group: str = ""  # each group of links into a target starts it on its own
    join: Literal["all", "any"] = "all"


class Flow(Struct, frozen=True, forbid_unknown_fields=True):
    start: Annotated[tuple[str, ...], Meta(min_length=1, max_length=20)]
    links: Annotated[tuple[Link, ...], Meta(max_length=MAX_LINKS)] = ()

    def __post_init__(self) -> None:
        joins: dict[tuple[str, str], str] = {}
        for link in self.links:
            if joins.setdefault((link.target, link.group), link.join) != link.join:
                raise InputError(f"One group of links into {link.target!r} joins on both `all` and `any`.")

    @property
    def names(self) -> set[str]:
        return {*self.start, *(name for link in self.links for name in (link.source, link.target))}
