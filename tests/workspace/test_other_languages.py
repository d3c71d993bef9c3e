import pytest

from greenroom.core.workspace.edits.new_program import new_program
from greenroom.core.workspace.edits.outcome import EditError
from tests.workspace.replies import applied, fence, merged

JS = """\
import { a } from "./a.js";

export function add(x, y) {
  check(x);
  check(y);
  return x - y;
}

class Cart {
  size() {
    return 1;
  }

  clear() {
    this.items = [];
  }
}

module.exports = { add };
"""
RUST = "impl A {\n    #[inline]\n    pub fn f(&self) -> u8 {\n        1\n    }\n}\n\nfn g() {}\n"
GO = "package a\n\nfunc (c *Cart) Sum() int {\n\treturn 1\n}\n\nfunc (b *Bag) Sum() int {\n\treturn 2\n}\n"
SQL = "CREATE TABLE a (\n  id INT\n);\n\nCREATE TABLE b (\n  id INT\n);\n"
JSON = '{\n  "name": "a",\n  "scripts": {\n    "test": "x",\n    "lint": "y"\n  }\n}\n'
TOML = "[a]\nx = 1\ny = 2\n\n[b]\nx = 3\n"
MARKDOWN = "# Title\n\nHello.\n\n## Use\n\nRun it now.\n\n## Licence\n\nMIT\n"
SHELL = "#!/bin/sh\nset -e\ncd build\nmake all\nmake test\nmake install\necho done\n"
ADD = "function add(x, y) {\n  return x + y;\n}"


@pytest.mark.parametrize(
    ("path", "original", "reply", "old", "new"),
    [
        ("a.js", JS, JS.replace("x - y", "x + y"), "x - y", "x + y"),
        ("a.js", JS, JS.replace("x - y", "x + y").partition("\nclass")[0], "x - y", "x + y"),
        ("a.js", JS, ADD, "  check(x);\n  check(y);\n  return x - y", "  return x + y"),
        ("a.js", JS, 'import { a, b } from "./a.js";', 'js";\n', 'js";\nimport { b } from "./a.js";\n'),
        ("a.js", JS, "module.exports = { add, Cart };", "{ add }", "{ add, Cart }"),
        ("a.js", JS, "size() {\n  return 2;\n}", "return 1", "return 2"),
        ("a.js", JS, "class Cart {\n  size() {\n    return 2;\n  }\n}", "return 1", "return 2"),
        (
            "a.js",
            JS,
            "function one() {\n  return 1;\n}",
            "module.",
            "function one() {\n  return 1;\n}\n\nmodule.",
        ),
        ("a.js", JS, 'import { b } from "./b.js";', 'js";\n', 'js";\nimport { b } from "./b.js";\n'),
        ("a.rs", RUST, "pub fn f(&self) -> u8 {\n    2\n}", "1", "2"),
        ("a.go", GO, "func (b *Bag) Sum() int {\n\treturn 3\n}", "2", "3"),
        (
            "a.md",
            MARKDOWN,
            MARKDOWN.replace("now.", "so:\n\n```sh\nrun\n```"),
            "now.",
            "so:\n\n```sh\nrun\n```",
        ),
    ],
)
def test_a_file_or_a_fragment_changes_only_what_it_addresses(path, original, reply, old, new):
    assert merged(original, reply, path) == original.replace(old, new)


@pytest.mark.parametrize(
    ("path", "original", "reply"),
    [
        ("a.js", JS, "  return x + y;"),
        ("a.js", JS, "export function add(x, y) {\n  check(x);\n  if (x) {"),
        ("a.json", '{"a": 1, "b": 2}\n', '{"a": 3}'),
        ("a.json", JSON, '{\n  "name": "a",\n  "scripts": {\n    "go": "z"\n  }\n}'.replace("\n", "")),
        ("a.toml", TOML, "[b]\nx = 4"),
        ("a.sql", SQL, "CREATE TABLE b (\n  id BIGINT\n);"),
        ("a.md", MARKDOWN, "## Use\n\nRun it twice."),
        ("a.sh", SHELL, "make -j2 all"),
        ("a.sh", SHELL, "make test\nmake all"),
    ],
)
def test_a_fragment_that_has_no_sure_place_or_would_lose_lines_is_refused(path, original, reply):
    with pytest.raises(EditError, match=path):
        merged(original, reply, path)


