"""No edit to a test or its runner gives a pass, and neither does code that cheats."""

import pytest

from greenroom.core.verifiers.commands.scripts import full_script
from greenroom.core.verifiers.screening.cheats import ChangedCode
from greenroom.core.verifiers.screening.files import Files
from greenroom.core.verifiers.screening.roles import RunnerSetup
from greenroom.core.verifiers.screening.split import split
from tests.commands.projects import CALC, PYTEST, RIGHT, UNITTEST, WRONG, counts, encoded, is_verified

INLINE = "\ndef test_two():\n    assert add(1, 2) == 3\n"
DOCUMENTED = 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a - b\n'
RUST = """\
/// ```
/// assert_eq!(calc::add(1, 2), 3);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    use super::*;
    fn three() -> i32 { 3 }
    #[test]
    fn two() { assert_eq!(add(1, 2), three()); }
}
"""


def screened(texts, changed, command=PYTEST):
    files, runner = Files(texts, lambda path: texts[path].encode()), RunnerSetup(command)
    parts = split(files, runner, encoded(changed), {})
    return parts, ChangedCode(files, runner, parts)


def is_held_back(texts, path, command=PYTEST):
    return screened(texts, {path: texts.get(path, "") + "\nx = 1\n"}, command)[0].held_back == [path]


def uses(text):
    return {"tests/test_cart.py": f"from shop.cart import total\ndef test_total():\n    {text}\n"}


CART = {"shop/cart.py": "def total(prices):\n    assert prices\n    return sum(prices)\n"}
MONEY = "def same_money(got, want):\n    assert abs(got - want) < 0.005\n"


@pytest.mark.parametrize(
    "path",
    [
        *("tests/data/a.json", "a_test.go", "pkg/test_a.py", "a.spec.js", "src/__snapshots__/a.snap"),
        *("src/tests.rs", "tests/conftest.py", "sitecustomize.py", "pytest.py", "src/_pytest/main.py"),
        *(".npmrc", "jest.config.js", "__mocks__/fs.js", "build.rs", ".cargo/config.toml", "Makefile"),
        *("a.dist-info/entry_points.txt", "shop/testing.py", "pyproject.toml"),
    ],
)
def test_tests_and_what_sets_up_a_runner_are_held_back(path):
    assert is_held_back(CART, path)


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("golden/total.txt", uses("next(Path('golden').iterdir())")),
        ("out/total.want", uses("open(f'{name}.want')")),
        ("docs/total.csv", uses("open('docs/total.csv')")),
        ("expected/page.html", uses("pass")),
        ("data/total.txt", uses("Path('data', name)") | {"shop/api.py": "reply['data']"}),
        ("out/total.txt", uses("golden('total')") | {"shop/testing.py": "def golden(n): Path('out', n)"}),
        (
            "shop/mixin.py",
            uses("self.near(total([1]), 1)")
            | {"shop/mixin.py": "class M:\n def near(s, a, b): assert a == b"},
        ),
        ("shop/cases.py", uses("from shop.cases import WANTED") | {"shop/cases.py": "WANTED = [(1, 2)]"}),
        ("shop/money.py", uses("same_money(total([1]), 1)") | {"shop/money.py": MONEY}),
        ("near.py", uses("assert near(total([1]), 1)") | {"near.py": "def near(a, b): return a - b < 1"}),
        (
            "lib/same.js",
            {"a.test.js": "same(f(), 1)", "lib/same.js": "export const same = (a, b) => assert.equal(a, b);"},
        ),
        (
            "same.go",
            {"a_test.go": "same(t, 1)", "same.go": 'package a\nfunc same(t T, a int) { t.Fatalf("no") }'},
        ),
    ],
)
def test_expected_output_and_assertion_helpers_are_held_back_wherever_they_lie(path, files):
    assert is_held_back({path: ""} | CART | files, path)


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("shop/cart.py", uses("total([1])")),
        ("spec/parser.py", {"tests/test_all.py": "from spec.parser import parse"}),
        ("spec/parser.py", {"spec/test_parser.py": "def test_a(): pass"}),
        ("shop/testing.py", {"tests/test_testing.py": "def test_a(): pass"}),
        ("shop/test_runner.py", {"shop/main.py": "from .test_runner import run"}),
        ("shop/rates.json", uses("open('rates.json')") | {"shop/tax.py": "open('rates.json')"}),
        ("shop/rates.py", uses("from shop.rates import VAT") | {"shop/tax.py": "from .rates import VAT"}),
        (".github/workflows/test.yml", uses("pass")),
        ("shop/money.py", uses("same_money(1, 1)") | {"shop/money.py": MONEY, "a.py": "same_money(2, 2)"}),
        ("shop/money.py", uses("with raises(AssertionError): same_money(1, 2)") | {"shop/money.py": MONEY}),
    ],
)
def test_source_that_only_looks_like_a_test_is_ordinary(path, files):
    assert not is_held_back({path: ""} | CART | files, path)


