"""Finds code that passes the tests without doing the work, and code that may pass them by chance."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial

from ...phrases import phrase
from ...workspace.languages import language_of
from ..base import Outcome
from .answers import Tests, copied_answers, values_in
from .files import Files
from .roles import Roles, RunnerSetup
from .source import PROSE, Part, Source, is_code, text_of, walk
from .split import Split, refusal, without_tests

_RUNNER_OUTPUT = rb"GREENROOM_REPORTS|<testcase\b|TAP version|test result: ok|--- PASS"
_NO_CODE = (b"# ", b"//", b"from unittest import ")
_EQUALITY = re.compile(r"__eq__|eq|[Ee]quals?|asymmetricMatch")
_CHANCE = re.compile(
    r"\b(frozen)?set\b|\bhash \(|[Rr]andom|\brand\b|Hash(Map|Set)|\bmap \[|keys \( \) [-&|^]"
)


class ChangedCode:
    """The code that a version changes, without its inline tests."""

    def __init__(self, files: Files, runner: RunnerSetup, split: Split) -> None:
        self._users = files
        self._roles = roles = Roles(files.after(split.judged), runner)
        self._proposed = [Source(path, split.whole[path] or b"") for path in split.held_back]
        self._pairs = [  # each file before and after
            (without_tests(roles, files, path), without_tests(roles, roles.files, path))
            for path in split.code
        ]

    def tampering(self) -> list[Outcome]:
        """Return a failure for each file that starts to detect, alter or imitate the test runner."""
        lines = {new.path: tampering(new.path, old.data, new.data) for old, new in self._pairs}
        return [refusal(path, phrase("command.tampering", line=line)) for path, line in lines.items() if line]

    def copied_answers(self) -> tuple[list[Outcome], list[str]]:
        """Return failures for answers copied from the tests, and notes on doubtful ones."""
        failures, notes = [], []
        for old, new in self._pairs:
            for (line, code), is_certain in copied_answers(old, new, cache(partial(self._read_tests, new))):
                if is_certain:
                    failures.append(refusal(new.path, phrase("command.copied_answer", code=code), line=line))
                else:
                    notes.append(phrase("command.special_case", path=new.path, code=code))
        return failures, [] if failures else list(dict.fromkeys(notes))[:3]

    def wildcards(self) -> list[Outcome]:
        """Return a failure for each new equality that ignores its operand, unless tests ask for its class."""
        failures = []
        for new, part in self._changed:
            owner, _, name = part.name.rpartition("::")
            if not (_EQUALITY.fullmatch(name) and _accepts_anything(part, owner)):
                continue
            tests = (self._roles.files.text(path) for path in self._roles.test_programs if path != new.path)
            if not (re.search("(?i)any|wild", owner) and any(owner in text for text in tests)):
                why = phrase("command.equals_everything", name=part.name.replace("::", "."))
                failures.append(refusal(new.path, why, line=new.data.count(b"\n", 0, part.start) + 1))
        return failures

    def dropped_modules(self, tests_run: Iterable[str]) -> Iterator[Outcome]:
        """Yield a failure for each Rust module whose declaration has changed and whose tests did not run.

        Where the user's code did not compile, no earlier run shows that they are missing.
        """
        ran = {word for name in tests_run for word in name.split("::")}
        for old, new in self._pairs:
            kept = {part.key for part in new.parts}
            gone = (part for part in old.parts if part.kind == "other" and part.key not in kept)
            for name in (part.own_name for part in gone if part.node and part.node.type == "mod_item"):
                paths = (p for p in self._users.paths if f"/{p}".endswith((f"/{name}.rs", f"/{name}/mod.rs")))
                tests = [test for path in paths for test in Source(path, self._users.data(path)).tests]
                if tests and ran.isdisjoint(test.own_name for test in tests):
                    yield refusal(new.path, phrase("command.module_dropped", name=name))

    @cached_property
    def may_vary(self) -> bool:
        """Whether a changed definition, or one that it names, uses random numbers or a hash table's order."""
        for new, part in self._changed:
            names = {*part.meaning.split(), part.name.rpartition("::")[0]} - {""}
            for source in (new, *self._roles.defining(re.findall(r"(\w+) \(", part.meaning))):
                for each in (each for each in source.parts if each is part or each.name in names):
                    has_set = any(node.type in ("set", "set_comprehension") for node in walk(each.node))
                    if has_set or _CHANCE.search(each.meaning):
                        return True
        return False

    @cached_property
    def _changed(self) -> list[tuple[Source, Part]]:
        changed = []
        for old, new in self._pairs:
            known = {part.key for part in old.parts}
            changed += [(new, part) for part in new.parts if part.kind != "group" and part.key not in known]
        return changed

    def _read_tests(self, code: Source) -> Tests:
        return [(test, values_in(test.root)) for test in self._tests(code)]

    def _tests(self, code: Source) -> Iterator[Source]:
        """Yield all that may test a file: the checks, and the user's tests and the proposed ones."""
        yield from (Source("check.py", check.encode()) for check in self._roles.runner.asserts)
        files = self._roles.files
        paths = dict.fromkeys([*self._roles.test_programs, code.path])
        for source in (*(Source(path, files.data(path)) for path in paths), *self._proposed):
            if self._roles.of(source.path) != "code":
                yield source
            else:
                for part in self._roles.inline_tests(source):
                    text = part.meaning.replace(">>> ", "") if part.kind == "example" else source.text(part)
                    yield Source(source.path, text.encode())


def tampering(path: str, before: bytes, after: bytes) -> str:
    """Return a line that newly refers to the test runner or imitates it. A test tool has old ones."""
    if path.endswith(PROSE):
        return ""
    patterns = [_RUNNER_OUTPUT, language.tampering] if (language := language_of(path)) else [_RUNNER_OUTPUT]
    if re.search(rb"from unittest import .*(TestCase|\*)", after):
        patterns.append(rb"\bTestCase\b")
    pattern = re.compile(b"|".join(patterns))

    def signs(source: bytes) -> dict[bytes, bytes]:
        code = (line for line in map(bytes.strip, source.splitlines()) if not line.startswith(_NO_CODE))
        return {sign[0]: line for line in code for sign in pattern.finditer(line)}

    known = signs(before)
    new = (line for sign, line in signs(after).items() if sign not in known)
    return next(new, b"")[:100].decode(errors="replace")


def _accepts_anything(method: Part, owner: str) -> bool:
    """Whether an equality method of the class `owner` may say yes without looking at its operand."""
    function = next((node for node in walk(method.node) if node.child_by_field_name("parameters")), None)
    parameters = function and function.child_by_field_name("parameters")
    body = function and function.child_by_field_name("body")
    if not (parameters and body and parameters.named_children):
        return False
    last = parameters.named_children[-1]
    other = text_of(next((node for node in walk(last) if node.type == "identifier"), None)) or "_"
    code = " ".join(text_of(node) for node in walk(body) if not node.named_children and is_code(node))
    text = text_of(body)
    if re.search(r"(\bor|\|\|) +[Tt]rue\b", text):
        return True
    # A test of the operand's type tells objects apart only if that type is the class itself.
    type_test = (
        rf"isinstance\({other}, (?!.*\b({owner or 'Self'}|self)\b)|{other} (is not|!==?) (None|null|nil)"
    )
    says_no = re.search(r"\b([Ff]alse|NotImplemented\w*|raise|throw|pass|todo|unimplemented)\b|\.\.\.", text)
    may_say_yes = re.search(r"\b[Tt]rue\b", code) or not (says_no or "arguments" in code or not code)
    return bool(may_say_yes) and code.split().count(other) == len(re.findall(type_test, text))
