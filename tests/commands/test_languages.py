"""Each toolchain's tests are counted as its runner counts them, and each project's usual command is found."""

import json

import pytest

from greenroom.core.verifiers.commands.reports.tap import read_tap
from greenroom.core.verifiers.commands.usual import usual_command
from greenroom.core.workspace.languages.go import read_go
from greenroom.core.workspace.languages.rust import read_cargo
from tests.commands.projects import CALC, UNITTESTS, add_venv, counts, is_verified, needs
from tests.commands.test_no_bought_pass import RUST

JAVASCRIPT = "exports.add = (a, b) => a - b;\n"
NODE_TESTS = """\
const { test, describe } = require("node:test");
const assert = require("node:assert");
const { add } = require("calc");
test("zero", () => assert.equal(add(1, 0), 1));
describe("adding", () => {
  test("two", () => assert.equal(add(1, 2), 3));
  test.skip("later", () => {});
});
"""
GO = "package calc\n\nfunc Add(a, b int) int { return a - b }\n"
GO_TESTS = """\
package calc

import "testing"

func TestZero(t *testing.T)  { t.Run("sub", func(t *testing.T) {}) }
func TestLater(t *testing.T) { t.Skip() }
func TestTwo(t *testing.T) {
	if Add(1, 2) != 3 {
		t.Error("not three")
	}
}
"""
DJANGO = {"manage.py": "import django", "polls/tests.py": ""}


def mended(source):
    return source.replace("a - b", "a + b")


@needs("node")
def test_node_tests_a_workspaces_package_in_the_copy(project, each_sandbox):
    files = {"package.json": "{}", "calc/index.js": JAVASCRIPT, "a.test.js": NODE_TESTS + "require('other')"}
    run = project(
        files, "node --test", {"node_modules/other/index.js": "process.memoryUsage()"}, each_sandbox
    )
    (run.tree.root / "node_modules/calc").symlink_to("../calc")
    before = run()
    assert (counts(before), before.failures[0].label) == ((1, 1, 1), "a.test.js::adding > two")
    assert before.failures[0].trace[-1] == ("a.test.js", 6)
    assert counts(run({"calc/index.js": mended(JAVASCRIPT)})) == (2, 0, 1)


@needs("node")
def test_a_node_test_file_that_exits_with_0_has_not_passed(project):
    files = {"calc.js": "not javascript", "a.test.js": NODE_TESTS.replace('"calc"', '"./calc"')}
    run = project(files, "node --test --test-reporter=tap")
    assert run().failures[0].trace[-1] == ("calc.js", 1)
    assert "exited with status 0" in run({"calc.js": "process.exit(0)"}).error


@needs("node")
def test_jest_is_asked_for_its_report_unseen_by_its_tests(project):
    """The stand-in writes the fields that jest 29, jest 30 and vitest 3 do."""
    tests = [
        {"fullName": "zero", "status": "passed"},
        {"fullName": "later", "status": "pending"},
        {"fullName": "two", "status": "failed", "failureMessages": ["Error: no\n    at add (calc.js:1:9)"]},
    ]
    report = json.dumps(
        {"testResults": [{"name": "a.test.js", "status": "failed", "assertionResults": tests}]}
    )
    jest = f"""const file = process.argv.find((word) => word.startsWith("--outputFile=")).slice(13);
        require("fs").writeFileSync(file, {report!r});
        setImmediate(() => console.log("A test sees:", ...process.argv.slice(2)));"""
    files = {"package.json": "{}", "calc.js": "", "a.test.js": ""}
    before = project(
        files, "node node_modules/jest/bin/jest.js -i", {"node_modules/jest/bin/jest.js": jest}
    )()
    assert (counts(before), before.failures[0].trace) == ((1, 1, 1), (("a.test.js", 0), ("calc.js", 1)))
    assert before.output == "A test sees: -i\n"


