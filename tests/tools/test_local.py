import pytest

from greenroom.core.tools import files as workspace
from greenroom.core.tools.base import Context


def test_a_written_file_can_be_listed_and_read(call):
    written = call("write_file", path="./报告.md", content="你好")
    context = Context(written.files)
    assert call("list_files", context).text == "报告.md (6 bytes)"
    assert call("read_file", context, path="报告.md").text == "你好"


@pytest.mark.parametrize(
    "path",
    ["/tmp/a", "../a", "..", "a/b", r"a\b", "C:a", ".env", "", "a\0", "a\n", "\ud800", "NUL.txt", "x" * 300],
)
def test_only_plain_names_are_taken(call, path):
    output = call("write_file", path=path, content="x")
    assert output.failed and "not a plain file name" in output.text and not output.files
    assert call("read_file", path=path).text.startswith("No such file")


def test_a_missing_or_binary_file_is_explained(call):
    context = Context({"chart.png": b"\x89PNG"})
    assert call("read_file", context, path="a.txt").text == "No such file: a.txt. There is: chart.png."
    assert call("read_file", context, path="chart.png").text == "chart.png is not a text file."


def test_a_full_workspace_takes_changes_but_no_new_file(call):
    context = Context({f"{number}.txt": b"" for number in range(workspace.MAX_FILES)})
    assert "does not fit" in call("write_file", context, path="new.txt", content="x").text
    assert call("write_file", context, path="0.txt", content="x").files == {"0.txt": b"x"}
    assert "does not fit" in call("write_file", Context({"a": bytes(25_000_000)}), path="b", content="x").text
    assert "may have 5,000,000" in call("write_file", path="a", content="x" * 5_000_001).text


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (" (2 + 3) * -4", "-20"),
        ("0.1 + 0.2", "0.3"),
        ("2 * 2^10", "2048"),
        ("6 × 7 ÷ 2", "21"),
        ("2**100", "1267650600228229401496703205376"),
        ("1 < 2 <= 2 != 3", "True"),
        ("round(math.sqrt(2) * math.pi, 3)", "4.443"),
        ("mean([1, 2, 6]) + max(1, 2)", "5"),
        ("comb(52, 5) % factorial(5)", "0"),
        ("1 ** 10**100", "1"),
    ],
)
def test_arithmetic_is_worked_out(call, expression, value):
    output = call("calculate", expression=expression)
    assert (output.text, output.failed) == (value, False)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        *((big, "too large") for big in ("9**9**9", "pow(9, 9**9)", "factorial(10**9)", "round(1, -10**9)")),
        *((big, "too large") for big in ("1e308 * 10", "10**2000 * 10**2000", "comb(10**9, 10**8)")),
        *((odd, "not allowed") for odd in ("open('a')", "().__class__", "'a' * 9", "[0] * 9", "1 << 9", "x")),
        ("1 / 0", "divides by zero"),
        ("sqrt(-1)", "cannot be worked out"),
        ("(-8) ** 0.5", "not a real number"),
        ("x = 2", "not an arithmetic expression"),
        ("1+" * 600 + "1", "1,000 characters"),
    ],
)
def test_anything_else_is_refused_with_the_reason(call, expression, words):
    output = call("calculate", expression=expression)
    assert output.failed and words in output.text


FILLER = "Nothing of note happens in this paragraph about the garden.\n\n" * 40
LIBRARY = Context(
    {
        "notes.txt": b"The kiln reached 1260 degrees. We use C++ for its controller.",
        "a.png": b"\x89PNG kiln",
        "bees.md": (
            f"# Keeping bees\n\n{FILLER}A queen lays up to two thousand eggs a day.\n\n{FILLER}"
        ).encode(),
        "茶.txt": ("天气很好。" * 200 + "绿茶的冲泡温度大约是八十度。" + "天气很好。" * 200).encode(),
    }
)


@pytest.mark.parametrize(
    ("query", "title", "words"),
    [
        ("How many eggs do queens lay in the garden?", "Keeping bees", "two thousand eggs"),
        ("绿茶用什么温度冲泡", "茶.txt", "八十度"),
        ("kiln", "notes.txt", "1260"),
        ("1260", "notes.txt", "kiln"),
        ("c++", "notes.txt", "controller"),
    ],
)
def test_the_best_passage_comes_first(call, query, title, words):
    output = call("search_files", LIBRARY, query=query)
    assert output.sources[0].title == title and words in output.sources[0].excerpt and words in output.text


def test_passages_are_few_and_short(call):
    sources = call("search_files", LIBRARY, query="garden").sources
    assert len(sources) == 5 and all(len(s.excerpt) <= 500 and s.address == "bees.md" for s in sources)


def test_no_match_is_an_answer_but_no_files_is_a_failure(call):
    nothing = call("search_files", LIBRARY, query="submarine")
    assert not nothing.failed and not nothing.sources and "Nothing was found" in nothing.text
    assert call("search_files", query="kiln").failed
