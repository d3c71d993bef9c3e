"""What a project may say of how it is worked on. Anyone may have written it, so it names no server or key."""

import tomllib
from collections.abc import Callable

import msgspec
from msgspec import Struct

from ...errors import InputError
from ...phrases import phrase
from ...shape_errors import in_plain_words

OWN_FILE, SHARED_FILE = "greenroom.toml", "pyproject.toml"


class Preferences(Struct, frozen=True):
    team: str = ""  # a preset, or a team file in the project
    test: str = ""


def preferences(read: Callable[[str], bytes]) -> Preferences:
    """Read the project's preferences. `read` gives the bytes of a file at its root, or none at all."""
    name = OWN_FILE if read(OWN_FILE) else SHARED_FILE
    if b"greenroom" not in (data := read(name)).replace(b"\0", b"") and name == SHARED_FILE:
        return Preferences()
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeError as error:
        raise InputError(phrase("import.not_unicode", name=name)) from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(phrase("project.bad_preferences", file=name, error=error)) from error
    match document:
        case {"tool": {"greenroom": table}}:
            pass
        case _:
            table = document if name == OWN_FILE else {}
    if isinstance(table, dict) and (others := table.keys() - Preferences.__struct_fields__):
        raise InputError(phrase("project.not_its_choice", file=name, key=min(others)))
    try:
        return msgspec.convert(table, Preferences)
    except msgspec.ValidationError as error:
        raise InputError(phrase("project.bad_preferences", file=name, error=in_plain_words(error))) from error