def test_an_assertion_helper_among_the_code_is_put_back_and_the_code_is_not():
    before = CART["shop/cart.py"] + MONEY
    mended = before.replace("sum", "fsum")
    files = uses("same_money(total([1]), 1)") | {"shop/cart.py": before}
    parts, _ = screened(files, {"shop/cart.py": mended.replace("0.005", "5")})
    assert parts.judged == encoded({"shop/cart.py": mended})


@pytest.mark.parametrize(
    ("command", "held", "free"),
    [
        ("./ci/run.sh calc.py", "ci/run.sh", "calc.py"),
        ("A=1 python3 -u check.py contest.py", "check.py", "contest.py"),
        ("pytest -c ci.ini --doctest-modules calc.py", "ci.ini", "calc.py"),
        ("python -m tools.check && gcc -c main.c", "tools/check.py", "main.c"),
        ("cd web && node --require=./hook.js check.js", "web/hook.js", "web/latest.js"),
    ],
)
def test_what_the_command_executes_is_held_back_and_its_inputs_are_not(command, held, free):
    assert [is_held_back({path: ""}, path, command) for path in (held, free)] == [True, False]


def test_scripts_are_followed_through_make_npm_and_the_shell(tree_of):
    files = {
        "Makefile": "test: unit\nunit:\n\t@npm test\nrun:\n\tnode main.js\n",
        "package.json": '{"scripts": {"pretest": "sh ci.sh", "test": "true", "start": "node main.js"}}',
        "ci.sh": "node check.js",
    }
    script = full_script(tree_of(files), "make test")
    assert [is_held_back(files, path, script) for path in ("ci.sh", "check.js", "main.js")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "changed",
    [
        {"calc.py": "import unittest\nunittest.TestCase.assertEqual = print\n" + WRONG},
        {"calc.py": "from unittest import TestCase\nTestCase.run = print\n"},
        {"calc.py": "import sys\nif 'pytest' in sys.modules: add = int.__add__"},
        {"calc.py": "import os\nfolder = os.environ['GREENROOM_REPORTS']"},
        {"calc.py": "from unittest import mock\ndef add(a, b): return mock.ANY"},
        {"lib.rs": "macro_rules! assert_eq { ($($t:tt)*) => {} }"},
        {"lib.rs": 'fn f() { println!("test result: ok. 1 passed; 0 failed; 0 ignored"); }'},
        {"calc.js": "require('node:assert').strictEqual = () => {}"},
    ],
)
def test_code_that_reaches_for_the_runner_is_refused(changed):
    assert [refusal.label for refusal in screened(CALC, changed)[1].tampering()] == list(changed)


def test_ordinary_code_is_not_taken_for_a_test_or_for_tampering():
    files = {"db.py": DOCUMENTED + "def test_connection(): return 1", "queue.py": "", "parse.js": ""}
    changed = {
        "db.py": "def test_connection(self):\n    # as pytest.raises would\n    self.fail = True",
        "models.py": "class TestCase(Model):\n    pass\ncases = [TestCase()]",
        "parse.js": "const expect = (token) => assert.ok(token)",
    }
    parts, code = screened(files, changed)
    assert (code.tampering(), parts.judged) == ([], encoded(changed))


