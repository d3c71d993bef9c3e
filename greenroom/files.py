"""Files that the user names: teams and attachments."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from .core.credential_files import is_credential_file
from .core.errors import InputError
from .core.log.team import Team
from .core.teams.files import preset, preset_names, read_team
from .core.workspace.files import File, read_attachment
from .core.workspace.project.preferences import preferences
from .core.workspace.python.program import defined_functions

MAX_BYTES = 64 * 2**20


def load_team(name: str | Path) -> Team:
    """Load a preset by its name, or a team file."""
    path = Path(name)
    if name in preset_names() or not (path.suffix or path.exists()):
        return preset(str(name))
    return read_team(path.name, read_bytes(path))


def chosen_team(team: Team | str | Path | None, project: str | Path | None = None) -> Team | None:
    """Return the team that is given or named, or else the one that the project's settings name, if any."""
    if team:
        return team if isinstance(team, Team) else load_team(team)
    return _project_team(project) if project else None


def _project_team(project: str | Path) -> Team | None:
    root = Path(project).expanduser().resolve()
    name = preferences(lambda file: read_bytes(root / file) if (root / file).is_file() else b"").team
    if not name or name in preset_names() or not Path(name).suffix:
        return preset(name) if name else None
    if not (root / name).resolve().is_relative_to(root):
        raise InputError(f"The project's team file {name} lies outside the project.")
    team = load_team(root / name)
    if team.models != {None}:
        raise InputError(f"The project's team file {name} chooses a model. To allow that, give it as --team.")
    return team


def attachments(paths: Sequence[str | Path]) -> list[File]:
    return [_piped() if path == "-" else _attachment(Path(path)) for path in paths]


def _attachment(path: Path) -> File:
    """Read a file. It keeps its folders if its path is relative and below the current folder."""
    file = read_attachment(path.name, read_bytes(path))
    is_below = not path.is_absolute() and ".." not in path.parts
    if is_below:
        return replace(file, name=path.with_name(file.name).as_posix())
    if is_credential_file(path.as_posix()) and not is_credential_file(file.name):  # such as ~/.kube/config
        return replace(file, name=f"{path.parent.name}/{file.name}")
    return file


def _piped() -> File:
    if not (data := sys.stdin.buffer.read(MAX_BYTES)).strip():
        raise InputError("Standard input is empty. If it is from git diff, nothing has changed.")
    is_diff = re.search(rb"(?m)^(diff --git |--- .*\n\+\+\+ )", data)
    file = read_attachment("change.diff" if is_diff else "input.txt", data)
    return read_attachment("input.py", data) if not is_diff and defined_functions(file.text) else file


def read_bytes(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**20} MB.")
    return data


def existing_folders(names: Sequence[str | Path]) -> tuple[Path, ...]:
    if missing := [name for name in names if not Path(name).expanduser().is_dir()]:
        raise InputError(f"The folder {missing[0]} does not exist.")
    return tuple(dict.fromkeys(Path(name).expanduser().resolve() for name in names))
