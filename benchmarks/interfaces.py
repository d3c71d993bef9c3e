"""The CPU seconds that each interface takes, on a scripted server, for one checkout or several.

python -m benchmarks.interfaces [CHECKOUT ...] [--repeats N] [--only WORD]

Each checkout is copied and compiled, as an install would be. A figure is the least of the repeats, and
counts the command's own process and the children that it waited for.
"""

import argparse
import compileall
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

import requests

from tests.fake_server import FakeServer
from tests.projects import shop
from tests.projects.folders import repository
from tests.scripted import happy_team

TASK = "Write double(n).", "--check", "assert double(2) == 4", "--require-verified"
STORE_A_LESSON = """
from greenroom.core.memory.embedder import Embedder
from greenroom.core.memory.memory import Memory
from greenroom.settings import Settings
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore
from greenroom.core.engine.store import LOCAL
memory = Memory(LessonStore(Database(Settings.load().database)), Embedder())
memory.learn(LOCAL, task="Write double(n).", text="Doubling is not squaring.", evidence="", importance=1)
"""


def scripted(body: dict) -> str:
    is_about_shop = "with_tax" in str(body["messages"]) and "You are Coder" in body["messages"][0]["content"]
    return shop.whole("shop/cart.py", shop.FIXED) if is_about_shop else happy_team(body)


def cpu_seconds(process: subprocess.Popen, statuses: tuple[int, ...] = (0,)) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in statuses, (process.args, process.returncode)
    return usage.ru_utime + usage.ru_stime


class Install:
    def __init__(self, checkout: Path, folder: Path, url: str) -> None:
        self._folder, self._url, self._numbers = folder, url, count()
        for part in "greenroom", "core", "storage", "ui":
            shutil.copytree(checkout / part, folder / "site/greenroom" / part.removeprefix("greenroom"))
        compileall.compile_dir(folder / "site", quiet=1)
        repository(folder / "shop", shop.SHOP)
        (folder / "shop/.venv").symlink_to(Path(sys.prefix).resolve())

    def afresh(self) -> "Install":
        """Take a new data folder, so that no measurement sees another's chats or lessons."""
        self._data = self._folder / f"data{next(self._numbers)}"
        return self

    def python(self, *arguments: str, **streams: object) -> subprocess.Popen:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GREENROOM_")}
        variables |= {"GREENROOM_BASE_URL": self._url, "GREENROOM_DATA_DIR": str(self._data)}
        options = {"cwd": self._folder / "site", "stdout": subprocess.DEVNULL, "text": True} | streams
        return subprocess.Popen([sys.executable, *arguments], env=variables, **options)

    def command(self, *arguments: str) -> float:
        return cpu_seconds(self.python("-m", "greenroom", *arguments))

    def run_with_a_lesson(self) -> float:
        cpu_seconds(self.python("-c", STORE_A_LESSON))
        return self.command("run", *TASK)

    def fix_project(self) -> float:
        project = "--project", str(self._folder / "shop"), "--mode", "change"
        return self.command("run", shop.TASK, *project, "--require-verified")

    def pytest_alone(self) -> float:
        return cpu_seconds(
            self.python("-m", "pytest", "-p", "no:cacheprovider", cwd=self._folder / "shop"), (1,)
        )

    def first_page(self) -> float:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server = self.python("-m", "greenroom", "serve", "--port", str(port))
        try:
            for _ in range(600):
                with suppress(requests.ConnectionError):
                    requests.get(f"http://127.0.0.1:{port}", timeout=120).raise_for_status()
                    break
                time.sleep(0.2)
            else:
                raise TimeoutError("The page never came.")
        finally:
            server.kill()
        return cpu_seconds(server, (-9,))

    def mcp_tools(self) -> float:
        server = self.python("-m", "greenroom", "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "b", "version": "1"},
        }
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline()) if "id" in message else None
        server.kill()
        assert answer["result"]["tools"]
        return cpu_seconds(server, (-9,))


ROWS: dict[str, Callable[[Install], float]] = {
    "`--version`": lambda install: install.command("--version"),
    "`list`": lambda install: install.command("list"),
    "A one-line run on a server": lambda install: install.command("run", *TASK),
    "The same with a lesson stored": Install.run_with_a_lesson,
    "A tiny project": Install.fix_project,
    "Its pytest alone": Install.pytest_alone,
    "`serve` to its first page": Install.first_page,
    "`mcp` to its tools": Install.mcp_tools,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="*", default=[Path(__file__).parent.parent])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="only the rows whose name has this word")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, FakeServer(scripted) as server:
        installs = [
            Install(each, Path(folder, str(n)), server.url) for n, each in enumerate(options.checkouts)
        ]
        print("| CPU seconds |", " | ".join(each.resolve().name for each in options.checkouts), "|")
        print("|---" * (1 + len(installs)) + "|")
        for name, measure in ROWS.items():
            if options.only in name:
                rounds = [[measure(each.afresh()) for each in installs] for _ in range(options.repeats)]
                least = map(min, zip(*rounds, strict=True))
                print(f"| {name} |", " | ".join(f"{seconds:.2f}" for seconds in least), "|", flush=True)


if __name__ == "__main__":
    main()
