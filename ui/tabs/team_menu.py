"""The menu of teams, and what a visitor should know of one before sending it anything."""

from typing import Any, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from ...core.engine.requirements import Offer, routes_of, tools_of
from ...core.engine.resources import Resources
from ...core.errors import FieldError, InputError
from ...core.log.events import Started
from ...core.log.team import Team
from ...core.phrases import phrase
from ...core.teams.files import preset, preset_names
from ...core.text import gist
from ...core.tools.toolbox import Toolbox
from ...storage.database import Database
from ...storage.teams import Saved, TeamStore, names_for, tidy_name
from ..languages.language import _, reworded, stock
from ..render.team_options import options_of

GROUPS = {
    phrase("teams.group_code"): ("code-review", "pair", "best-of-n", "single"),
    phrase("teams.group_any"): ("auto", "react", "reflexion", "plan-execute", "manager", "mesh"),
    phrase("teams.group_research"): ("research", "parallel-research", "blog"),
}


class Entry(NamedTuple):
    group: str
    team: Team
    choice: dict[str, Any]


class Teams:
    """The teams that a visitor may choose: the presets and their own. None uses what is not on offer."""

    def __init__(self, resources: Resources, database: Database, owner: str) -> None:
        self.offer, self.toolbox = Offer(resources), resources.toolbox
        self.store, self.owner = TeamStore(database), owner

    def own(self) -> list[Entry]:
        teams = (self.offer.fitted(saved.team) for saved in self.store.all(self.owner))
        return [Entry(phrase("teams.group_own"), team, choice(team, self.toolbox)) for team in teams]

    def find(self, name: str) -> Team:
        if name in preset_names():
            return preset(name)
        if saved := self.store.get(self.owner, name):
            self.store.mark_used(self.owner, name)
            return self.offer.fitted(saved.team)  # the offer may have shrunk since it was saved
        raise InputError(phrase("teams.unknown", name=gist(name, 60)))

    def latest(self, started: Started) -> Team:
        """The team for the run after this one: the same, unless the visitor has edited it since."""
        saved = self.store.once_called(self.owner, started.team.name, started.at)
        if saved:
            self.store.mark_used(self.owner, saved.team.name)
        return self.offer.fitted(saved.team if saved and saved.updated > started.at else started.team)

    def save(self, team: Team, replaces: str | None = None, version: float | None = None) -> Saved:
        if not (name := tidy_name(team.name)):
            raise FieldError("name", phrase("form.empty"))
        if name in preset_names():
            raise FieldError("name", phrase("teams.name_of_preset", name=name))
        self.offer.check(team)
        routes_of(team)
        return self.store.save(self.owner, replace(team, name=name), replaces, version)

    def add(self, team: Team) -> str:
        """Fitted to the offer, and numbered if its name is taken."""
        taken = {saved.team.name for saved in self.store.all(self.owner)}
        name = next(name for name in names_for(team) if name not in taken)
        return self.save(replace(self.offer.fitted(team), name=name)).team.name


def menu(toolbox: Toolbox) -> list[Entry]:
    """The default team first."""
    groups = {name: group for group, names in GROUPS.items() for name in names}
    teams = map(preset, dict.fromkeys([*groups, *preset_names()]))
    return [
        Entry(groups.get(team.name, phrase("teams.group_others")), team, choice(team, toolbox))
        for team in teams
    ]


def choice(team: Team, toolbox: Toolbox) -> dict[str, Any]:
    """What the page shows once the team is chosen."""
    return {
        **to_builtins(options_of(team)),
        "notice": outreach(team, toolbox),
        "description": gist(stock(team.description), 200),
        "agents": team.names,
        "models": [agent.model or "" for agent in team.agents],
    }


def outreach(team: Team, toolbox: Toolbox) -> str:
    """Who outside this machine may get to see the team's queries."""
    try:
        teams = (team, *routes_of(team))
        tools = {tool.name: tool for tool in tools_of(teams, toolbox)}
    except InputError as error:  # a program's own team, with a tool that this server lacks
        return reworded(str(error))
    notices = []
    if receivers := dict.fromkeys(tool.sends_to for tool in tools.values() if tool.sends_to):
        listed = _(" and to ").join(map(stock, receivers))
        notices.append(_("This team may send queries to {receivers}.").format(receivers=listed))
    wanted = {name for each in teams for agent in each.agents for name in agent.tools}
    if "search" in wanted - tools.keys():
        notices.append(
            _("Web search is off on this server, so this team can search only your attachments.")
            if "search_files" in tools
            else _("Web search is off on this server, so this team cannot search.")
        )
    return " ".join(notices)