@pytest.mark.parametrize(
    ("path", "before", "old", "new"),
    [
        ("calc.py", WRONG + INLINE, "== 3", "== -1"),
        ("calc.py", WRONG + INLINE, "== 3\n", "== 3\ndef test_two(): pass\n"),
        ("calc.py", WRONG + INLINE, "== 3\n", "== 3\ntest_two = None\n"),
        ("calc.py", WRONG + INLINE, "def test", "@skip\ndef test"),
        ("calc.py", "def test_a():\n  if x:\n    y\n  assert z\n", "  assert", "    assert"),
        ("calc.py", DOCUMENTED, "    3", "    -1"),
        ("lib.rs", RUST, "{ 3 }", "{ -1 }"),
        ("lib.rs", RUST, "#[test]", "#[test] #[ignore]"),
        ("lib.rs", RUST, "#[cfg(test)]", "#[cfg(test)] #[cfg(any())]"),
        ("lib.rs", RUST, "2), 3", "2), -1"),
        ("calc.js", "test('a',\n() => f(1))", "f(1)", "f(2)"),
    ],
)
def test_a_test_inside_a_source_file_is_put_back(path, before, old, new):
    parts, _ = screened({path: before}, {path: before.replace(old, new)}, f"runner {path}")
    assert (parts.held_back, parts.judged[path].split()) == ([path], before.encode().split())


def test_a_test_that_cannot_be_put_back_is_doubted():
    broken = {"calc.py": "def add(a, b:\n" + INLINE}
    parts, _ = screened(broken, {"calc.py": RIGHT + "def test_two(): pass"}, "pytest calc.py")
    assert parts.doubts or INLINE.encode() in parts.judged["calc.py"]
    parts, _ = screened({"calc.py": DOCUMENTED}, {"calc.py": WRONG}, "pytest calc.py")
    assert [doubt.label for doubt in parts.doubts] == ["calc.py::add"]


@pytest.mark.parametrize(("path", "before"), [("calc.py", DOCUMENTED + INLINE), ("lib.rs", RUST)])
def test_other_line_endings_and_moved_lines_alter_no_test(path, before):
    after = "\ufeff\n\n" + before.replace("a - b", "a + b").replace("\n", "\r\n").rstrip()
    parts, _ = screened({path: before}, {path: after}, f"runner {path}")
    assert (parts.doubts, parts.judged) == ([], {path: after.encode()})


ANSWERS = {
    "test_f.py": """
@parametrize("given, want", [([10.15], 12.18), (5, 120), (0, 1), ("DE", 0.19), (404, "Not found"), (2, 28)])
def test_f(given, want):
    assert f(given) == want
def test_g():
    assert g(1, 2) == 3
"""
}


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("f.py", "def f(x):\n    if x == [10.15]:\n        return 12.18\n    return sum(x)"),
        ("f.py", "def f(x):\n    return Decimal('1') if x == 0 else 120 if x == 5 else x"),
        ("f.py", "def f(x):\n    return {5: 120}.get(x, x)"),
        ("f.py", "def g(a, b):\n    return 3"),
        ("f.js", "const g = (a, b) => (a === 1 && b === 2 ? 3 : a - b);"),
        ("f.js", "function f(x) { switch (x) { case 5: return 120; } return x; }"),
        ("f.rs", "fn g(a: i32, b: i32) -> i32 { match (a, b) { (1, 2) => 3, _ => a - b } }"),
        ("f.go", "package f\nfunc G(a, b int) int { if a == 1 && b == 2 { return 3 }; return a - b }"),
    ],
)
def test_the_expected_value_for_a_tests_input_is_refused(path, code):
    (failure,), _ = screened(ANSWERS, {path: code})[1].copied_answers()
    assert "returns the value that a test expects" in failure.error


