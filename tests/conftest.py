import json
import os
import socket
import time

import pytest

from greenroom.cli import main
from greenroom.core.engine.resources import Resources
from greenroom.core.engine.service import Service
from greenroom.core.log.registry import Registry
from greenroom.core.teams.files import preset
from greenroom.core.tools.builtin import ONLINE, builtin_tools
from greenroom.core.tools.toolbox import Toolbox
from greenroom.plugins import built_in
from greenroom.storage.chats import ChatStore
from greenroom.storage.database import Database
from greenroom.storage.transcripts import transcript
from tests.checker import Checker
from tests.commands.projects import add_venv, sandbox_of
from tests.fake_server import FakeServer
from tests.projects.folders import repository
from tests.projects.shop import SHOP
from tests.scripted import TASK, happy_team


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("GREENROOM_") or name == "OPENAI_API_KEY":
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def checker():
    return Checker()


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    add_venv(root := tmp_path_factory.mktemp("environment"))
    return root / ".venv"


@pytest.fixture
def shop(tmp_path, venv):
    """A project with a bug, which one of its tests shows."""
    sandbox_of("bubblewrap", "landlock")
    (repository(root := tmp_path / "shop", SHOP) / ".venv").symlink_to(venv)
    return root


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path / "greenroom.db")
    yield database
    database.close()


@pytest.fixture
def service_with(database, checker):
    """Each call is a fresh start of the program on the same database."""
    services = []

    def start(model, memory=None, checker=checker, tools=(), functions=(), plugins=(), approve=()):
        own = {tool.spec.name: tool for tool in (*builtin_tools(checker, "off", allow_private=False), *tools)}
        registry = Registry([*built_in(checker, database.snapshots), *plugins], functions)
        toolbox = Toolbox(own.values(), ONLINE)
        resources = Resources(lambda name: model, registry, memory, "", toolbox, approve=approve)
        services.append(Service(ChatStore(database), resources))
        return services[-1]

    yield start
    for service in services:
        service.close()


@pytest.fixture
def begin(service_with):
    def begin(model, task=TASK, team="code-review", memory=None, tools=(), functions=(), **options):
        chat = service_with(model, memory, tools=tools, functions=functions).new_chat(task)
        chat.send(task, team=preset(team) if isinstance(team, str) else team, **options)
        return chat

    return begin


@pytest.fixture
def play(begin):
    return lambda *arguments, **options: finish(begin(*arguments, **options))


@pytest.fixture
def server(monkeypatch, tmp_path):
    with FakeServer(happy_team) as server:
        monkeypatch.setenv("GREENROOM_BASE_URL", server.url)
        monkeypatch.setenv("GREENROOM_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setenv("GREENROOM_NO_MEMORY", "1")
        yield server


@pytest.fixture
def greenroom(server, capsys):
    def call(*arguments, status=0):
        assert main(arguments) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed

    return call


def finish(chat):
    assert chat.wait(30)
    assert chat.error is None
    return transcript(chat)


def sources(document):
    return [message.source for message in document.messages]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (seen := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return seen


@pytest.fixture
def dead_address():
    """A port that is ours and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
