"""A flow: every agent whose links have been taken speaks, side by side."""

from ..engine.events import Progress, Step, Turn
from ..engine.run import Run


def flow(run: Run) -> Step:
    ready = enumerate(run.flow.ready if run.flow else (), start=run.turns + 1)
    return [Progress((), tuple(Turn(f"turn{number}", agent) for number, agent in ready))]


def flow_complete(run: Run) -> str | None:
    """As in AutoGen, this reason comes before any termination's."""
    return "Digraph execution is complete" if run.flow and not run.flow.ready else None
