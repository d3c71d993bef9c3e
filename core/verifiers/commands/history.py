"""The parts of a repository that a copy needs for git to work in it."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...workspace.languages.environment import ask, settings_text, without_login

# The rest of the configuration, the logs and the hooks may hold a token.
_OF_THE_REPOSITORY = ("objects", "refs", "reftable", "packed-refs", "shallow", "info")
_SHARED_SETTING = re.compile(
    r"(core)\.()(repositoryformatversion|filemode|autocrlf|ignorecase|symlinks)=(.*)"
    r"|(extensions)\.()(objectformat|refstorage)=(.*)"
    r"|(remote|branch)\.(.+?)\.(url|fetch|remote|merge)=(.*)"
)


def git_parts(dot_git: Path) -> Iterator[tuple[str, Path | bytes]]:
    """Yield the entries of a new .git folder. In a worktree or a submodule, `dot_git` names the real one."""
    own = dot_git
    if dot_git.is_file():
        own = dot_git.parent / settings_text(dot_git).removeprefix("gitdir:").strip()
    common = own / settings_text(own / "commondir").strip()
    if not ((own / "HEAD").is_file() and (common / "objects").is_dir()):
        return
    parts = [own / "HEAD", own / "index", *own.glob("sharedindex.*")]
    parts += [common / name for name in _OF_THE_REPOSITORY]
    yield from ((part.name, part.parent.resolve() / part.name) for part in parts if part.exists())
    settings = ask(Path("/"), "git", "config", "--file", str(common / "config"), "--list")
    yield "config", os.fsencode("".join(map(_shared, settings)))


def _shared(line: str) -> str:
    """Turn a line of `git config --list` into the lines of a configuration file, if it is safe to share."""
    if not (setting := _SHARED_SETTING.fullmatch(line)):
        return ""
    section, subsection, key, value = (group for group in setting.groups() if group is not None)
    heading = f"{section} {_quoted(without_login(subsection))}" if subsection else section
    return f"[{heading}]\n\t{key} = {_quoted(without_login(value))}\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
