"""The Teams tab. Where an action takes a `team`, it is the document that the form shows, saved or not."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from ...core.errors import FieldError
from ...core.json_files import indented
from ...core.log.registry import Parts
from ...core.log.team import Agent, Team, validated
from ...core.log.terminations import ExternalStop, MaxTurns, Or, StopMessage, Timeout, TokenBudget
from ...core.models.base import Sampling
from ...core.phrases import phrase
from ...core.teams.files import preset_names, read_team
from ...storage.teams import MAX_BYTES, MAX_TEAMS, check_size
from ..languages.language import _, reworded, stock
from ..render.markup import render
from ..server.actions import Reply, Upload, download
from .tab import Tab
from .team_menu import menu

Document = dict[str, Any]

STARTER = Team(
    "My team",
    (
        Agent("Writer", "You are Writer. Answer the user. If Editor has asked for changes, make them."),
        Agent("Editor", "You are Editor. List up to three changes that would most improve the answer."),
    ),
    termination=Or(
        (MaxTurns(3), TokenBudget(completion=8000, replies=16), Timeout(1800), StopMessage(), ExternalStop())
    ),
)
# The validator's words, and a form's.
PLAINLY = {
    r"Expected `str` of length >= 1|Object missing required field `\w+`": "form.empty",
    r"Expected `str` of length <= (?P<limit>\d+)": "form.too_long",
    r"Expected `array` of length >= 1": "form.add_one",
    r"Expected `array` of length <= (?P<limit>\d+)": "form.too_many",
    r"Expected `(?:int|float)` > (?P<limit>\d+)(?:\.0)?": "form.too_small",
}


class TeamsTab(Tab):
    def list(self) -> Reply:
        """Also the visitor's part of the menus in Chat and Compare."""
        own = self._teams.own()
        return {
            "html": render("teams.listing", own, menu(self._teams.toolbox), MAX_TEAMS, MAX_BYTES),
            "menu": render("menu.groups", own),
            "arms": render("compare.arms", own),
        }

    def open(self, name: str) -> Reply:
        saved = self._teams.store.get(self._teams.owner, name)
        team, offer = self._teams.find(name), self._teams.offer
        registry, is_preset = offer.registry, name in preset_names()
        menus = {
            "policy": _menu(registry.policies, [team.policy]),
            "role": _menu(registry.roles, [agent.role for agent in team.agents]),
            "verifier": {"": _("The default")} | _menu(registry.verifiers, filter(None, [team.verifier])),
        }
        form = render("team_form.form", team.name, team.notes, is_preset, offer, menus, Sampling())
        return {"html": form, "team": msgspec.to_builtins(team), "version": saved and saved.updated}

    def new(self) -> Reply:
        return {"name": self._teams.add(STARTER.replace(name=stock(STARTER.name)))}

    def save(self, name: str, team: Document, version: float | None = None) -> Reply:
        """Replace that version of the team `name`, and rename it if the names differ."""

        def store(valid: Team) -> Reply:
            saved = self._teams.save(valid, name, version)
            return {"name": saved.team.name, "version": saved.updated}

        return _with_team(team, store)

    def duplicate(self, team: Document) -> Reply:
        return _with_team(team, lambda valid: {"name": self._teams.add(valid)})

    def export(self, team: Document) -> Reply:
        return _with_team(team, lambda valid: download(f"{valid.name}.json", indented(valid) + "\n"))

    def upload(self, file: Upload) -> Reply:
        check_size(len(file.data))
        team = read_team(file.name, file.data)
        name = self._teams.add(team)
        return {"name": name, "html": render("teams.imported", file.name, team.name, name)}

    def delete(self, name: str) -> None:
        self._teams.store.delete(self._teams.owner, name)


def _menu(parts: Parts[Any], named: Iterable[str]) -> dict[str, str]:
    """With what the team names, even if its plugin has gone: saving must not put another in its place."""
    return {name: reworded(parts.menu.get(name, name)) for name in (*parts.menu, *named)}


def _with_team(document: Document, action: Callable[[Team], Reply]) -> Reply:
    """A fault in one field is an answer and no refusal: the form shows it at that field."""
    check_size(len(msgspec.json.encode(document)))
    try:
        return action(validated(document, "in the form"))
    except FieldError as error:
        matches = ((re.fullmatch(pattern, error.problem), id) for pattern, id in PLAINLY.items())
        plainly = (phrase(id, **found.groupdict()) for found, id in matches if found)
        problem = reworded(next(plainly, error.problem)).replace("`", "")
        sentence = problem if problem.endswith((".", "。")) else f"{problem}."
        return {"fault": {"field": error.field, "problem": sentence}}
