"""A command imports only what it needs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import greenroom
from greenroom.core.coding import opening
from greenroom.core.engine.store import LOCAL
from greenroom.core.memory.embedder import Embedder
from greenroom.core.memory.memory import Memory
from greenroom.settings import Settings
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore
from tests.projects.shop import RIGHT, TASK
from tests.scripted import Scripted

HEAVY = {"torch", "transformers", "numpy", "pandas", "gradio", "mcp", "genai_prices", "rich"}
PROGRAM = """
import atexit, sys
from greenroom.cli import main
atexit.register(lambda: print("\\n", *sys.modules))
sys.exit(main())
"""


def imported_by(*arguments):
    command = [sys.executable, "-c", PROGRAM, *arguments]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[1], env=os.environ, text=True)
    return set(printed.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("command", "also"), [("--version", {"sqlite3", "jsonschema"}), ("list", {"jsonschema"})]
)
def test_a_small_command_starts_without_the_engine(server, command, also):
    assert not imported_by(command) & {*HEAVY, "requests", "greenroom.core.engine.runner", *also}


@pytest.mark.slow
def test_a_run_on_a_server_recalls_a_lesson_without_torch(server, monkeypatch):
    monkeypatch.delenv("GREENROOM_NO_MEMORY")
    memory = Memory(LessonStore(Database(Settings.load().database)), Embedder(None))
    memory.learn(LOCAL, task="Write double(n).", text="Doubling is not squaring.", evidence="", importance=1)
    assert not imported_by("run", "Write double(n).", "--check", "assert double(2) == 4") & HEAVY
    assert "Doubling is not squaring." in str(server.requests)


@pytest.mark.slow
def test_the_model_begins_to_load_before_the_projects_tests_run(play, shop, monkeypatch):
    happened, model, report_on = [], Scripted(Coder=RIGHT), opening.report_on
    model.load = lambda cancel: happened.append("begin" if cancel.is_set() else "wait")
    monkeypatch.setattr(opening, "report_on", lambda *given: happened.append("test") or report_on(*given))
    assert play(model, TASK, project=shop, mode="change").result.status == "verified"
    assert happened == ["begin", "test", "wait"]


@pytest.mark.slow
def test_a_package_that_is_hidden_from_an_import_can_be_imported_later():
    code = """
import sys
from greenroom.startup import quick_imports
with quick_imports("wave"):
    try:
        import wave
    except ImportError:
        print("hidden")
import wave
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1]) == b"hidden\n"


@pytest.mark.slow
def test_gradio_is_imported_without_rewriting_its_type_stubs():
    code = """
import sys
from greenroom.startup import quick_imports
sys.addaudithook(lambda event, given: event == "open" and "html.pyi" in str(given) and print(given))
with quick_imports():
    import gradio
print(gradio.HTML.__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1]) == b"HTML\n"


def test_the_package_still_offers_its_names():
    assert {"Greenroom", "tool"} <= set(greenroom.__all__) <= set(dir(greenroom))
    assert all(callable(getattr(greenroom, name)) for name in ("Greenroom", "Team", "tool", "say"))
    assert not hasattr(greenroom, "no_such_name")
