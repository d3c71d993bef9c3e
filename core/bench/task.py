"""One task of a benchmark."""

from msgspec import Struct

from ..checks.base import Check
from ..checks.parse import find_checks, parse_checks
from ..errors import InputError


class Task(Struct, frozen=True):
    id: str
    prompt: str  # the user's whole message
    checks: tuple[Check, ...]  # all that the team may see; there may be none
    hidden: tuple[Check, ...]  # all that the result is scored on, setup included


def written_task(id: str, prompt: str, checks: str, hidden: str) -> Task:
    """A task as a person writes it. Checks in its text are visible too, and every check is scored."""
    if not prompt.strip():
        raise InputError("The task is empty.")
    boxed = parse_checks(checks)
    visible = (*(check for check in find_checks(prompt) if check not in boxed), *boxed)
    scored = (*visible, *parse_checks(hidden))
    if all(check.kind == "setup" for check in scored):
        raise InputError("The task has no check to be scored on. Add one such as: assert f(1) == 2")
    return Task(id, prompt.strip(), visible, scored)
