"""What the user typed and attached, made into a message or refused."""

import re
from collections.abc import Sequence

from ..checks.base import Check, File
from ..checks.files import file_checks
from ..checks.parse import find_checks, parse_checks
from ..errors import InputError
from .events import Said
from .team import USER, Team
from .terminations import StopMessage
from .wording import CODE, storable

MAX_TEXT = 100_000
MAX_CHECKS = 500
MAX_FILES = 20
STOP_COMMAND = "/stop"


def user_message(text: str, checks: str | Sequence[Check], files: Sequence[File], team: Team) -> Said:
    """Checks given as text join those in the message. Parsed ones are taken as the whole list."""
    text = _clean(text, "message")
    if not text:
        raise InputError("The task is empty. Say what the team should write.")
    if text == STOP_COMMAND and StopMessage() not in team.termination.conditions():
        raise InputError(f"This team has no StopMessage termination, so {STOP_COMMAND} would not end it.")
    if len(files) > MAX_FILES:
        raise InputError(f"{len(files)} files are attached; the limit is {MAX_FILES}.")
    if isinstance(checks, str):
        apart = parse_checks(_clean(checks, "list of checks"))
        checks = (*(check for check in find_checks(text) if check not in apart), *apart, *file_checks(files))
    if len(checks) > MAX_CHECKS:
        raise InputError(f"There are {len(checks)} checks; the limit is {MAX_CHECKS}.")
    if all(check.kind == "setup" for check in checks):
        checks = ()
    return Said(USER, text, checks=tuple(checks), to=_addressee(text, team), stop=text == STOP_COMMAND)


def _clean(text: str, what: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"The {what} has {len(text):,} characters; the limit is {MAX_TEXT:,}.")
    return storable(text).replace("\r\n", "\n").strip()


def _addressee(text: str, team: Team) -> str | None:
    names = {name.casefold(): name for name in team.names}
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    found = re.search(rf"(?<![a-z0-9])@({choices})(?![a-z0-9_])", CODE.sub(" ", text).casefold())
    return names[found[1]] if found else None
