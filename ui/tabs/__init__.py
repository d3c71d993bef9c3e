"""What the page's script may ask of the server: a class for each part of the page."""

from ...core.bench.benchmarks import Benchmarks
from ...core.engine.service import Service
from ...storage.database import Database
from .chat import ChatTab
from .code import CodeView
from .compare import CompareTab
from .history import History
from .memory import MemoryTab
from .open_chats import Chats
from .projects import Projects
from .team_menu import Teams
from .teams import TeamsTab
from .trace import TraceView


def all_tabs(
    service: Service, database: Database, benchmarks: Benchmarks, projects: Projects
) -> dict[str, object]:
    resources = service.resources
    chats, teams = Chats(service, projects), Teams(resources, database)
    tabs = {
        "chat": ChatTab(chats, teams, database),
        "code": CodeView(chats),
        "trace": TraceView(chats),
        "history": History(chats, database),
        "teams": TeamsTab(teams),
        "compare": CompareTab(benchmarks, teams, chats, database),
    }
    return tabs | ({"memory": MemoryTab(resources.memory)} if resources.memory else {})
