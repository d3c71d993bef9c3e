"""Visitors' own teams in SQLite."""

import json
import time
from collections.abc import Iterator
from itertools import chain, count
from typing import NamedTuple

import msgspec

from ..core.errors import FieldError, InputError, StorageError
from ..core.log.team import Team
from ..core.phrases import phrase
from ..core.teams.files import preset_names
from ..core.text import gist
from .database import Database

MAX_TEAMS = 100  # of one owner
FORMER_NAMES = 20
MAX_BYTES = 1_000_000  # of one team, as JSON


class Saved(NamedTuple):
    team: Team
    updated: float
    former_names: dict[str, float]  # and until when it had each


class TeamStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, owner: str) -> list[Saved]:
        return self._select("owner = ?", owner)

    def get(self, owner: str, name: str) -> Saved | None:
        return next(iter(self._select("owner = ? AND name = ?", owner, name)), None)

    def once_called(self, owner: str, name: str, at: float) -> Saved | None:
        """The team that had this name at that time, or else has it now."""
        renamed = self._select("owner = ? AND former_names != '{}'", owner)
        heirs = (each for each in renamed if each.former_names.get(name, 0) > at)
        return min(heirs, key=lambda each: each.former_names[name], default=None) or self.get(owner, name)

    def mark_used(self, owner: str, name: str) -> None:
        self._database.mark_used("teams", "owner = ? AND name = ?", owner, name)

    def save(
        self, owner: str, team: Team, replaces: str | None = None, version: float | None = None
    ) -> Saved:
        """Save a team, unless the one that it `replaces` has been saved again since `version`."""
        body, now = msgspec.json.encode(team), time.time()
        check_size(len(body))
        with self._database.transaction() as db:
            old = self.get(owner, replaces) if replaces else None
            if old and version not in (None, old.updated):
                raise InputError(phrase("teams.changed_elsewhere"))
            former = old.former_names if old else {}
            if old and old.team.name != team.name:
                former = dict([*former.items(), (old.team.name, now)][-FORMER_NAMES:])
            db.execute("DELETE FROM teams WHERE owner = ? AND name = ?", [owner, replaces])
            others = [name for (name,) in db.execute("SELECT name FROM teams WHERE owner = ?", [owner])]
            if team.name in others:
                raise FieldError("name", phrase("teams.name_taken", name=team.name))
            if len(others) >= MAX_TEAMS:
                raise InputError(phrase("teams.too_many", limit=MAX_TEAMS))
            row = {"owner": owner, "name": team.name, "body": body.decode(), "former_names": former}
            db.table("teams").insert(row | {"updated": now, "used": now})
        return Saved(team, now, former)

    def delete(self, owner: str, name: str) -> None:
        if not self._database.write("DELETE FROM teams WHERE owner = ? AND name = ?", owner, name):
            raise InputError(phrase("teams.unknown", name=gist(name, 60)))

    def _select(self, where: str, *values: str) -> list[Saved]:
        query = f"SELECT body, updated, former_names FROM teams WHERE {where} ORDER BY name COLLATE NOCASE"
        try:
            return [
                Saved(msgspec.json.decode(body, type=Team), updated, json.loads(former))
                for body, updated, former in self._database.rows(query, *values)
            ]
        except msgspec.DecodeError as error:
            raise StorageError(phrase("storage.damaged_team", error=error)) from error


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(phrase("teams.too_large", size=size, limit=MAX_BYTES))


def names_for(team: Team) -> Iterator[str]:
    """Yield the names that a new team may be saved under: its own, then its own with a number."""
    name, reserved = tidy_name(team.name), {"", *preset_names()}
    numbered = (f"{name[:55].strip()} {number}".strip() for number in count(2))
    return (each for each in chain([name], numbered) if each not in reserved)


def tidy_name(name: str) -> str:
    """Replace a name's control characters, which would not survive in markup or in an address."""
    return " ".join("".join(each if each.isprintable() else " " for each in name).split())
