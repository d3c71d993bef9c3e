"""What strangers have used of their limits: each, each address, and all together."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from threading import RLock

from ...core.engine.store import LOCAL
from ...core.errors import InputError
from ...core.phrases import phrase
from ...storage.database import Database
from .terms import Limits
from .visitor import Visitor

HOUR = 3600
USED_BYTES = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""

# What each limit counts, and what to do about it.
COUNTED = {
    "open_runs": (phrase("limit.open_runs"), phrase("limit.wait_for_one")),
    "hourly_runs": (phrase("limit.hourly_runs"), phrase("limit.try_later")),
    "hourly_chats": (phrase("limit.hourly_chats"), phrase("limit.try_later")),
    "hourly_megabytes": (phrase("limit.hourly_megabytes"), phrase("limit.try_later")),
    "chats": (phrase("limit.stored_chats"), phrase("limit.deleting_chat_makes_room")),
    "benchmarks": (phrase("limit.benchmarks"), phrase("limit.wait_for_one")),
    "streams": ("open streams", phrase("limit.wait_for_one")),
}

Share = tuple[str, str]  # whose kind of limit it is, and who that is
VISITOR, ADDRESS = phrase("limit.each_visitor"), phrase("limit.each_network_address")
ALL = phrase("limit.all_visitors_together")

_caller: ContextVar[Visitor] = ContextVar("caller")  # it goes along to the runs that a call starts


class Quotas:
    """Each check raises InputError, and passes a local visitor."""

    def __init__(
        self, limits: Limits, database: Database, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.limits = limits
        self._database, self._clock = database, clock
        self._lock = RLock()
        self._used: dict[str, Counter[Share]] = {name: Counter() for name in COUNTED}
        self._spent: deque[tuple[float, str, list[Share], int]] = deque()

    def receive(self, visitor: Visitor, size: int) -> None:
        """Note who is calling, and count the bytes. A look or a Stop is too small to count or to refuse."""
        _caller.set(visitor)
        if size > 256:
            self.spend(visitor, "hourly_megabytes", size, unit=2**20)

    def visitor(self, owner: str) -> Visitor:
        """Return the visitor behind an owner, who may be local in one call and not in the next."""
        caller = _caller.get(None)
        return caller if caller and caller.owner == owner else Visitor(owner, local=owner == LOCAL)

    def check_hourly(self, visitor: Visitor, name: str, amount: int = 1, unit: int = 1) -> None:
        with self._lock:
            self._forget_before(self._clock() - HOUR)
            self._check(visitor, name, self._used[name], amount, unit)

    def spend(self, visitor: Visitor, name: str, amount: int = 1, unit: int = 1) -> None:
        """Count against an hourly limit. All such things get stored, so the database must have room."""
        if visitor.local:
            return
        self._check_database()
        with self._lock:
            self.check_hourly(visitor, name, amount, unit)
            shares = _shares(visitor)
            self._used[name].update(dict.fromkeys(shares, amount))
            self._spent.append((self._clock(), name, shares, amount))

    def check_open(self, visitor: Visitor, name: str, holders: Iterable[Visitor]) -> None:
        """Check a limit on what is open at once. `holders` has a visitor for each thing that is open."""
        self._check(visitor, name, Counter(share for holder in holders for share in _shares(holder)))

    def check_stored(self, visitor: Visitor, own: int, total: int, more: int = 1) -> None:
        """Check the limit on stored chats. No address is stored, so none has a count of them."""
        self._check(visitor, "chats", Counter({(VISITOR, visitor.owner): own, (ALL, ""): total}), more)

    def _check(
        self, visitor: Visitor, name: str, used: Counter[Share], amount: int = 1, unit: int = 1
    ) -> None:
        each = getattr(self.limits, name)
        total = getattr(self.limits, f"total_{name}")
        allowed = {VISITOR: each, ADDRESS: each * self.limits.visitors_per_address, ALL: total}
        for share in _shares(visitor):
            whose, _ = share
            if used[share] + amount > allowed[whose] * unit:
                what, advice = COUNTED[name]
                raise InputError(
                    phrase("limit.reached", whose=whose, limit=allowed[whose], what=what, advice=advice)
                )

    def _check_database(self) -> None:
        limit = self.limits.database_megabytes
        [(used,)] = self._database.rows(USED_BYTES)
        if used > limit << 20:
            raise InputError(phrase("limit.database_full", limit=limit))

    def _forget_before(self, moment: float) -> None:
        while self._spent and self._spent[0][0] <= moment:
            _, name, shares, amount = self._spent.popleft()
            used = self._used[name]
            for share in shares:
                used[share] -= amount
                if not used[share]:
                    del used[share]


def _shares(visitor: Visitor) -> list[Share]:
    if visitor.local:
        return []
    by_address = [(ADDRESS, visitor.address)] if visitor.address else []
    return [(VISITOR, visitor.owner), *by_address, (ALL, "")]
