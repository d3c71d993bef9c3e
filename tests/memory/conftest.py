import pytest

from greenroom.core.memory.embedder import Embedder
from greenroom.core.memory.memory import Memory
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore


class MissingEmbedder:
    problem = "no network"

    def embed(self, texts):
        return None


@pytest.fixture(scope="session")
def embedder():
    return Embedder()


@pytest.fixture
def open_memory(tmp_path):
    """Each call is as a new process on the same database. Without an embedder it matches by keywords."""

    def open_memory(embedder=None, **options):
        return Memory(LessonStore(Database(tmp_path / "memory.db")), embedder or MissingEmbedder(), **options)

    return open_memory


@pytest.fixture
def memory(open_memory):
    return open_memory()
