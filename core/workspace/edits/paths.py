"""The file that a reply names, and the language that a fence's tag names."""

import mimetypes
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ...phrases import joined, phrase
from ..fences import PYTHON_TAG
from ..languages import is_python
from ..languages.lexers import lexers_for, patterns_for
from .outcome import EditError

PLAIN_TAGS = {"", "text", "txt", "plain", "plaintext"}
SHELL_TAGS = {"bash", "sh", "shell", "zsh", "console", "powershell", "bat", "cmd"}
COMMENT_MARK = r"(?:\#|//|--|/\*|<!--|;)"
PATHS_NAMED = 5  # in a refusal

_HEADING = re.compile(
    r"""(?:[\s#>*=_-]*\s | \#+ | \d+[.)]\s | [^\x00-\x7f\w]+)*+  # Markdown's marks, a number, an emoji
    [*]* (?P<label>(?:\w+\ )?(?:file(?:\ ?name)?|path|文件名?)[*]*\ *[:：][*\s]*)?
    (?P<quote>[*`"]*) (?P<path>[^*`"]+?) [*`":：]*
    (?:\s+\([^()]*\) | （.*） | \s+[-–—]\s.* | \s+[=#-]+)? [\s*:：]*""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"`([^`]+)`|([\w@+~./\\\[\]-]*\w)", re.ASCII)


def heading_in(line: str, known: Collection[str]) -> str | None:
    """Return the path of a line that says nothing else, such as `**docs/Release notes.md** (updated)`."""
    if (line := line.strip()) in known:
        return line
    if len(line) > 300 or not (found := _HEADING.fullmatch(line)):
        return None
    path = found["path"].strip().replace("\\_", "_")
    is_marked = found["label"] or found["quote"].endswith("`") or "/" in path.split(" ")[0]
    is_one_name = " " not in path and not re.search("[：，]", path)
    is_plain_path = is_one_name and (found["label"] or re.fullmatch(r"[a-z0-9_.-]+(/[\w.-]+)+", path))
    is_file = (is_marked or is_one_name) and is_file_name(path)
    return path if path in known or is_plain_path or is_file else None


def comment_heading(line: str, known: Collection[str]) -> str | None:
    """Return the path of a comment such as `// src/cart.js`."""
    found = re.fullmatch(rf"\s*{COMMENT_MARK}(?![!/])(.*?)(?:\*/|-->)?\s*", line)
    return heading_in(found[1], known) if found and "://" not in line else None


def info_heading(info: str, known: Collection[str]) -> str | None:
    """Return the path after an opening fence, as in `python:cart.py` or `js title="cart.js"`."""
    words = (quoted or bare for quoted, bare in re.findall(r"""["']([^"']+)["']|([^\s:={}"']+)""", info))
    return next((word for word in words if word in known or ("." in word[1:] and is_file_name(word))), None)


def mentioned_in(sentence: str, known: Collection[str]) -> dict[str, bool]:
    """Return the file names in a sentence, each with whether it is sure: it exists, or is in backticks."""
    words = {quoted or bare: bool(quoted) for quoted, bare in _WORD.findall(sentence[-500:])}
    names = (word for word in words if word in known or ("." in word and is_file_name(word)))
    return {name: words[name] or name in known for name in names}


def checked(name: str, known: Collection[str]) -> str:
    """Return the path in its plain form. Raises EditError unless a file of the project can have it."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    outside = re.match(r"[/\\~]|\w:", name) or ".." in parts or ".git" in map(str.lower, parts)
    if outside or not parts or not name.isprintable() or any(len(part.encode()) > 255 for part in parts):
        raise EditError(phrase("edit.bad_path", name=name))
    path = "/".join(parts)
    clashes = (each.startswith(f"{path}/") or path.startswith(f"{each}/") for each in known)
    if path not in known and any(clashes):
        raise EditError(phrase("edit.file_and_folder", path=path))
    return path


def longer_paths(path: str, known: Collection[str]) -> list[str]:
    """Return the first few files whose paths end in this one."""
    return sorted(each for each in known if each.endswith(f"/{path}"))[:PATHS_NAMED]


def no_such_file(path: str, known: Collection[str]) -> EditError:
    if longer := longer_paths(path, known):
        return EditError(phrase("edit.path_unclear", name=path, paths=joined("join.names", longer)))
    return EditError(phrase("edit.no_such_file", path=path))


def is_file_name(path: str) -> bool:
    """Tell `cart.js`, `.gitignore` and `Makefile` from `Cart.total`."""
    name = PurePosixPath(path)
    if re.fullmatch(r"\.\w[\w.-]*", name.name) or name.suffix in mimetypes.types_map:
        return True
    return bool(re.fullmatch(r"\S+/.*\.\w+", path) or lexers_for(name.name))


def fits(tag: str, path: str) -> bool:
    """Whether code under this tag can belong to that file."""
    if is_python(path):
        return tag in PLAIN_TAGS or bool(PYTHON_TAG.fullmatch(tag))
    patterns = (f"*.{tag}", *patterns_for(tag))
    return tag in PLAIN_TAGS or any(fnmatchcase(PurePosixPath(path).name, each) for each in patterns)
