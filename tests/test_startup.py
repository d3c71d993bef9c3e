"""A command imports only what it needs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import greenroom
from greenroom.core.engine.store import LOCAL
from greenroom.core.memory.embedder import Embedder
from greenroom.core.memory.memory import Memory
from greenroom.settings import Settings
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore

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


@pytest.mark.parametrize(("command", "also"), [("--version", {"sqlite3", "jsonschema"}), ("list", set())])
def test_a_small_command_starts_without_the_engine(server, command, also):
    assert not imported_by(command) & {*HEAVY, "requests", "greenroom.core.engine.service", *also}


@pytest.mark.slow
def test_a_run_on_a_server_recalls_a_lesson_without_torch(server, monkeypatch):
    monkeypatch.delenv("GREENROOM_NO_MEMORY")
    memory = Memory(LessonStore(Database(Settings.load().database)), Embedder(None))
    memory.learn(LOCAL, task="Write double(n).", text="Doubling is not squaring.", evidence="", importance=1)
    assert not imported_by("run", "Write double(n).", "--check", "assert double(2) == 4") & HEAVY
    assert "Doubling is not squaring." in str(server.requests)


def test_the_package_still_offers_its_names():
    assert {"Greenroom", "tool"} <= set(greenroom.__all__) <= set(dir(greenroom))
    assert all(callable(getattr(greenroom, name)) for name in ("Greenroom", "Team", "tool", "say"))
    assert not hasattr(greenroom, "no_such_name")
