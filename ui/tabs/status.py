"""What every tab shows: how the model and the sandbox are doing."""

from ...core.coding.domain import sandbox_of
from ..render.markup import render
from ..server.actions import Reply
from .tab import Tab


class Status(Tab):
    def look(self, models: tuple[str, ...] = ()) -> Reply:
        """`models` are those that the open chat would call. Any that is not on the menu is the default."""
        resources, account = self._service.resources, self._visitor.account
        names = dict.fromkeys(name if name in resources.model_menu else None for name in models or [""])
        statuses = list(dict.fromkeys(resources.model(name).status for name in names))
        return {
            "model": render("page.models", statuses),
            "banners": render("page.banners", statuses[0], sandbox_of(resources.registry).status),
            "terms": render("hosting.terms", self._site.terms.retention_days, account),
            "account": account,
            "projects": self._folders(),
            "settled": all(status.state not in ("downloading", "loading") for status in statuses),
        }