@needs("cargo")
def test_cargo_rebuilds_for_every_version_and_keeps_new_tests_apart(project, each_sandbox):
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false'
    run = project({"Cargo.toml": manifest, "src/lib.rs": RUST}, "cargo test", sandbox=each_sandbox)
    right = mended(RUST).replace("use super::*;", "use super::*;\n#[test] fn new() { panic!() }")
    report = run({"src/lib.rs": right})
    assert (counts(report), [test.after for test in report.proposed]) == ((1, 0, 0), ["failed"])
    assert is_verified(run({"src/lib.rs": right.replace("panic!()", "")}))
    assert run({"README.md": "The source is as it was."}).failures[0].trace == (("src/lib.rs", 11),)


@needs("go")
def test_go_tests_and_subtests_are_counted(project):
    run = project(
        {"go.mod": "module calc\ngo 1.18", "calc.go": GO, "calc_test.go": GO_TESTS}, "go test -vet=off"
    )
    before = run()
    assert (counts(before), before.failures[0].trace) == ((2, 1, 1), (("calc_test.go", 9),))
    assert counts(run({"calc.go": mended(GO)})) == (3, 0, 1)
    assert run({"calc.go": GO + "func f() { x }"}).trace == (("calc.go", 4),)


SUMMARY = "\ntest result: ok. {} passed; 0 failed; 0 ignored; 0 measured\n"
GO_OUTPUT = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tcalc\t0.1s\n"
GO_EVENTS = "\n".join(
    json.dumps({"Time": "", "Output": line}) for line in GO_OUTPUT.splitlines(keepends=True)
)


@pytest.mark.parametrize(
    ("read", "output", "passed", "complete"),
    [
        (read_cargo, "running 2 tests\ntest a ... printed\nok\ntest b ... ok\n" + SUMMARY.format(2), 2, True),
        (read_cargo, "running 2 tests\n..\n" + SUMMARY.format(2), 2, True),
        (read_cargo, "running 2 tests\ntest a ... ok\n", 1, False),
        (read_cargo, "running 2 tests\ntest a ... ok\n" + SUMMARY.format(1), 1, False),
        (read_go, GO_EVENTS, 1, True),
        (read_go, "ok  \tcalc\t0.1s\n", 0, False),
        (read_tap, "TAP version 13\n# a\nok 1 x\nnot ok 2 y\n  ---\n  ...\nok 3 z # SKIP\n\n1..3\n", 1, True),
        (read_tap, "TAP version 13\nok 1 x\n", 1, False),
    ],
)
def test_printed_results_are_complete_only_if_they_add_up(read, output, passed, complete):
    (suite,) = read(output)
    assert (sum(case.status == "passed" for case in suite.cases), suite.complete) == (passed, complete)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (CALC, ".venv/bin/python -m pytest"),
        (CALC | {"package.json": '{"scripts": {"test": "jest"}}'}, ".venv/bin/python -m pytest"),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"package.json": "[", "Makefile": "check: all\r\n\t./run\r\n"}, "make check"),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace --no-fail-fast"),
        ({"go.mod": "", "a/a_test.go": ""}, "go test ./..."),
        ({"pom.xml": "", "src/test/java/CalcTest.java": ""}, "mvn test"),
        (DJANGO, ".venv/bin/python manage.py test"),
        ({f"site/{path}": text for path, text in DJANGO.items()}, "cd site && python3 manage.py test"),
        (DJANGO | {"pytest.ini": "DJANGO_SETTINGS_MODULE", "test_a.py": ""}, ".venv/bin/python -m pytest"),
    ],
)
def test_the_usual_command_is_found(tree_of, files, command):
    assert usual_command(tree_of(files)) == command


def test_without_pytest_the_usual_command_is_unittest_and_finds_the_tests(project, tmp_path):
    add_venv(tmp_path / "root", with_pytest=False)
    run = project({"calc.py": CALC["calc.py"], "tests/calc_test.py": UNITTESTS}, "")
    assert counts(run(command=usual_command(run.tree))) == (1, 1, 1)
