"""Rows of HumanEval, MBPP and QuixBugs."""

import ast
from typing import Any

from msgspec import Struct, convert

from ..errors import InputError
from ..phrases import phrase
from ..text import fenced
from ..verifiers.base import Check
from ..workspace.python.syntax import parse, syntax_error
from .docstring import examples
from .task import Task


class HumanEval(Struct):
    task_id: str | int
    prompt: str
    entry_point: str
    test: str
    canonical_solution: str = ""

    def task(self) -> Task:
        program = _parsed(self.prompt)
        function = _function(program, self.entry_point)
        _parsed(self.test)
        # Tests and answers may both lean on the imports and helpers that come with the prompt.
        setup = tuple(
            Check(ast.get_source_segment(self.prompt, node) or "", "setup")
            for node in program.body
            if getattr(node, "name", None) != self.entry_point
        )
        shown = examples(function, self.prompt)
        request = "Complete this function. Give the whole code, with its imports."
        return Task(
            str(self.task_id),
            f"{request}\n\n{fenced(self.prompt.strip())}",
            (*setup, *shown) if shown else (),
            (*setup, Check(f"{self.test.strip()}\n\ncheck({self.entry_point})")),
            reference=self.canonical_solution and self.prompt + self.canonical_solution,
        )


class Mbpp(Struct):
    task_id: str | int
    test_list: list[str]
    prompt: str = ""  # sanitized
    test_imports: list[str] = []
    text: str = ""  # original
    test_setup_code: str = ""
    code: str = ""

    def task(self) -> Task:
        text = (self.prompt or self.text).strip()
        setup = _statements([*self.test_imports, self.test_setup_code])
        asserts = _statements(self.test_list)
        if not (text and asserts):
            raise InputError(phrase("bench.incomplete_mbpp"))
        checks = (*(Check(source, "setup") for source in setup), *map(Check, asserts))
        shown = checks[: len(setup) + 1]
        lines = "\n".join(check.source for check in shown)
        return Task(str(self.task_id), f"{text}\n\n{lines}", shown, checks, reference=self.code)


class QuixBugs(Struct):
    name: str
    buggy: str
    cases: list[tuple[list[Any], Any]]
    correct: str = ""

    def task(self) -> Task:
        function = _function(_parsed(self.buggy), self.name)
        if not self.cases:
            raise InputError(phrase("bench.no_cases"))
        checks = tuple(Check(_assertion(function, *case)) for case in self.cases)
        request = f"`{self.name}` has a bug. Fix it, and give the whole corrected code."
        prompt = f"{request}\n\n{fenced(self.buggy.strip())}\n\n{checks[0].source}"
        return Task(self.name, prompt, checks[:1], checks, reference=self.correct)


_FORMAT_BY_FIELD: dict[str, type[HumanEval | Mbpp | QuixBugs]] = {
    "entry_point": HumanEval,
    "test_list": Mbpp,
    "buggy": QuixBugs,
}


def published_task(row: object) -> Task:
    for field, shape in _FORMAT_BY_FIELD.items():
        if isinstance(row, dict) and field in row:
            return convert(row, shape).task()
    raise InputError(phrase("bench.unknown_format"))


def _parsed(source: str) -> ast.Module:
    if error := syntax_error(source):
        raise InputError(phrase("bench.bad_python", error=error.msg, line=(error.text or "").strip()[:200]))
    return parse(source) or ast.Module([], [])


def _function(program: ast.Module, name: str) -> ast.FunctionDef:
    for node in reversed(program.body):
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return node
    raise InputError(phrase("bench.no_such_function", name=name))


def _statements(sources: list[str]) -> list[str]:
    kept = [source.replace("\r\n", "\n").strip() for source in sources if source.strip()]
    for source in kept:
        _parsed(source)
    return kept


def _assertion(function: ast.FunctionDef, arguments: list[Any], expected: Any) -> str:
    """Return the case as an assert. JSON has no generators, tuples or exact floats, so it converts."""
    call = f"{function.name}({', '.join(map(repr, arguments))})"
    named = dict(zip((parameter.arg for parameter in function.args.args), arguments, strict=False))
    if "epsilon" in named or isinstance(expected, float):
        return f"assert abs({call} - {expected!r}) <= {named.get('epsilon', 1e-9)!r}"
    if isinstance(expected, list):
        nodes = list(ast.walk(function))
        builds_tuples = any(isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Load) for node in nodes)
        if builds_tuples and expected and all(isinstance(item, list) for item in expected):
            call = f"[list(item) for item in {call}]"
        elif any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
            call = f"list({call})"
    return f"assert {call} == {expected!r}"
