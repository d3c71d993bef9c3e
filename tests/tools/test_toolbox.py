import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pytest
from msgspec import Meta

from greenroom.core.errors import InputError
from greenroom.core.tools.arguments import argument_fault
from greenroom.core.tools.base import Context, Output, Source, ToolError
from greenroom.core.tools.builtin import ONLINE, builtin_tools
from greenroom.core.tools.define import tool
from greenroom.core.tools.toolbox import Toolbox


@tool(approval=True, alternative="almanac", timeout=5)
def forecast(
    city: Annotated[str, Meta(description="Its English name")],
    context: Context,
    days: Annotated[int, Meta(ge=1, le=7)] = 1,
    unit: Literal["C", "F"] = "C",
    hours: list[int] | None = None,
):
    """Tell the weather."""
    return {"city": city, "days": days, "files": list(context.workspace)}


def outcome(function, context=None, **options):
    return Toolbox([tool(**options)(function)]).run(function.__name__, {}, context or Context())


def python(code):
    root = Path(__file__).parents[2]
    return subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True, timeout=60)


def test_a_function_gives_its_name_docstring_and_types():
    signature = forecast.spec.signature
    assert (signature.name, signature.description) == ("forecast", "Tell the weather.")
    assert (forecast.spec.approval, forecast.spec.alternative, forecast.timeout) == (True, "almanac", 5)
    assert signature.parameters["required"] == ["city"]
    properties = signature.parameters["properties"]
    assert list(properties) == ["city", "days", "unit", "hours"]
    assert properties["city"] == {"type": "string", "description": "Its English name"}
    assert properties["days"] == {"type": "integer", "minimum": 1, "maximum": 7, "default": 1}


def test_the_context_is_injected_and_a_value_comes_back_as_json():
    output = Toolbox([forecast]).run("forecast", {"city": "北京", "days": 2.0}, Context({"a.txt": b""}))
    assert output == Output('{"city": "北京", "days": 2, "files": ["a.txt"]}')


def test_a_nested_argument_arrives_as_its_type():
    @dataclass
    class Point:
        x: int

    @tool
    def total(points: list[Point]):
        return sum(point.x for point in points)

    assert Toolbox([total]).run("total", {"points": [{"x": 1}, {"x": 2}]}, Context()).text == "3"
    assert "points.0.x" in argument_fault(total.spec.signature, {"points": [{"x": "one"}]})


def test_a_function_that_cannot_be_a_tool_is_refused_with_the_cause():
    def untyped(city): ...
    def starred(*cities: str): ...
    def opaque(lock: threading.Event): ...
    async def waiting(): ...

    causes = {untyped: "city", starred: "cities", opaque: "lock", waiting: "async", (lambda: 1): "lambda"}
    for function, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            tool(function)


def test_a_toolbox_refuses_twins_and_bare_functions():
    with pytest.raises(InputError, match="Two tools are named forecast"):
        Toolbox([forecast, forecast])
    with pytest.raises(InputError, match="@tool"):
        Toolbox([outcome])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "'city' is a required"),
        ({"city": "Oslo", "context": 1}, "'context' was unexpected"),
        ({"city": "Oslo", "days": 9}, "days: 9 is greater than the maximum of 7"),
        ({"city": "Oslo", "unit": "K"}, "['C', 'F']"),
        ({"city": ["x" * 9000]}, "not of type 'string'"),
        ("Oslo", "JSON object"),
    ],
)
def test_bad_arguments_get_a_short_message_that_says_what_to_send(arguments, words):
    fault = argument_fault(forecast.spec.signature, arguments)
    assert words in fault and "forecast takes city, days (optional)" in fault and len(fault) < 350
    assert Toolbox([forecast]).run("forecast", arguments, Context()) == Output(fault, failed=True)


def test_an_unknown_tool_fails():
    assert Toolbox([]).run("guess", {}, Context()) == Output("There is no tool named guess.", failed=True)


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (ToolError("No such city."), "No such city."),
        (SystemExit(3), "SystemExit: 3"),
        (OSError("cannot open '/home/ann/keys/a.txt'"), "OSError: cannot open '…/a.txt'"),
        (OSError(r"cannot open C:\Users\ann\a.txt"), "OSError: cannot open …/a.txt"),
        (ValueError("1/2/3 at https://example.com/a/b"), "ValueError: 1/2/3 at https://example.com/a/b"),
    ],
)
def test_an_exception_is_a_failure_that_names_no_folder(error, text):
    def fragile():
        raise error

    assert outcome(fragile) == Output(text, failed=True)


def test_long_text_keeps_both_ends_and_can_be_stored():
    def wordy():
        return Output("start\ud800" + "x" * 50_000 + "end", sources=(Source("\ud800", "a", "b"),))

    output = outcome(wordy)
    assert output.text.startswith("start?") and output.text.endswith("end") and len(output.text) <= 8000
    assert "characters were left out" in output.text
    assert output.sources[0].title == "?"


def test_a_tool_cannot_put_a_path_into_the_workspace():
    def sloppy():
        return Output("Done.", files={"../a.txt": b"", "b.txt": b""})

    output = outcome(sloppy)
    assert list(output.files) == ["b.txt"] and "Not kept: '../a.txt'" in output.text


def test_a_slow_tool_times_out_and_is_told_to_stop():
    context, told = Context(), threading.Event()

    def slow(context: Context):
        context.cancel.wait(30)
        told.set()

    assert outcome(slow, context, timeout=0.05) == Output("Timed out after 0.05 s.", failed=True)
    assert told.wait(5) and not context.cancel.is_set()


def test_a_cancel_does_not_wait_for_the_tool_and_starts_no_other():
    context, release, calls = Context(), threading.Event(), []

    def deaf():
        calls.append(1)
        context.cancel.set()
        release.wait(30)

    assert outcome(deaf, context) == outcome(deaf, context) == Output("The call was cancelled.", failed=True)
    assert calls == [1]
    release.set()


@pytest.mark.slow
def test_a_hanging_tool_does_not_keep_the_process_alive_and_none_loads_trafilatura_early():
    done = python("""
import sys, threading
from greenroom.core.tools import base, builtin, define, toolbox
def hang(): threading.Event().wait()
print(toolbox.Toolbox([define.tool(timeout=0.01)(hang)]).run("hang", {}, base.Context()).failed)
print("trafilatura" in sys.modules)
""")
    assert done.stdout.split() == ["True", "False"], done.stderr


def test_only_a_search_setting_brings_the_tools_that_send(checker):
    def specs(search):
        return Toolbox(builtin_tools(checker, search, allow_private=False)).specs

    assert set(specs("anysearch")) - set(specs("off")) == set(ONLINE) == {"search", "browse"}
    assert not any(spec.sends_to for spec in specs("off").values())
    online = specs("anysearch")
    assert len(online) == 8 and all(spec.repeatable for spec in online.values())
    assert (online["search"].sends_to, online["search"].alternative) == ("AnySearch", "search_files")
    assert online["browse"].sends_to
    assert specs("https://ann:hunter2@find.example/")["search"].sends_to == "SearXNG at find.example"
    for setting in ("", "google", "ftp://find.example", "http://", "http://[", "localhost:8888"):
        with pytest.raises(InputError, match="off, anysearch, or a SearXNG address"):
            specs(setting)
