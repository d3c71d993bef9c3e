"""What the user typed, made into a message or refused."""

from collections.abc import Callable

from msgspec.structs import replace

from ..credential_files import mask_file
from ..errors import InputError
from ..log.events import Said
from ..log.functions import Filter
from ..log.team import USER, Team
from ..phrases import phrase, word
from ..prose import misaddressed, spoken_to
from ..text import gist, same_or, storable

MAX_TEXT = 100_000
STOP_COMMAND = "/stop"


def user_message(text: str, team: Team) -> Said:
    """Make a message of typed text. It may be empty, since the domain may word one that is a check."""
    text = same_or(text, typed(text, "message"))
    to, *others = spoken_to(text, team.names) or [""]
    stranger = misaddressed(text, team.names)
    notes = (phrase("request.no_such_agent", name=stranger, names=", ".join(team.names)),) if stranger else ()
    return Said(USER, text, to=to or None, also_to=tuple(others), stop=text == STOP_COMMAND, notes=notes)


def filtered(said: Said, clean: Filter) -> Said:
    if not said.text:
        raise InputError(phrase("request.empty"))
    if (text := clean(said.text) or "(filtered)") == said.text:
        return said
    notes = dict.fromkeys([masked_note(phrase("request.this_message")), *said.notes])
    return replace(said, text=text, notes=tuple(notes))


def as_title(text: str, mask: Callable[[str], str] = str) -> str:
    """Mask the text and only then cut it, since a part of a credential is not recognised."""
    return gist(mask(mask_file(storable(text[:10_000]))), 80)


def masked_note(what: str) -> str:
    return phrase("request.masked", what=what)


def typed(text: str, what: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(phrase("request.too_long", what=word(what), count=len(text), limit=MAX_TEXT))
    return storable(text).replace("\r\n", "\n").strip()
