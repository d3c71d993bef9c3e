"""A visitor's team may use only the models, tools and functions that the operator offers."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ..errors import InputError
from ..log.field_errors import FieldError, placed
from ..log.team import Team
from ..log.terminations import MOST_TURNS, AnyTermination, Combination, Functional, FunctionCall
from ..phrases import english, phrase, sentences, word
from ..text import gist
from .requirements import check_parts
from .resources import Resources

REMEDIES = {
    "model": phrase("offer.default_stands_in"),
    "tool": phrase("offer.left_out"),
    "function": phrase("offer.left_out"),
}


class Offer:
    def __init__(self, resources: Resources) -> None:
        self.models = resources.model_menu
        self.tools = resources.toolbox.names
        self.registry = resources.registry
        self._functions = resources.registry.functions

    def check(self, team: Team) -> None:
        if lack := next(self._lacks(team), None):
            field, kind, name = lack
            raise FieldError(field, _missing(kind, name))
        check_parts(team, self.registry)

    def has(self, teams: Iterable[Team]) -> bool:
        try:
            for team in teams:
                self.check(team.replace())
        except InputError:
            return False
        return True

    def require_model(self, name: str | None) -> None:
        if name is not None and name not in self.models:
            raise FieldError("model", _missing("model", name))

    def fitted(self, team: Team) -> Team:
        """Return the team without what is not offered, and with a note for each such thing."""
        notes = [sentences(_missing(kind, name), REMEDIES[kind]) for _, kind, name in self._lacks(team)]
        if not notes:
            return team
        if team.speaker and team.speaker not in self._functions:
            team = replace(team, speaker=None, policy="round-robin")
            notes.append(phrase("offer.round_robin_stands_in"))
        if (termination := self._pruned(team.termination)) is None:
            notes.append(phrase("offer.no_termination"))
        agents = (
            replace(agent, model=self._model(agent.model), tools=tuple(filter(self._has_tool, agent.tools)))
            for agent in team.agents
        )
        return replace(
            team,
            agents=tuple(agents),
            selector_model=self._model(team.selector_model),
            termination=termination or MOST_TURNS,
            input_filters=tuple(name for name in team.input_filters if name in self._functions),
            output_filters=tuple(name for name in team.output_filters if name in self._functions),
            notes=tuple(dict.fromkeys([*team.notes, *map(english, notes)])),
        )

    def _lacks(self, team: Team) -> Iterator[tuple[str, str, str]]:
        """Yield the field, kind and name of each thing that the team uses and is not offered."""
        models = [(f"agents[{index}].model", agent.model) for index, agent in enumerate(team.agents)]
        for field, model in (*models, ("selector_model", team.selector_model)):
            if model is not None and model not in self.models:
                yield field, "model", model
        for index, agent in enumerate(team.agents):
            yield from ((f"agents[{index}].tools", "tool", t) for t in agent.tools if not self._has_tool(t))
        functions = [
            *([("speaker", team.speaker)] if team.speaker else []),
            *(("input_filters", name) for name in team.input_filters),
            *(("output_filters", name) for name in team.output_filters),
            *((at, part.function) for at, part in placed(team.termination) if isinstance(part, Functional)),
        ]
        yield from ((field, "function", name) for field, name in functions if name not in self._functions)

    def _model(self, name: str | None) -> str | None:
        return name if name in self.models else None

    def _has_tool(self, name: str) -> bool:
        return name in self.tools

    def _pruned(self, condition: AnyTermination) -> AnyTermination | None:
        if isinstance(condition, Combination):
            parts = tuple(filter(None, map(self._pruned, condition.of)))
            return replace(condition, of=parts) if parts else None
        if isinstance(condition, Functional) and condition.function not in self._functions:
            return None
        if isinstance(condition, FunctionCall) and not self._has_tool(condition.tool):
            return None
        return condition


def _missing(kind: str, name: str) -> str:
    return phrase("offer.not_offered", kind=word(kind), name=gist(name, 100))
