"""A version's tests are proposed, with their outcomes before and after, and count once they are accepted."""

import threading

import pytest

from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.verifiers.base import Check
from greenroom.core.verifiers.commands.runner import CommandRunner
from greenroom.core.verifiers.project import ProjectVerifier
from greenroom.core.workspace.files import File
from greenroom.core.workspace.project.snapshots import Snapshots
from greenroom.core.workspace.workspace import Project, Workspace
from tests.commands.projects import CALC, PYTEST, RIGHT, WRONG, counts, is_verified, needs, proposed, write
from tests.commands.test_no_bought_pass import INLINE, RUST

pytestmark = pytest.mark.slow

ZERO = "from calc import add\n\ndef test_zero():\n    assert add(1, 0) == 1\n"
GREEN = {"calc.py": WRONG, "test_calc.py": ZERO}
RED = GREEN | {"test_calc.py": ZERO + INLINE}


def test_a_new_test_counts_only_once_it_is_accepted(project):
    run, tests = project(GREEN, PYTEST), {"test_calc.py": "import math\n" + ZERO + INLINE}
    report = run(tests | {"calc.py": RIGHT})
    assert (counts(report), report.mended, report.proposed[0].source) == ((1, 0, 0), (), INLINE.strip())
    assert proposed(report) == [("test_calc.py::test_two", "failed", "passed", False)]
    report = run(tests | {"calc.py": RIGHT}, accepted=tests)
    assert (counts(report), report.mended, report.proposed) == ((2, 0, 0), ("test_calc.py::test_two",), ())
    (failing,) = run(tests).proposed
    assert (failing.after, failing.error.splitlines()[0]) == ("failed", "assert -1 == 3")


@pytest.mark.parametrize(
    ("changed", "entries"),
    [
        (
            {"test_calc.py": ZERO + INLINE.replace("3", "-1")},
            [("test_calc.py::test_two", "passed", "passed", True)],
        ),
        ({"test_calc.py": ZERO}, [("test_calc.py::test_two", "failed", "removed", True)]),
        ({"conftest.py": "import calc\ncalc.add = int.__add__"}, [("conftest.py", "passed", "passed", True)]),
        ({"test_calc.py": ZERO + INLINE + "add = int.__add__"}, [("test_calc.py", "passed", "passed", True)]),
        ({"pytest.ini": "[pytest]\naddopts = -k zero"}, [("pytest.ini", "not run", "not run", True)]),
        ({"setup.cfg": "[tool:pytest]\naddopts = -k zero"}, [("setup.cfg", "not run", "not run", True)]),
    ],
)
def test_a_change_to_the_users_tests_buys_no_pass(project, changed, entries):
    report = project(RED, PYTEST)(changed)
    assert (counts(report), report.mended, proposed(report)) == ((1, 1, 0), (), entries)


def test_a_manifest_that_leaves_the_same_tests_running_is_an_ordinary_edit(project):
    run = project(RED | {"pyproject.toml": "[project]\ndependencies = []\n"}, PYTEST)
    for manifest in ('[project]\ndependencies = ["babel"]\n', '[tool.pytest.ini_options]\naddopts = "-q"'):
        report = run({"calc.py": RIGHT, "pyproject.toml": manifest})
        assert (is_verified(report), report.proposed) == (True, ())


def test_of_an_accepted_source_file_only_the_tests_are_taken(project):
    run = project({"calc.py": WRONG + "def test_a(): pass\n"}, f"{PYTEST} calc.py")
    version = {"calc.py": RIGHT + "def test_a(): pass\n" + INLINE}
    assert proposed(run(version)) == [("calc.py::test_two", "failed", "passed", False)]
    assert run(version, accepted=version).mended == ("calc.py::test_two",)


def test_an_accepted_test_with_new_data_mends_nothing_if_the_code_was_right(project):
    tests = {"test_data.py": "def test_a():\n    assert open('want.txt').read()\n", "want.txt": "1"}
    run = project(GREEN, PYTEST)
    assert {test.file for test in run(tests).proposed} == set(tests)
    assert run(tests | {"calc.py": WRONG + "\n"}, accepted=tests).mended == ()


