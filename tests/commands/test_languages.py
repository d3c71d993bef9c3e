"""Each toolchain's tests are counted as its runner counts them, and each project's usual command is found."""

import json
from pathlib import Path

import pytest

from greenroom.core.verifiers.commands.environment import find_environment, usual_command
from greenroom.core.verifiers.commands.reports.tap import read_tap
from greenroom.core.verifiers.screening.cheats import tampering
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
JAVA = "package app;\npublic class Calc { static int add(int a, int b) { return a - b; } }\n"
JAVA_TESTS = """\
package app;
import org.junit.jupiter.api.*;
class CalcTest {
    @Test void zero() { Assertions.assertEquals(1, Calc.add(1, 0)); }
    @Test void two() { Assertions.assertEquals(3, Calc.add(1, 2)); }
    @Test @Disabled void later() {}
}
"""
PLUGINS = {"resources": "3.3.1", "compiler": "3.13.0", "surefire": "3.2.5"}
PLUGIN = "<plugin><artifactId>maven-{}-plugin</artifactId><version>{}</version></plugin>"
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>app</groupId><artifactId>calc</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version>
</dependency></dependencies>
<build><plugins>{"".join(PLUGIN.format(*plugin) for plugin in PLUGINS.items())}</plugins></build></project>"""
DJANGO = {"manage.py": "import django", "polls/tests.py": ""}


def mended(source):
    return source.replace("a - b", "a + b")


@pytest.mark.slow
@needs("node")
@pytest.mark.slow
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


@pytest.mark.slow
@needs("node")
@pytest.mark.slow
def test_a_node_test_file_that_exits_with_0_has_not_passed(project):
    files = {"calc.js": "not javascript", "a.test.js": NODE_TESTS.replace('"calc"', '"./calc"')}
    run = project(files, "node --test --test-reporter=tap")
    assert run().failures[0].trace[-1] == ("calc.js", 1)
    assert "exited with status 0" in run({"calc.js": "process.exit(0)"}).error


@needs("node")
@pytest.mark.slow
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


@needs("node")
@pytest.mark.slow
def test_vitest_runs_once_with_no_ci_variable_and_a_new_snapshot_is_no_pass(project):
    tests = [{"fullName": "two", "status": "passed"}]
    files = [{"name": "a.test.js", "status": "passed", "assertionResults": tests}]
    report = json.dumps({"testResults": files, "snapshot": {"added": 1}})
    vitest = f"""import fs from "fs";
        fs.writeFileSync(process.argv.find((word) => word.startsWith("--outputFile")).slice(18), {report!r});
        console.log(process.env.CI, process.argv.includes("--run"));"""
    program = "node_modules/vitest/vitest.mjs"
    before = project({"package.json": "{}", "a.test.js": ""}, f"node {program}", {program: vitest})()
    assert (counts(before), before.output) == ((1, 1, 0), "undefined true\n")
    assert "no stored snapshot" in before.failures[0].error


@pytest.mark.slow
@needs("mvn")
@pytest.mark.slow
def test_maven_builds_offline_and_its_tests_are_counted(project):
    if not (Path.home() / ".m2/repository/org/junit/jupiter/junit-jupiter/5.10.2").is_dir():
        pytest.skip("Maven has not downloaded what POM names")
    code, tests = "src/main/java/app/Calc.java", "src/test/java/app/CalcTest.java"
    run = project({"pom.xml": POM, code: JAVA, tests: JAVA_TESTS}, "mvn -q test")
    before = run()
    assert (counts(before), before.failures[0].trace) == ((1, 1, 1), ((tests, 5),))
    report = run({code: mended(JAVA)})
    assert (counts(report), report.mended) == ((2, 0, 1), ("app.CalcTest.two",))


def test_a_class_that_would_hide_junits_own_is_tampering():
    assert tampering("src/main/java/Assertions.java", b"", b"package org.junit.jupiter.api;")
    assert not tampering("src/main/java/app/Calc.java", b"", JAVA.encode())


@pytest.mark.slow
@needs("javac")
@pytest.mark.slow
def test_javac_finds_its_settings(project, each_sandbox):
    run = project({"app/Calc.java": JAVA}, "javac app/Calc.java && ls app", sandbox=each_sandbox)
    assert run().output.split() == ["Calc.class", "Calc.java"]


@pytest.mark.parametrize(
    ("files", "command", "stops"),
    [
        ({"Cargo.toml": ""}, "cargo test", True),
        ({"Cargo.toml": ""}, "cargo test --no-fail-fast", False),
        pytest.param({"pom.xml": ""}, "mvn -q test", False, marks=needs("java")),
        pytest.param({"pom.xml": ""}, "./mvnw verify", True, marks=needs("java")),
        pytest.param({"pom.xml": "<modules>"}, "mvn test", True, marks=needs("java")),
    ],
)
def test_it_is_known_whether_a_failure_keeps_other_tests_from_running(tree_of, files, command, stops):
    assert find_environment(tree_of(files), command).stops_early == stops


@pytest.mark.slow
@needs("cargo")
@pytest.mark.slow
def test_cargo_rebuilds_for_every_version_and_keeps_new_tests_apart(project, each_sandbox):
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false'
    run = project({"Cargo.toml": manifest, "src/lib.rs": RUST}, "cargo test", sandbox=each_sandbox)
    right = mended(RUST).replace("use super::*;", "use super::*;\n#[test] fn new() { panic!() }")
    report = run({"src/lib.rs": right})
    assert (counts(report), [test.after for test in report.proposed]) == ((1, 0, 0), ["failed"])
    assert is_verified(run({"src/lib.rs": right.replace("panic!()", "")}))
    assert run({"README.md": "The source is as it was."}).failures[0].trace == (("src/lib.rs", 11),)


@pytest.mark.slow
@needs("go")
@pytest.mark.slow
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


@pytest.mark.slow
def test_without_pytest_the_usual_command_is_unittest_and_finds_the_tests(project, tmp_path):
    add_venv(tmp_path / "root", with_pytest=False)
    run = project({"calc.py": CALC["calc.py"], "tests/calc_test.py": UNITTESTS}, "")
    assert counts(run(command=usual_command(run.tree))) == (1, 1, 1)
