"""Runs one assert, example, setup statement or probe. Each gives a result."""

from __future__ import annotations

import ast
import builtins
import io
import sys
from contextlib import redirect_stdout
from importlib import import_module
from types import CoroutineType, ModuleType

from ....sandbox.inside.describe import brief, canonical, error_line, glimpse, without_addresses
from .example import Example
from .program import Program
from .watch import Watch, sides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

Result = tuple[str, ...]  # "passed", "failed" or "skipped"; expected, got, error; then the error's places

CHECKS = "__checks__"  # the module in which they run
_FILENAME = "<check>"
_BUILTINS = dict(vars(builtins))  # as they were before the program ran


class Steps:
    """Runs checks in a namespace of their own, so that a `sorted` of the program's is not their `sorted`."""

    def __init__(self, job: dict[str, Any], program: Program, watch: Watch) -> None:
        wanted = job["wanted"]  # names that must be the program's, though they may be standard ones too
        self.program, self.watch, self.homes = program, watch, job["homes"]
        self.imports = {name: line for name, line in job["imports"].items() if name not in wanted}
        modules = program.modules.values()
        self.modules = {name.rpartition(".")[2]: name for name in modules}
        self.modules |= {(top := name.partition(".")[0]): top for name in modules}
        # What the checks do not bind is a builtin, or else the program's, as it is at that moment.
        self.outside = type("Outside", (dict,), {"__missing__": program.names.__getitem__})()
        self.outside |= {name: value for name, value in _BUILTINS.items() if name not in wanted}
        self.names = vars(sys.modules.setdefault(CHECKS, ModuleType(CHECKS)))
        self.names |= {"__builtins__": self.outside, "__watch__": watch}

    def run_all(self, steps: list[tuple[str, str, str]], done: list[bool], send: Callable[..., None]) -> None:
        """Send each result. `done` has the verdicts from a process that died, whose setup is run again."""
        for (kind, source, want), passed in zip(steps, done):  # noqa: B905
            if passed and kind in ("setup", "example") and not want:
                self.run(kind, source, want)
        send("ready")
        for step in steps[len(done) :]:
            send(*self.run(*step))

    def run(self, kind: str, source: str, want: str) -> Result:
        self.watch.held = "", ""
        try:
            tree = ast.parse(source, _FILENAME)
            self._provide(tree)
            if kind == "example":
                return self._example(tree, Example(source, want, self.watch.guard))
            if kind == "probe":
                return "passed", "", canonical(self._value(tree)), ""
            self._execute(self.watch.rewritten(tree))
            return "passed", *self.watch.held, ""
        except BaseException as error:
            if kind == "probe" and self.program.refused(error):
                return "passed", "", f"raises {type(error).__name__}", self.program.explain(error)
            if kind == "example" and Example(source, want, None).raises(error):
                return "passed", brief(want), brief(error_line(error)), ""
            if kind in ("probe", "example"):
                expected = (brief(want) or "None") if kind == "example" else ""
                return "failed", expected, "", self.program.explain(error), *self.program.trace(error)
            return stopped(error, self.program)

    def _provide(self, tree: ast.Module) -> None:
        """Import what a step uses from the standard library, or from the program's other modules."""
        self.program.answer_imports(tree)
        uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        bound = {node.id for node in uses if isinstance(node.ctx, ast.Store)}
        for name in {node.id for node in uses} - self.names.keys() - self.outside.keys():
            line = self.imports.get(name, "")
            if line.startswith("import"):
                exec(line, {}, self.outside)
            elif name in self.program.names:
                continue
            elif name in self.homes:
                self.outside[name] = self._imported(name)
            elif line:
                exec(line, {}, self.outside)
            elif name in self.modules.keys() - bound:
                self.outside[name] = import_module(self.modules[name])

    def _imported(self, name: str) -> object:
        """Import the name from the one module that defines it."""
        home, *others = self.homes[name]
        if others:
            raise NameError(f"{name} is defined in {' and '.join(self.homes[name])}. Import the one you mean")
        return getattr(import_module(home), name)

    def _value(self, tree: ast.Module) -> object:
        """Run the statements as the prompt would, but return the last one's value and do not show it."""
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            keeping = ast.Assign([ast.Name("__value__", ast.Store())], last.value)
            tree.body[-1] = ast.copy_location(keeping, last)
        self._execute(ast.Interactive(self.watch.rewritten(tree, echo=True).body or [ast.Pass()]))
        return self.names.pop("__value__", None)

    def _execute(self, tree: ast.Module | ast.Interactive) -> None:
        mode = "exec" if isinstance(tree, ast.Module) else "single"
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        code = compile(ast.fix_missing_locations(tree), _FILENAME, mode, flags, dont_inherit=True)
        if isinstance(coroutine := eval(code, self.names), CoroutineType):
            self.program.wait_for(coroutine)

    def _example(self, tree: ast.Module, example: Example) -> Result:
        with redirect_stdout(io.StringIO()) as output:
            value = self._value(tree)
            text = "" if value is None else repr(value)
        printed = output.getvalue()
        if value is not None:
            self.names["_"] = value
        verdict = "passed" if example.shows(printed, value, text) else "failed"
        steady = "" if value is None else glimpse(value) or without_addresses(text)
        return verdict, brief(example.want) or "None", brief(printed + steady).rstrip() or "None", ""


def stopped(error: BaseException, program: Program) -> Result:
    """Return the result of a check that raised. Only the check may skip itself; the program may not."""
    names = {kind.__name__ for kind in type(error).__mro__}
    if names & {"Skipped", "SkipTest", "XFailed"} and not program.raised(error):
        return "skipped", "", "", brief(str(error))
    explanation, (expected, got) = program.explain(error), sides(error)
    why = "" if got and explanation == "AssertionError" else explanation
    return "failed", expected, got, why, *program.trace(error)