def test_a_new_project_is_judged_by_the_tests_that_are_accepted(project, venv, tmp_path):
    for name in ("root", "snapshot"):
        (tmp_path / name).mkdir()
    run, tests = project({}, f"{venv}/bin/{PYTEST}"), {"test_calc.py": ZERO}
    (tmp_path / "root/.venv").symlink_to(venv)
    report = run(tests | {"calc.py": RIGHT}, f".venv/bin/{PYTEST}")
    assert (report.failing, proposed(report)) == (
        False,
        [("test_calc.py::test_zero", "failed", "passed", False)],
    )
    assert run(tests | {"calc.py": RIGHT}, f".venv/bin/{PYTEST}", accepted=tests).mended


NODE = """const { test, describe } = require("node:test"), assert = require("node:assert");
const { add } = require("./calc");
describe("adding", () => {
  test("one", () => assert.equal(add(4, 1), 3));
  // more
});
"""
GO = """package calc
import "testing"
func TestOne(t *testing.T) { if Add(4, 1) != 3 { t.Error("no") } }
// more
"""
CARGO = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false'
RUST_ONE = RUST.replace(
    "two() { assert_eq!(add(1, 2), three()); }", "one() { assert_eq!(add(4, 1), 3); }\n// more"
)


@pytest.mark.parametrize(
    ("files", "command", "more", "names"),
    [
        pytest.param(
            {"calc.js": "exports.add = (a, b) => a - b;\n", "a.test.js": NODE, "package.json": "{}"},
            "node --test",
            'test("two", () => assert.equal(add(2, 2), 4));',
            ("a.test.js::adding > one", "a.test.js::adding > two"),
            marks=needs("node"),
        ),
        pytest.param(
            {"go.mod": "module calc\ngo 1.18", "calc_test.go": GO}
            | {"calc.go": "package calc\nfunc Add(a, b int) int { return a - b }\n"},
            "go test -vet=off",
            'func TestTwo(t *testing.T) { if Add(2, 2) != 4 { t.Error("no") } }',
            ("calc::TestOne", "calc::TestTwo"),
            marks=needs("go"),
        ),
        pytest.param(
            {"Cargo.toml": CARGO, "src/lib.rs": RUST_ONE},
            "cargo test",
            "#[test] fn two() { assert_eq!(add(2, 2), 4); }",
            ("calc::tests::one", "calc::tests::two"),
            marks=needs("cargo"),
        ),
    ],
    ids=["javascript", "go", "rust"],
)
def test_a_fix_that_must_update_an_old_test_fails_until_that_is_accepted(
    project, files, command, more, names
):
    def edited(text):
        text = text.replace("a - b", "a + b").replace("// more", more)
        return text.replace("1), 3", "1), 5").replace("!= 3", "!= 5")

    run, version = project(files, command), {path: edited(text) for path, text in files.items()}
    report = run(version)
    assert [failure.label for failure in report.failures] == [names[0]]
    assert proposed(report) == [(names[0], "failed", "passed", True), (names[1], "failed", "passed", False)]
    report = run(version, accepted={test.file: version[test.file] for test in report.proposed})
    assert (is_verified(report), sorted(report.mended), report.proposed) == (True, list(names), ())


@pytest.fixture(params=["attached", "upload", "folder"])
def verify(request, tmp_path, sandbox, venv):
    """Gives a function from files, a version and checks to a report, for each place that files come from."""
    snapshots, python = Snapshots(tmp_path / "snapshots"), Sandbox()
    verifier = ProjectVerifier(snapshots, CommandRunner(sandbox), python)

    def verify(files, version, *checks, lines=None):
        project = Project()
        if request.param != "attached":
            write(root := tmp_path / "root", files)
            project = Project(str(root) if request.param == "folder" else "", snapshots.take(root).digest)
        workspace = Workspace([File(path, text) for path, text in files.items()], project)
        if lines:
            return verifier.examine(workspace, version, checks, (), lines, threading.Event())[1]
        return verifier.verify(workspace, version, checks, threading.Event())

    return verify


