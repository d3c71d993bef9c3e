import pytest

from greenroom.core.workspace.languages import is_program, is_python, language_of


@pytest.mark.parametrize(
    ("path", "name", "source"),
    [
        ("a/cart.py", "Python", "def café(): pass"),
        ("cart.mjs", "JavaScript", "function café() {}"),
        ("cart.ts", "TypeScript", "function café(a: number) { return <number>a }"),
        ("cart.tsx", "TypeScript", "function café(a: number) { return <b>{a}</b> }"),
        ("cart.go", "Go", "func café() {}"),
        ("cart.rs", "Rust", "fn café() {}"),
        ("Cart.java", "Java", "void café() {}"),
    ],
)
def test_a_file_is_parsed_in_its_own_language(path, name, source):
    language = language_of(path)
    root = language.parse(b"\n" * 1015 + source.encode() + b"\n")
    [function] = root.named_children
    assert (language.name, root.has_error) == (name, False)
    assert function.type in language.functions
    assert function.child_by_field_name("name").text.decode() == "café"


def test_code_that_the_parser_would_read_over_and_over_is_one_error():
    root = language_of("a.js").parse(b"function f() {}\n" + b"/* a\n" * 20_000)
    assert root.has_error and b"function" not in root.text


def test_programs_are_told_from_data_in_any_language():
    assert language_of("cart.rb") is None and is_python("cart.pyi") and not is_python("py")
    assert all(map(is_program, ["cart.rb", "src/Cart.java", "Makefile"]))
    assert not any(map(is_program, ["cart.json", "README.md", "notes"]))
