"""Compares Greenroom's verdicts with those of doctest and pytest, and prints each difference.

    python -m benchmarks.verdicts [PROJECT ...]

Without folders it takes the standard library's doctests, each also with a wrong expected value planted.
pytest runs a project's tests unconfined, so give only folders that you trust.
"""

import doctest
import importlib
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree import ElementTree

from greenroom.core.errors import InputError
from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.verifiers.base import Check, Outcome
from greenroom.core.verifiers.python.reading.checks import parse_checks, show
from greenroom.core.verifiers.python.reading.test_files import file_checks
from greenroom.core.workspace.files import File
from greenroom.core.workspace.workspace import Workspace

from .checking import verify

MODULES = """_pydecimal _threading_local ast builtins collections difflib enum fractions hashlib http.cookies
    inspect ipaddress json pickletools statistics textwrap typing unittest.mock uuid zipfile"""


def docstrings(module: str) -> Iterator[tuple[str, str]]:
    """Each docstring's name and examples; then the same with a digit or letter of one output changed."""
    for test in doctest.DocTestFinder().find(importlib.import_module(module)):
        examples = [Check(e.source.rstrip("\n"), "example", e.want.rstrip("\n")) for e in test.examples]
        rows = [row for row, example in enumerate(examples) if re.search(r"[^\W_]", example.want)]
        if not rows:
            continue
        yield test.name, "\n".join(map(show, examples))
        row = random.Random(test.name).choice(rows)
        wrong = re.sub(r"[^\W_](?=.*\W*\Z)", lambda old: "78"[old[0] == "7"], examples[row].want, count=1)
        examples[row] = Check(examples[row].source, "example", wrong)
        yield f"{test.name} (planted)", "\n".join(map(show, examples))


def doctest_failures(module: str, text: str) -> int:
    names = dict(vars(importlib.import_module(module)))
    test = doctest.DocTestParser().get_doctest(text, names, module, None, 0)
    return doctest.DocTestRunner(verbose=False).run(test, out=lambda _: None).failed


def our_failures(sandbox: Sandbox, module: str, text: str) -> list[Outcome]:
    code = f"import {module} as _\nglobals().update({{k: v for k, v in vars(_).items() if k[:2] != '__'}})"
    return verify(sandbox, Workspace(), {"solution.py": code}, parse_checks(text)).failures


def pytest_verdicts(files: Mapping[str, str], path: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "pytest", path, "--junitxml=.xml", "-o", "addopts="]
        variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": "src"}
        subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=False)
        cases = list(ElementTree.parse(Path(folder, ".xml")).iter("testcase"))
    verdicts = {}
    for case in cases:
        tags = {child.tag for child in case}
        name = f"{case.attrib['classname']}.{case.attrib['name']}"
        verdict = "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
        verdicts[name] = "failed" if verdicts.get(name) == "failed" else verdict
    return verdicts


def our_verdicts(sandbox: Sandbox, files: Mapping[str, str], path: str) -> dict[str, str]:
    """As if a model had written every module, so that the guard runs too."""
    workspace = Workspace(File(name, text) for name, text in files.items())
    checks = file_checks([workspace.files[path]])
    report = verify(sandbox, workspace, dict(workspace.modules), checks)
    return {
        _dotted(outcome.label): "passed" if outcome.passed else "skipped" if outcome.skipped else "failed"
        for outcome in report.outcomes
    }


def _dotted(label: str) -> str:
    place, bracket, parameters = label.partition("[")
    return re.sub(r"/|(\.py)?::", ".", place) + bracket + parameters


def _compare_doctests(sandbox: Sandbox) -> Iterator[tuple[str, str, str]]:
    for module in MODULES.split():
        for name, text in docstrings(module):
            try:
                ours = f"{len(our_failures(sandbox, module, text))} fail"
            except InputError as error:
                ours = str(error)
            yield name, f"{doctest_failures(module, text)} fail", ours


def _compare_project(sandbox: Sandbox, root: Path) -> Iterator[tuple[str, str, str]]:
    paths = [path for path in root.rglob("*") if path.suffix in (".py", ".toml", ".ini", ".cfg")]
    files = {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    for path in sorted(name for name in files if Path(name).match("test_*.py")):
        try:
            theirs, ours = pytest_verdicts(files, path), our_verdicts(sandbox, files, path)
        except InputError as error:
            yield path, "runs", str(error)
            continue
        for name in theirs | ours:
            yield name, theirs.get(name, "absent"), ours.get(name, "absent")


def main() -> None:
    sandbox = Sandbox()
    corpora = {name: _compare_project(sandbox, Path(name)) for name in sys.argv[1:]}
    for corpus, comparison in (corpora or {"doctests": _compare_doctests(sandbox)}).items():
        rows = list(comparison)
        for name, theirs, ours in rows:
            if theirs != ours:
                print(f"{name}: theirs {theirs}, ours {ours}")
        print(f"{corpus}: {sum(theirs == ours for _, theirs, ours in rows)} of {len(rows)} are the same")


if __name__ == "__main__":
    main()
