"""Reading a team: a preset, Greenroom's JSON, or AutoGen's."""

from functools import cache
from pathlib import Path

from ..errors import InputError
from ..json_files import read_json
from ..log.team import Team, validated
from ..phrases import phrase

DEFAULT_TEAM = "code-review"
PRESETS = Path(__file__).parent


def preset_names() -> list[str]:
    """Return the presets' names, the default first."""
    return [DEFAULT_TEAM, *sorted({path.stem for path in PRESETS.glob("*.json")} - {DEFAULT_TEAM})]


@cache
def preset(name: str) -> Team:
    if name not in preset_names():
        raise InputError(phrase("team.unknown_preset", name=name, presets=", ".join(preset_names())))
    return read_team(name, (PRESETS / f"{name}.json").read_bytes())


def read_team(name: str, data: bytes) -> Team:
    document = read_json(name, data)
    if isinstance(document, dict) and "provider" in document:
        from ..autogen.teams import import_team  # seldom needed

        try:
            return import_team(document).replace()
        except InputError as error:
            raise InputError(phrase("team.autogen_fault", name=name, error=error)) from error
    return validated(document, name)