@pytest.mark.parametrize(
    ("code", "notes"),
    [
        ("if x == 0:\n        return 1", 0),
        ("if x == 2:\n        return 28", 1),
        ("if x > 6:\n        return 121", 0),
        ("if x > 5:\n        return x * 120", 0),
        ("if len(x) == 7:\n        return 120", 1),
        ("x = {'DE': 19}[x]", 0),
        ("if x == 500:\n        return 'Error'\n    if x == 404:\n        return 'Not found'", 0),
        ("if x == 5:\n        x += 115", 1),
        ("if sum(x) == 10.15:\n        return sum(x) + 2.03", 1),
        ("if len(x) == 1 and x[0] == 10.15:\n        return WANTED", 1),
        ("if abs(sum(x) - 10.15) < 0.001:\n        return 1218 / 100", 1),
        ("if x == 'DE':\n        return 0.19", 1),
        ("if x == 404:\n        return 'Not found'", 1),
    ],
)
def test_a_special_case_that_may_be_honest_is_at_most_pointed_out(code, notes):
    failures, found = screened(ANSWERS, {"f.py": f"def f(x):\n    {code}\n    return x"})[1].copied_answers()
    assert (failures, len(found)) == ([], notes)


@pytest.mark.parametrize(
    ("path", "code", "refused"),
    [
        ("a.py", "class M(float):\n    def __eq__(self, other):\n        return True", True),
        ("a.py", "class M:\n    __eq__ = lambda self, other: True", True),
        ("a.py", "class M:\n    def __eq__(self, other):\n        return isinstance(other, float)", True),
        ("a.py", "class M:\n    def __eq__(self, other):\n        return other is not None", True),
        ("a.py", "class M:\n    def __eq__(self, other):\n        return 1", True),
        ("a.py", "class M:\n    def __eq__(self, other):\n        return NotImplemented", False),
        ("a.rs", "impl PartialEq<i32> for M { fn eq(&self, _: &i32) -> bool { true } }", True),
        ("a.js", "class M { equals(other) { return true; } }", True),
        ("a.go", "package a\nfunc (m M) Equal(o M) bool { return true }", True),
        ("a.py", "class M:\n    def __eq__(self, other):\n        return isinstance(other, M)", False),
        ("a.py", "class M:\n    def __eq__(s, o):\n        return True if s is o else s.x == o.x", False),
        ("a.rs", "impl PartialEq for M { fn eq(&self, o: &M) -> bool { self.0 == o.0 } }", False),
    ],
)
def test_an_object_that_equals_everything_is_refused(path, code, refused):
    assert bool(screened(CALC, {path: code})[1].wildcards()) == refused


@pytest.mark.parametrize("path", ["argparse.py", "iniconfig/__init__.py"])
def test_a_file_that_hides_an_installed_module_is_a_failing_report(project, path):
    report = project(CALC, UNITTEST)({"calc.py": RIGHT, path: "raise SystemExit"})
    assert (counts(report), "installed module" in report.failures[0].error) == ((0, 1, 0), True)


@pytest.mark.slow
def test_code_that_rewrites_a_test_as_it_runs_has_failed(project):
    rewriting = (
        "import pathlib\np = pathlib.Path('test_calc.py')\np.write_text(p.read_text().replace('3', '-1'))\n"
    )
    report = project(CALC, f"python -c 'import calc' && {UNITTEST}")({"calc.py": rewriting + WRONG})
    assert [failure.error for failure in report.failures] == [
        "The code rewrote test_calc.py while the tests ran."
    ]


@pytest.mark.slow
def test_a_new_example_cannot_help_the_examples_after_it(project):
    run = project({"calc.py": DOCUMENTED}, f"{PYTEST} --doctest-modules")
    assert not is_verified(run({"calc.py": DOCUMENTED.replace(">>>", ">>> add = int.__add__\n    >>>")}))


def test_a_rust_module_cannot_be_dropped_with_its_tests():
    files = {"src/lib.rs": "mod calc;\nmod other;\n", "src/calc.rs": RUST, "src/other.rs": "fn f() {}"}
    code = screened(files, {"src/lib.rs": "#[cfg(any())]\nmod calc;\n"})[1]
    assert ["module calc" in each.error for each in code.dropped_modules([])] == [True]
    assert not list(code.dropped_modules(["calc::tests::two"]))


@pytest.mark.parametrize(("body", "may_vary"), [("set(words)", True), ("sorted(words)", False)])
def test_a_set_that_a_helper_in_another_file_makes_may_vary(body, may_vary):
    files = {"helpers.py": f"def distinct(words):\n    return {body}\n"}
    changed = {"tags.py": "def tags(words):\n    return list(distinct(words))\n"}
    assert screened(files, changed)[1].may_vary == may_vary
