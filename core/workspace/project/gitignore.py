"""The rules of .gitignore and .gitattributes files, for folders that git cannot be asked about.

They are matched name by name with `fnmatch`, which never backtracks: anyone may upload a .gitignore.
"""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

_FILTER = re.compile(rb"^[ \t]*([^\s#]\S*)[ \t](?:.*[ \t])?[-!]?filter\b=?(\S*)", re.MULTILINE)
_ENCRYPTS = re.compile(rb"crypt|sops|vault|strongbox|secret|gpg|^age")


class Rule(Struct, frozen=True):
    depth: int  # of the folder that holds the .gitignore
    steps: tuple[re.Pattern[str] | None, ...]  # None stands for any number of folders
    anchored: bool
    folders_only: bool
    negated: bool

    def matches(self, parts: Sequence[str]) -> bool:
        parts = parts[self.depth :] if self.anchored else parts[-1:]
        reached = {0}
        for step in self.steps:
            if step is None:
                reached = set(range(min(reached), len(parts) + 1))
            elif not (reached := {at + 1 for at in reached if at < len(parts) and step.match(parts[at])}):
                return False
        return len(parts) in reached


def rules_in(data: bytes, depth: int) -> list[Rule]:
    lines = re.split(r"\r?\n", data.decode("utf-8-sig", "surrogateescape"))
    return [_rule(line, depth) for line in lines if line.strip() and not line.startswith("#")]


def ignores(rules: Sequence[Rule], path: str, is_folder: bool) -> bool:
    """The last rule that matches decides. The folders above `path` are taken not to be ignored."""
    parts = path.split("/")
    matching = (
        rule for rule in reversed(rules) if (is_folder or not rule.folders_only) and rule.matches(parts)
    )
    return next((not rule.negated for rule in matching), False)


def encrypted_in_git(root: Path, paths: Iterable[str]) -> list[str]:
    """Return the paths that .gitattributes gives an encrypting filter. An upload has no git to ask."""

    @cache
    def rules(folder: Path) -> list[Rule]:
        is_top = folder == folder.parent or (folder / ".git").exists()
        found = [] if is_top else rules(folder.parent)
        for file in filter(Path.is_file, (folder / ".gitattributes", folder / ".git/info/attributes")):
            for pattern, name in _FILTER.findall(file.read_bytes()):
                if (encrypts := _ENCRYPTS.search(name)) or found:  # another filter takes a file out again
                    found = found + rules_in(pattern if encrypts else b"!" + pattern, len(folder.parts) - 1)
        return found

    inside = cache(lambda folder: rules(root / folder))
    return [path for path in paths if ignores(inside(path.rpartition("/")[0]), f"{root}/{path}"[1:], False)]


def _rule(line: str, depth: int) -> Rule:
    pattern = line.removeprefix("!").rstrip(" ")
    if pattern.endswith("\\") and line.endswith(" "):
        pattern += " "
    body = pattern.removesuffix("/")
    names = body.removeprefix("/").split("/")
    if names[-1] == "**":
        names.append("*")  # what is inside the folder, and not the folder
    steps = tuple(None if name == "**" else _glob(name) for name in names)
    return Rule(depth, steps, "/" in body, pattern.endswith("/"), line.startswith("!"))


def _glob(name: str) -> re.Pattern[str]:
    unescaped = re.sub(r"\\(.)", lambda m: f"[{m[1]}]" if m[1] in "*?[" else m[1], name.replace("[^", "[!"))
    return re.compile(fnmatch.translate(unescaped))
