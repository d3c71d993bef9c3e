from threading import Event

import pytest

from greenroom.core.log.events import Recalled
from greenroom.core.memory.memory import Memory
from greenroom.core.workspace.files import File
from greenroom.storage.lessons import LessonStore
from tests.conftest import finish
from tests.memory.conftest import MissingEmbedder
from tests.scripted import RIGHT, TASK, WRONG, Scripted, code

pytestmark = pytest.mark.slow


@pytest.fixture
def memory(database):
    return Memory(LessonStore(database), MissingEmbedder())


def mended():
    return Scripted(Coder=[code(WRONG), code(RIGHT)])


def test_a_success_after_a_failure_leaves_a_lesson_that_the_next_run_uses(play, memory):
    play(mended(), memory=memory)
    (lesson,) = memory.search("local")
    assert lesson.task == TASK
    assert all(part in lesson.text for part in ("expected 4, got 3", RIGHT))

    model = Scripted(Coder=code(RIGHT))
    done = play(model, memory=memory)
    assert "n * 2" in model.prompts("Coder")[0]
    assert [list(event.lessons) for event in done.events if isinstance(event, Recalled)] == [[lesson.id]]
    assert [lesson.helped for lesson in memory.search("local")] == [1]


def test_a_failure_with_no_cure_teaches_nothing(play, memory):
    play(Scripted(Coder=code(WRONG)), memory=memory)
    assert memory.search("local") == []


def test_a_lesson_stays_with_the_code_that_it_came_from(play, memory):
    play(mended(), memory=memory, files=[File("maths.py", "def double(n):\n    return 0\n")])
    for name, is_recalled in ("other.py", False), ("maths.py", True):
        model = Scripted(Coder=code(RIGHT))
        play(model, memory=memory, files=[File(name, "def double(n):\n    return 0\n")])
        assert ("This passed" in model.prompts("Coder")[0]) == is_recalled


def test_a_first_time_success_teaches_nothing(play, memory):
    play(Scripted(Coder=code(RIGHT)), memory=memory)
    assert memory.search("local") == []


def test_standing_notes_reach_every_agent_and_unrelated_lessons_none(play, memory):
    memory.note("local", "Always use type hints.")
    memory.learn("local", task="Parse a CSV file.", text="Mind the quotes.", evidence="", importance=0.8)
    model = Scripted(Coder=code(RIGHT))
    play(model, memory=memory)
    prompts = [model.prompts(agent)[0] for agent in ("Coder", "Critic", "Reviewer")]
    assert all("type hints" in prompt and "Mind the quotes" not in prompt for prompt in prompts)


def test_stop_does_not_wait_for_the_embedding_model(begin, memory, monkeypatch):
    loaded = Event()
    monkeypatch.setattr(memory, "recall", lambda *arguments, scope: loaded.wait(60) and [])
    chat = begin(Scripted(), memory=memory)
    chat.pause()
    assert finish(chat).state == "paused"
    loaded.set()
