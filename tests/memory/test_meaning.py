"""On the real embedding model."""

import pytest

from greenroom.core.memory.embedder import Embedder
from tests.memory.pairs import PAIRS

pytestmark = pytest.mark.slow

TASK, TEXT, _, CHINESE = PAIRS[0]


@pytest.fixture
def memory(open_memory, embedder):
    return open_memory(embedder)


def learn(memory, task=TASK, text=TEXT):
    return memory.learn("ann", task=task, text=text, evidence="", importance=0.5, scope="shop")


def test_related_tasks_recall_their_lesson_in_either_language_and_rarely_another(memory):
    lessons = [learn(memory, task, text) for task, text, *_ in PAIRS]
    right = wrong = 0
    for lesson, (_, _, *related) in zip(lessons, PAIRS, strict=True):
        for task in related:
            recalled = memory.recall("ann", task, limit=len(PAIRS), scope="shop")
            right += lesson in recalled
            wrong += len(recalled) - (lesson in recalled)
    print(f"{right} of 24 right, {wrong} of 264 wrong")
    assert right >= 18
    assert wrong <= 5
    assert memory.recall("ann", "Write a function to send an email with an attachment.", scope="shop") == []
    assert memory.notice == ""


def test_a_rewording_merges_but_another_lesson_from_the_same_task_does_not(memory):
    first = learn(memory)
    merged = learn(memory, text="Before merging, sort intervals by their start.")
    assert (merged.id, merged.text) == (first.id, "Before merging, sort intervals by their start.")
    assert learn(memory, text="Return an empty list for empty input.").id != first.id


def test_a_merge_keeps_the_owners_wording(memory):
    lesson = memory.edit("ann", learn(memory).id, "Before merging, sort intervals by their start.")
    assert learn(memory).text == lesson.text


def test_an_edit_changes_what_a_lesson_is_found_by(memory):
    lesson = learn(memory)
    assert memory.search("ann", "闰年有366天") == []
    edited = memory.edit("ann", lesson.id, "A leap year has 366 days.")
    assert memory.search("ann", "闰年有366天") == [edited]


def test_lessons_stored_without_the_model_get_vectors_later(open_memory, memory, tmp_path):
    (tmp_path / "empty").mkdir()
    without = open_memory(Embedder(str(tmp_path / "empty")))
    lesson = learn(without)
    assert [without.recall("ann", task, scope="shop") for task in (TASK, CHINESE)] == [[lesson], []]
    assert "did not load" in without.notice
    assert memory.recall("ann", CHINESE, scope="shop") == [lesson]
