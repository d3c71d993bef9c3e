"""Telling a fault of the model server from a fault of the team, so that only the second is scored."""

from collections.abc import Collection
from threading import Event

from msgspec.structs import replace

from ..engine.requirements import routes_of
from ..engine.resources import Resources
from ..errors import InputError, ModelError
from ..log.run import Run
from ..log.team import Team
from ..models.base import GREETING, Message
from ..phrases import phrase


def require_same_models(team: Team, before: Collection[str], resources: Resources, cancel: Event) -> None:
    """Raise InputError if the team no longer runs on the models that it was measured on."""
    models = [resources.model(name) for each in (team, *routes_of(team)) for name in each.models]
    for model in models:
        model.load(cancel)
    now = sorted({model.status.name for model in models})
    if not cancel.is_set() and set(before) - set(now):
        raise InputError(phrase("bench.other_model", before=", ".join(before), now=", ".join(now)))


def failed_on_a_working_server(run: Run, resources: Resources, cancel: Event) -> bool:
    """Return whether a model call failed the run, though the server answers the same agent's greeting."""
    agents = [run.team.agent(ask.agent) for ask in run.interrupted.values()]
    if not (run.stopped and run.stopped.state == "failed" and agents):
        return False
    greeting = replace(GREETING, messages=(Message("system", agents[0].prompt), GREETING.messages[-1]))
    try:
        return (
            resources.model(agents[0].model).complete(greeting, lambda _: None, cancel).finish != "cancelled"
        )
    except ModelError:
        return False