def test_code_under_no_path_goes_to_the_shown_file_of_its_language():
    texts = {"a.py": "x = 1\n", "a.js": JS, "a.sh": SHELL, "a.json": JSON}
    assert applied(fence(f"export {ADD}", "javascript"), texts).files == {
        "a.js": JS.replace("  check(x);\n  check(y);\n  return x - y", "  return x + y")
    }
    for code, tag in [("console.log(add(1, 2));", "js"), ("npm test", "bash"), ('{"ok": true}', "json")]:
        assert applied(fence(code, tag), texts) is None


@pytest.mark.parametrize(
    ("reply", "files"),
    [
        (
            fence("def f():\n    return math.pi"),
            {"solution.py": "import math\n\ndef f():\n    return math.pi"},
        ),
        (
            fence("const f = () => 1;", "javascript") + "\nUse:\n" + fence("f();", "js"),
            {"solution.js": "const f = () => 1;\n"},
        ),
        (fence("fn main() {}", "rust") + "\n" + fence("cargo run", "sh"), {"solution.rs": "fn main() {}\n"}),
        (fence("SELECT 1;", "sql"), {"solution.sql": "SELECT 1;\n"}),
        (fence("for f in *; do echo $f; done", "bash"), {"solution.sh": "for f in *; do echo $f; done\n"}),
        (
            f"**src/a.go**\n{fence('package a', 'go')}\n`a.json`:\n{fence('{}', 'json')}",
            {"src/a.go": "package a\n", "a.json": "{}\n"},
        ),
    ],
)
def test_a_program_in_any_language_is_code(reply, files):
    assert new_program(reply, (), cut_off=False).files == files
    with pytest.raises(EditError, match="cut off"):
        new_program(reply, (), cut_off=True)


@pytest.mark.parametrize(
    ("code", "tag"),
    [
        ("pip install x", "bash"),
        ("$ ls | wc", "console"),
        ('{"a": 1}', "json"),
        ("3", ""),
        ("ok", "text"),
        ("a: 1", "yaml"),
    ],
)
def test_prose_with_a_command_or_some_data_is_no_program(code, tag):
    assert new_program(f"Like so:\n{fence(code, tag)}", (), cut_off=False) is None


NEEDS = "flask\nrequests\nnumpy\npandas\nrich\n"
DOCUMENTED = "let x\n\n/**\n * Adds.\n * @param a the first\n */\nfunction add(a) {\n  return 1\n}\n"


@pytest.mark.parametrize(
    ("path", "original", "reply"),
    [
        ("a.txt", NEEDS, "flask>=2\nnumpy\npandas\nrequests\nrich\n"),
        ("a.js", JS, JS.replace("  check(y);\n", "")),
        ("a.js", JS, JS.replace("{ a }", "{ a, b }")),
        ("a.txt", NEEDS, NEEDS.replace("numpy\n", "")),
        ("a.sh", SHELL, SHELL.replace("cd build\n", "")),
        ("a.js", DOCUMENTED, DOCUMENTED.replace("Adds.", "Gives the sum.")),
        ("a.js", "f(() => {\n  a()\n  b()\n})\n", "f(() => {\n  b()\n})\n"),
        ("a.js", "let x\nconst a = [\n  1,\n]\nlet y\n", "let x\nconst a = [1, 2, 3]\nlet y\n"),
        ("a.md", "# A\n\nOne two\nthree four\nfive.\n\nEnd.\n", "# A\n\nOne two three four five.\n\nEnd.\n"),
    ],
)
def test_a_whole_file_may_change_move_and_reflow_lines_and_rewrite_a_function(path, original, reply):
    edited = applied(f"{path}\n{fence(reply, '')}", {path: original})
    assert (edited.files, edited.notes) == ({path: reply}, ())


STRUCT = "struct A;\n\nimpl A {\n    fn f(&self) {}\n}\n\nfn g() {}\nfn h() {}\nfn i() {}\n"
DERIVED = "/// An A.\n#[derive(Debug)]\n#[serde(default)]\nstruct A;\n\nfn g() {}\n"
PROPERTY = "class A {\n  get x() {\n    return 1\n  }\n}\n"


