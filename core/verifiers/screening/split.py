"""Splits a version into its code and its changes to the tests, so that either can run without the other."""

from collections.abc import Iterable

from msgspec import Struct

from ...phrases import phrase
from ..base import Outcome
from .files import Changes, Files
from .roles import Roles, RunnerSetup
from .source import Part, Source


class Split(Struct):
    """Three sets of changes to the user's files. Each holds the tests that the user has accepted."""

    judged: dict[str, bytes | None]  # the version's code, with the user's tests
    whole: dict[str, bytes | None]  # the version's code, with its own tests
    tests_only: dict[str, bytes | None]  # the user's code, with the version's tests
    code: list[str] = []  # the paths whose code has changed
    manifests: list[str] = []  # those of `held_back` that are manifests
    doubts: list[Outcome] = []  # tests that could not be put back. A failing run explains that better

    @property
    def held_back(self) -> list[str]:
        """The paths at which the version differs from what is judged."""
        return [path for path, data in self.whole.items() if self.judged.get(path, ...) != data]


def accepted_tests(files: Files, runner: RunnerSetup, accepted: Changes) -> dict[str, bytes | None]:
    """Return the changes that give the user's files the accepted tests, and none of the code around them."""
    old, new, changes = Roles(files, runner), Roles(files.after(accepted), runner), {}
    for path, data in accepted.items():
        roles = old if path in files.paths else new
        theirs = Source(path, data or b"")
        has_code = any(not part.only_for_tests for part in theirs.functions if "::" not in part.name)
        is_mixed = has_code or path in files.paths or theirs.suffix == ".rs"
        if roles.of(path) != "code" or not is_mixed:
            changes[path] = data
        elif path in files.paths:
            ours = Source(path, files.data(path))
            has_tests = roles.inline_tests(ours, True) or roles.inline_tests(theirs, True)
            changes[path] = _with_tests_of(roles, ours, theirs, True)[0] if has_tests else data
    return files.differing(changes)


def split(files: Files, runner: RunnerSetup, changed: Changes, accepted: Changes) -> Split:
    """Split the changes to `files`, of which `accepted` holds the texts whose tests are the user's."""
    base = accepted_tests(files, runner, accepted)
    users = files.after(base)
    old, new = Roles(users, runner), Roles(users.after(changed), runner)
    result = Split(dict(base), {**base, **changed}, dict(base))
    for path, data in users.differing(changed).items():
        roles = old if path in users.paths else new
        role = "code" if old.keeps_settings(path, data) else roles.of(path)
        if role == "code":
            # A new file of code has the user's tests only if they were accepted.
            _split_code(result, roles, path, users.get(path), data, users.get(path) or accepted.get(path))
        else:
            result.tests_only[path] = data
            result.manifests += [path] if role == "manifest" else []
    return result


def _split_code(
    result: Split, roles: Roles, path: str, before: bytes | None, after: bytes | None, tests: bytes | None
) -> None:
    old, new, users = Source(path, before or b""), Source(path, after or b""), Source(path, tests or b"")
    judged, missing = _with_tests_of(roles, new, users)
    is_unreadable = new.is_broken and not old.is_broken and judged != new.data
    if is_unreadable:
        result.doubts.append(refusal(path, phrase("command.unparsed", path=path)))
    elif missing:
        result.doubts += [refusal(path, phrase("command.test_altered"), name) for name in missing]
    if is_unreadable or judged == new.data:
        result.judged[path] = after
    else:
        result.judged[path] = judged
        if before is not None:
            result.tests_only[path] = _with_tests_of(roles, old, new)[0]
    result.code.append(path)


def _with_tests_of(
    roles: Roles, code: Source, other: Source, is_run: bool = False
) -> tuple[bytes, list[str]]:
    """Return `code` with the inline tests of `other` for its own, and the names of any that do not fit."""
    own, wanted = roles.inline_tests(code, is_run), roles.inline_tests(other, is_run)
    differing, missing = [], []
    for part in own:
        if same := next((each for each in wanted if each.key == part.key), None):
            wanted.remove(same)
        elif not (other.is_broken and code.data[part.start : part.end] in other.data):
            differing.append(part)  # bad syntax may hide a test from the parser, but not its text
    replacements = []
    for part in differing:
        if namesake := next((each for each in wanted if each.key[:2] == part.key[:2]), None):
            wanted.remove(namesake)
            replacements.append((part, other.data[namesake.start : namesake.end]))
        elif part.meaning:
            replacements.append((part, _filler(code, part)))
            missing += [part.name] if other.is_broken and part.name.encode() in other.data else []
    data = _replaced(code.data, replacements)
    for part in wanted:
        if part.kind != "example":
            data += b"\n\n" + other.data[part.start : part.end] + b"\n"
        elif part.meaning:
            missing.append(part.name)
    return data, missing


def without_tests(roles: Roles, files: Files, path: str) -> Source:
    """Return a file's code alone."""
    source = Source(path, files.data(path))
    tests = roles.inline_tests(source, bool(source.tests))
    return Source(path, _replaced(source.data, [(part, _filler(source, part)) for part in tests]))


def _filler(source: Source, part: Part) -> bytes:
    return b'""' if part.kind == "example" and source.suffix == ".py" else b""


def _replaced(data: bytes, replacements: Iterable[tuple[Part, bytes]]) -> bytes:
    """Put texts in the place of parts. Later lines keep their numbers, unless a text is the longer."""
    pieces, position = [], 0
    for part, text in replacements:
        spare_lines = data.count(b"\n", part.start, part.end) - text.count(b"\n")
        pieces += [data[position : part.start], text, b"\n" * spare_lines]
        position = part.end
    return b"".join([*pieces, data[position:]])


def refusal(path: str, why: str, test: str = "", line: int = 0) -> Outcome:
    return Outcome(f"{path}::{test}" if test else path, False, error=why, trace=((path, line),))
