"""What every tab shows: how the model and the sandbox are doing."""

from ...core.coding.domain import sandbox_of
from ...core.engine.resources import Resources
from ..hosting.visitor import Visitor
from ..render.markup import render
from ..server.actions import Reply
from .projects import Projects


class Status:
    def __init__(self, resources: Resources, projects: Projects, retention_days: int = 0) -> None:
        self._resources, self._projects = resources, projects
        self._retention_days = retention_days

    def look(self, visitor: Visitor, models: tuple[str, ...] = ()) -> Reply:
        """`models` are those that the open chat would call. Any that is not on the menu is the default."""
        resources = self._resources
        names = dict.fromkeys(name if name in resources.model_menu else None for name in models or [""])
        statuses = list(dict.fromkeys(resources.model(name).status for name in names))
        return {
            "model": render("page.models", statuses),
            "banners": render("page.banners", statuses[0], sandbox_of(resources.registry).status),
            "terms": render("hosting.terms", self._retention_days, visitor.account),
            "account": visitor.account,
            "projects": self._projects.offered(visitor),
            "settled": all(status.state not in ("downloading", "loading") for status in statuses),
        }
