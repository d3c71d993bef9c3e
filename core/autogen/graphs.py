"""A GraphFlow's graph as a flow."""

from graphlib import CycleError, TopologicalSorter
from typing import Literal

from ..errors import InputError
from ..log.graphs import Flow, Link
from ..log.team import Name
from ..text import gist
from .fields import Component, Fields, Object, Objects, Prose

Join = Literal["all", "any"]
LOST_FUNCTION = "AutoGen does not save a condition that is a function: give those edges a text as `condition`"


def flow_of(team: Component, names: dict[str, str]) -> Flow:
    graph = Fields(team.need("graph", Object), "graph", team)
    nodes = _nodes(graph, names)
    joins = {name: node.take("activation", Join, "all") for name, node in nodes.items()}
    edges = [edge for name, node in nodes.items() for edge in _edges(name, node, joins)]
    _refuse_endless_cycles(graph, edges)
    chosen, targets = graph.take("default_start_node", str), {edge.target for edge in edges}
    if not (start := [name for name in nodes if (name == chosen if chosen else name not in targets)]):
        raise graph.fault("default_start_node", "The graph has no node to start from")
    graph.note_unread("The graph")
    links = (Link(names[e.source], names[e.target], e.when, e.group, e.join) for e in edges)
    try:
        return Flow(tuple(names[name] for name in start), tuple(links))
    except InputError as error:
        raise graph.fault("nodes", str(error)) from error


def _nodes(graph: Fields, names: dict[str, str]) -> dict[str, Fields]:
    nodes = {}
    for name, values in graph.need("nodes", dict[str, Object]).items():
        if name not in names:
            raise graph.fault("nodes", f"The node {gist(name, 60)!r} is no participant")
        node = nodes[name] = Fields(values, f"nodes.{name}", graph)
        if node.need("name", Name) != name:
            raise node.fault("name", "A node's name must be its key")
    return {name: nodes[name] for name in names if name in nodes}  # an editor may sort the keys


def _edges(source: str, node: Fields, joins: dict[str, Join]) -> list[Link]:
    links = []
    for index, values in enumerate(node.take("edges", Objects, [])):
        edge = Fields(values, f"edges[{index}]", node)
        if (target := edge.need("target", Name)) not in joins:
            raise edge.fault("target", f"There is no node {target!r}")
        group = edge.take("activation_group", Prose, "")
        join = edge.take("activation_condition", Join, joins[target])  # 0.5.7 has it on the node
        when = edge.take("condition", Prose, "")
        links.append(Link(source, target, when, "" if group == target else group, join))
        edge.note_unread(f"The edge from {source} to {target}")
    if len({bool(link.when) for link in links}) > 1:
        raise node.fault("edges", f"Some of these edges have a condition and some have none. {LOST_FUNCTION}")
    node.note_unread(f"The node {source}")
    return links


def _refuse_endless_cycles(graph: Fields, edges: list[Link]) -> None:
    order: TopologicalSorter[str] = TopologicalSorter()
    for edge in edges:
        if not edge.when:
            order.add(edge.target, edge.source)
    try:
        order.prepare()
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise graph.fault("nodes", f"The cycle {cycle} has no way out. {LOST_FUNCTION}") from error
