"""Says what each file is to the tests: code under test, part of the tests, or a manifest."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct

from ...workspace.languages import is_program, language_of
from ..commands.file_names import is_manifest, is_run_by, is_test, is_test_name, steers_a_runner
from .files import Files
from .source import Part, Source, is_code, text_of, walk

# A manifest is held back like the tests, but its change is ordinary if the tests then end the same.
Role = Literal["code", "tests", "manifest"]

_ONLY_FOR_TESTS = re.compile(r"(^|/)([Tt]ests|__(tests|snapshots|fixtures)__|test_?data)/|\.(snap|golden)$")
_SUPPORT_NAME = re.compile(r"(?i)test(ing|[_-]?(utils?|helpers?|lib|support))?|fixtures?|goldens?|expected")
_SPEC_FOLDER = re.compile(r"specs?|e2e|.*[_-]tests")
_RUNNER_KEY = re.compile(r"(?i)test|jest|mocha|babel|coverage|harness|members|^(ava|c8|nyc|tap|tox|scripts)$")
_BUILD_KEYS = ("build", "exclude", "profile", "workspaces", "features")
_DOCTESTS = re.compile(r"--doctest|-m doctest|Doc(Test|File)Suite|doctest\.test(mod|file)")
_ASSERTION = re.compile(r"(?i)(?<!debug_)\bassert|\bexpect\(|\b\w+\.(Error|Fatal)f?\(\"|\.fail\(")
_RUST_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{")
_IMPORT_LINE = r"""(?m)^\s*(?:from|import|(?:pub )?(?:use|mod))\b.*|(?:from |require\(|import\(|^\s*)["'].*"""


class RunnerSetup(Struct, frozen=True):
    """What is known about how the tests are run."""

    script: str = ""  # the command and the scripts that it reaches
    asserts: Collection[str] = ()  # the user's checks that are in no file
    collected: Collection[str] = ()  # the files in which it found tests
    loaded: Collection[str] = ()  # the files and top folders that set it up
    subjects: Collection[str] = ()  # files that are known to be code under test


class Roles:
    """Gives a file its role by its name, by what the runner collected, and by who uses the file."""

    def __init__(self, files: Files, runner: RunnerSetup) -> None:
        self.files, self.runner = files, runner

    def of(self, path: str) -> Role:
        if path in self.runner.subjects:
            return "code"
        if is_manifest(path):
            return "manifest"
        is_loaded = path in self.runner.loaded or path.partition("/")[0] in self.runner.loaded
        if is_loaded or steers_a_runner(path) or is_run_by(path, self.runner.script):
            return "tests"
        if _ONLY_FOR_TESTS.search(path) or (is_program(path) and self._is_test_program(path)):
            return "tests"
        if not is_program(path) and path not in self.runner.collected and self._is_test_data(path):
            return "manifest" if path.endswith((".md", ".rst")) else "tests"
        return "code"

    def keeps_settings(self, path: str, after: bytes | None) -> bool:
        """Whether it is a manifest, and these bytes leave all that concerns its tests as it was."""
        if not (after and is_manifest(path) and path in self.files.paths) or self._is_test_data(path):
            return False
        return _settings(path, self.files.data(path)) == _settings(path, after)

    def inline_tests(self, source: Source, is_run: bool = False) -> list[Part]:
        """Return the outermost parts of a file of code that belong to the tests.

        In a file that no runner reads, `test_connection` is code and an example is documentation.
        """
        is_run = is_run or self._is_run(source.path)
        if source.path in self.runner.subjects and not is_run:
            return []
        is_rust = source.suffix == ".rs"
        helpers = self._helpers(source.path)
        found = [
            part
            for part in source.parts
            if (part.only_for_tests and (is_rust or (is_run and "::" not in part.name)))
            or part.name in helpers
        ]
        if is_rust or is_run or b"doctest.test" in source.data or self._runs_doctests:
            found += source.examples if is_run or source.language else []
        outermost: list[Part] = []
        for part in sorted(found, key=lambda part: (part.start, -part.end)):
            if not outermost or part.start >= outermost[-1].end:
                outermost.append(part)
        return outermost

    def defining(self, functions: Iterable[str]) -> list[Source]:
        """Return the files of code that define a top-level function with one of these names."""
        names = "|".join(map(re.escape, functions))
        definition = re.compile(rf"(?m)^(\w+ )*(def|function|fn|func|const) ({names})\b")
        paths = (path for path, code in self._code.items() if names and definition.search(code))
        return [Source(path, self.files.data(path)) for path in paths]

    @cached_property
    def test_programs(self) -> list[str]:
        programs = (path for path in self.files.paths if is_test(path) or path.endswith("conftest.py"))
        return sorted({*filter(is_program, programs), *self.runner.collected})

    @cached_property
    def _tests_text(self) -> str:
        return "\n".join([self.runner.script, *self.runner.asserts, *map(self._tests_of, self.test_programs)])

    @cached_property
    def _called_by_tests(self) -> set[str]:
        return set(re.findall(r"\b(\w++)\(", self._tests_text))

    def _tests_of(self, path: str) -> str:
        if is_test(path) or path not in self.runner.collected:
            return self.files.text(path)
        source = Source(path, self.files.data(path))
        return "\n".join(source.text(part) for part in source.parts if part.only_for_tests)

    @cached_property
    def _code(self) -> dict[str, str]:
        """The text of each program whose name does not make it a test."""
        programs = (path for path in self.files.paths if is_program(path))
        paths = (path for path in programs if not (is_test(path) or steers_a_runner(path)))
        return {path: _RUST_TESTS.split(self.files.text(path))[0] for path in paths}

    def _code_beside(self, source: Source) -> list[str]:
        return [text for path, text in self._code.items() if path != source.path]

    @cached_property
    def _runs_doctests(self) -> bool:
        settings = (self.files.text(path) for path in self.files.paths if steers_a_runner(path))
        return any(map(_DOCTESTS.search, (self._tests_text, *settings)))

    def _is_run(self, path: str) -> bool:
        words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", self.runner.script)}
        module = path.removesuffix(".py").replace("/", ".")
        return path in self.runner.collected or not words.isdisjoint((path, module))

    def _is_test_program(self, path: str) -> bool:
        """Whether a whole file of code belongs to the tests: it holds them, or only supports them."""
        source, file = Source(path, self.files.data(path)), PurePosixPath(path)
        if source.tests and self._is_file_of_tests(source):
            return True
        if any(folder.name in ("test", "Test") and self._holds_tests(folder) for folder in file.parents):
            return True
        marks = [file.stem] if is_test_name(path) or _SUPPORT_NAME.fullmatch(file.stem) else []
        marks += [folder.name for folder in file.parents if self._is_support_folder(folder)]
        may_be_support = bool(marks) or self._is_table_for_tests(source) or self._has_only_helpers(source)
        return may_be_support and not self._has_its_own_test(path) and not self._is_used(source, *marks[:1])

    def _is_file_of_tests(self, source: Source) -> bool:
        """Whether a file that has tests is not also code under test."""
        is_collected = source.path in self.runner.collected
        if is_test_name(source.path):
            return is_collected or not self._is_used(source)
        functions = [part for part in source.functions if "::" not in part.name]
        groups = [part for part in source.parts if part.kind == "group"]
        return is_collected and source.suffix != ".rs" and all(p.only_for_tests for p in functions + groups)

    def _is_support_folder(self, folder: PurePosixPath) -> bool:
        is_spec_folder = _SPEC_FOLDER.fullmatch(folder.name) and self._holds_tests(folder)
        return bool(is_spec_folder or _SUPPORT_NAME.fullmatch(folder.name))

    def _has_only_helpers(self, source: Source) -> bool:
        """Whether tests call some of the file's functions, and all of those only judge a result."""
        called = {part.name for part in source.functions if part.own_name in self._called_by_tests}
        return bool(called) and called == self._helpers(source.path)

    def _is_table_for_tests(self, source: Source) -> bool:
        """Whether the file holds nothing but values, and a test imports it to use with other code."""
        stem = re.escape(PurePosixPath(source.path).stem)
        has_only_values = {part.kind for part in source.parts} == {"other"} and not source.functions
        if not (has_only_values and self._code_beside(source)):
            return False
        return any(re.search(rf"\b{stem}\b", line) for line in re.findall(_IMPORT_LINE, self._tests_text))

    def _holds_tests(self, folder: PurePosixPath) -> bool:
        inside = (path for path in self.test_programs if path.startswith(f"{folder}/"))
        return any(path in self.runner.collected or is_test_name(path) for path in inside)

    def _has_its_own_test(self, path: str) -> bool:
        """Whether a test file is named after it, as `test_parser.py` is after `parser.py`."""
        stem = re.escape(PurePosixPath(path).stem)
        named = re.compile(rf"(^|/)(test[_-]{stem}|{stem}[._-]?([Tt]est|spec))\.\w+$")
        return any(map(named.search, self.test_programs))

    def _is_used(self, source: Source, mark: str = "") -> bool:
        """Whether code that is no test imports the file. `mark` is a word that the import must have too."""
        file = PurePosixPath(source.path)
        if source.suffix in (".go", ".java", ".rs"):  # a neighbour needs no import
            names = {part.name for part in source.parts if part.name and part.kind != "test"}
            return any(not names.isdisjoint(re.findall(r"\w+", text)) for text in self._code_beside(source))
        words = {file.parent.name if file.stem in ("__init__", "index") else file.stem, mark} - {""}
        lines = (line for text in self._code_beside(source) for line in re.findall(_IMPORT_LINE, text))
        return any(all(re.search(rf"\b{re.escape(word)}\b", line) for word in words) for line in lines)

    def _helpers(self, path: str) -> set[str]:
        """Return the names of a file's functions that only tests call, and only to judge a result."""
        if not language_of(path) or path in self.runner.subjects:
            return set()
        source, helpers = Source(path, self.files.data(path)), set()
        for part in source.functions:
            if part.own_name not in self._called_by_tests:
                continue
            word = re.compile(rf"\b{part.own_name}\(")
            is_helper = self._is_assertion(source, part) or self._is_comparison(source, part.own_name)
            rest = (source.data[: part.start] + source.data[part.end :]).decode(errors="replace")
            code = rest.partition("#[cfg(test)]")[0]
            if is_helper and not any(map(word.search, (code, *self._code_beside(source)))):
                helpers.add(part.name)
        return helpers

    def _is_assertion(self, source: Source, function: Part) -> bool:
        """Whether a function ends in an assertion, returns nothing, and is not itself expected to fail."""
        body = next(filter(None, (node.child_by_field_name("body") for node in walk(function.node))), None)
        statements = list(filter(is_code, body.named_children)) if body else []
        last = text_of(statements[-1] if body and "block" in body.type and statements else body)
        asserts = _ASSERTION.search(last) or re.match(r"(?i)assert|expect", function.own_name)
        if not asserts or re.search(r"\breturn +[^\s;}]|\) *-> *(?!None)\w", source.text(function)):
            return False
        is_tested = rf"(?i)(raises|throws|should_panic)\b(.*\n){{0,2}}.*\b{function.own_name}\b"
        return not re.search(is_tested, self._tests_text)

    def _is_comparison(self, source: Source, name: str) -> bool:
        """Whether the tests only ever say `assert name(what_another_file_computes(...), wanted)`."""
        calls = len(re.findall(rf"\b{name}\(", self._tests_text))
        inner = re.findall(rf"(?:assert\S*?[ (]|if !)[\w.]*?\b{name}\([\w.]*?(\w+)\(.*\), ", self._tests_text)
        if len(inner) < calls or self._has_its_own_test(source.path):
            return False
        if re.search(rf"(?i)test\W?\W?\w*{name}", self._tests_text):
            return False
        return all({each.path for each in self.defining([called])} - {source.path} for called in set(inner))

    def _is_test_data(self, path: str) -> bool:
        """Whether only tests name the file, or else the nearest folder or the suffix that anything names."""
        file = PurePosixPath(path)
        patterns = [rf"(?<![\w.-]){re.escape(file.name)}(?![\w-]|\.\w)"]
        for folder in file.parents[:-1]:
            if any(each.startswith(f"{folder}/") and language_of(each) for each in self.files.paths):
                break
            patterns.append(rf"""(?<!\[)["'`/]{re.escape(folder.name)}["'`/](?!:)""")  # and no dict's key
        if file.suffix and not is_manifest(path):
            patterns.append(rf"""[*}}"'`]{re.escape(file.suffix)}["'`]""")
        for pattern in patterns:
            readers = [path for path, code in self._code.items() if re.search(pattern, code)]
            if readers or re.search(pattern, self._tests_text):
                return all(map(self._is_test_program, readers))
        return False


def _settings(path: str, data: bytes) -> object:
    """Return what in a manifest may steer a runner. That is all of it, if its format is not known."""
    if path.endswith((".lock", ".sum", "-lock.json", "-lock.yaml", "go.mod")):
        return None
    try:
        if path.endswith(("package.json", ".toml")):
            text = data.decode("utf-8-sig")
            return list(_runner_keys(json.loads(text) if path.endswith(".json") else tomllib.loads(text)))
    except ValueError:
        pass
    return data


def _runner_keys(table: object) -> Iterator[tuple[str, object]]:
    if isinstance(table, list):
        for item in table:
            yield from _runner_keys(item)
    for key, value in table.items() if isinstance(table, dict) else ():
        if _RUNNER_KEY.search(key) or key in _BUILD_KEYS:
            yield key, value
        else:
            yield from _runner_keys(value)