@pytest.mark.parametrize(
    ("path", "original", "reply", "old", "new"),
    [
        ("a.rs", STRUCT, "struct A {\n    x: u16,\n}", "struct A;", "struct A {\n    x: u16,\n}"),
        ("a.rs", STRUCT, "struct A { x: u16 }", "struct A;", "struct A { x: u16 }"),
        ("a.rs", STRUCT, "impl A {\n    fn f(&mut self) {}\n}", "&self", "&mut self"),
        ("a.rs", STRUCT, "fn f(x: u8) {}", "fn i() {}\n", "fn i() {}\n\nfn f(x: u8) {}\n"),
        ("a.rs", "struct A;\n", "impl A {\n    fn f() {}\n}", ";\n", ";\n\nimpl A {\n    fn f() {}\n}\n"),
        ("a.rs", DERIVED, "#[derive(Debug, Clone)]\nstruct A;", "Debug", "Debug, Clone"),
        ("a.rs", DERIVED, "/// The A.\nstruct A;", "An A", "The A"),
        ("a.js", PROPERTY, "class A {\n  set x(v) {}\n}", "  }\n", "  }\n\n  set x(v) {}\n"),
    ],
)
def test_a_definition_is_told_from_its_namesakes_and_its_neighbours(path, original, reply, old, new):
    assert merged(original, reply, path) == original.replace(old, new)


CARD = """\
pub struct Card;

/// One way to do it.
impl From<&str> for Card {
    fn from(input: &str) -> Self {
        todo!("From '{input}'");
    }
}
"""
FROM = " for Card {\n    fn from(s: S) -> Self {\n        Card\n    }\n}"


def test_an_impl_replaces_the_one_that_differs_only_in_lifetimes():
    code = "impl<'a> From<&'a str>" + FROM.replace("S)", "&'a str)")
    assert merged(CARD, code, "a.rs") == f"{CARD.partition('impl')[0]}{code}\n"


def test_a_short_text_replaces_a_long_file_once_that_is_deleted():
    assert applied(f"# delete: a.md\na.md\n{fence('Gone.', 'md')}", {"a.md": MARKDOWN}).files == {
        "a.md": "Gone.\n"
    }


def test_a_java_class_with_one_method_keeps_the_others_and_an_overload_is_added():
    java = "class A {\n    int f(int a) {\n        return 1;\n    }\n\n    void g() {}\n}\n"
    assert merged(
        java, "class A {\n    int f(int b) {\n        return 1;\n    }\n}", "A.java"
    ) == java.replace("int a", "int b")
    assert merged(java, "void g(int a) {}", "A.java") == java.replace("{}\n", "{}\n\n    void g(int a) {}\n")


def test_a_test_in_javascript_is_a_definition_by_its_title():
    tests = 'const a = require("a");\n\ntest("one", () => {\n  a(1);\n});\n'
    new = 'test("two", () => {\n  a(2);\n});'
    assert merged(tests, f'const a = require("a");\n\n{new}', "a.test.js").count("test(") == 2


def test_an_import_in_a_rust_module_is_compared_with_that_modules_own():
    tests = "fn a() {}\n\nmod tests {\n    use super::*;\n\n    fn t() {}\n}\n"
    after = merged(tests, "mod tests {\n    use super::*;\n    use std::io;\n}", "a.rs")
    assert after == tests.replace("*;\n", "*;\n    use std::io;\n")


def test_a_line_that_goes_from_sql_is_no_header_of_a_diff():
    diff = "--- a/a.sql\n+++ b/a.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n x"
    assert applied(fence(diff, "diff"), {"a.sql": "-- old\nx\n"}).files == {"a.sql": "++ new\nx\n"}


def test_data_in_a_sentence_about_its_file_is_a_quotation_or_is_refused():
    texts = {"a.yml": "a: 1\nb: 2\n"}
    assert applied(f"`a.yml` has this:\n{fence('a: 1', 'yaml')}", texts) is None
    with pytest.raises(EditError, match="path"):
        applied(f"Put this in `a.yml`:\n{fence('a: 2', 'yaml')}", texts)