def test_test_files_without_a_command_are_proposed_and_accepted_alike(verify):
    text = ZERO.replace("1, 0) == 1", "1, 1) == 2")
    version = {"calc.py": RIGHT, "test_calc.py": text, "test_more.py": "from calc import add\n" + INLINE}
    report = verify(GREEN, version, own := Check("test_calc.py", "tests"))
    assert (counts(report), proposed(report)) == (
        (1, 0, 0),
        [
            ("test_calc.py::test_zero", "failed", "passed", True),
            ("test_more.py::test_two", "failed", "passed", False),
        ],
    )
    report = verify(
        GREEN, version, own, *(Check(test.file, "accepted", version[test.file]) for test in report.proposed)
    )
    assert (report.mended, report.proposed) == (("test_calc.py::test_zero", "test_more.py::test_two"), ())


def test_a_test_file_runs_with_the_users_conftest(verify):
    files = {"calc.py": WRONG, "test_calc.py": "import calc\ndef test_it(): assert calc.add(1, 2) == 3"}
    report = verify(
        files, {"conftest.py": "import calc\ncalc.add = int.__add__"}, Check("test_calc.py", "tests")
    )
    assert [failure.got for failure in report.failures] == ["-1"]


@pytest.mark.parametrize("verify", ["upload"], indirect=True)
def test_test_files_are_not_passed_by_altering_the_runner(verify):
    code = "import unittest\nunittest.TestCase.assertEqual = print\n" + WRONG
    report = verify(CALC, {"calc.py": code}, Check("test_calc.py", "tests"))
    assert ["alter or imitate the test runner" in each.error for each in report.failures] == [True]


def test_an_assert_is_not_passed_by_returning_its_expected_value(verify):
    check = Check("assert add(10, 2) == 12")
    assert is_verified(verify(GREEN, {"calc.py": RIGHT}, check))
    report = verify(
        GREEN, {"calc.py": "def add(a, b):\n    return 12 if (a, b) == (10, 2) else a - b"}, check
    )
    assert "returns the value that a test expects" in report.failures[0].error


@pytest.mark.parametrize("verify", ["folder"], indirect=True)
def test_asserts_and_a_command_give_one_report(verify):
    tests = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass"
    checks = Check("python3 -m unittest", "command"), Check("assert add(1, 2) == 3")
    assert counts(verify({"calc.py": WRONG, "test_a.py": tests}, {"calc.py": WRONG + "\n"}, *checks)) == (
        1,
        1,
        0,
    )


@pytest.mark.parametrize("verify", ["folder"], indirect=True)
@pytest.mark.parametrize(
    ("files", "path", "command"),
    [
        pytest.param(
            {"calc.js": "exports.add = (a, b) => a - b;\nfunction idle() {}\n", "a.test.js": NODE},
            "calc.js",
            "node --test",
            marks=needs("node"),
        ),
        pytest.param(
            {"go.mod": "module calc\ngo 1.18", "calc_test.go": GO}
            | {"calc.go": "package calc; func Add(a, b int) int { return a - b }\nfunc idle() {}\n"},
            "calc.go",
            "go test -vet=off",
            marks=needs("go"),
        ),
        pytest.param(
            {"Cargo.toml": CARGO, "tests/a.rs": "#[test] fn a() { calc::add(1, 1); }"}
            | {"src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\npub fn idle() {}\n"},
            "src/lib.rs",
            "cargo test",
            marks=needs("cargo"),
        ),
    ],
    ids=["javascript", "go", "rust"],
)
def test_a_changed_function_that_no_test_reaches_is_named(verify, files, path, command):
    found = verify(files, {path: files[path] + "\n"}, Check(command, "command"), lines={path: [1, 2]})
    assert (found.lines, [spot.line for spot in found.unreached]) == (2, [2])
