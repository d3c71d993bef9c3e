import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from greenroom.core.errors import InputError
from greenroom.core.memory.memory import MAX_NOTES, MAX_TEXT

TASK = "Write a function to merge overlapping intervals."


def learn(memory, text="Sort by start first.", task=TASK, owner="ann", importance=0.5):
    return memory.learn(owner, task=task, text=text, evidence="got [[3, 4]]", importance=importance)


def test_keywords_stand_in_with_a_notice_and_recall_only_what_is_related(memory):
    english = learn(memory)
    chinese = memory.learn(
        "ann", task="编写一个函数，合并重叠的区间。", text="先排序。", evidence="", importance=1, scope="a"
    )
    assert memory.recall("ann", "Write a function for merging intervals\nassert f([]) == []") == [english]
    assert [memory.recall("ann", "写一个函数把重叠区间合并", scope=scope) for scope in "ab"] == [
        [chinese],
        [],
    ]
    assert memory.recall("ann", "Write a function to reverse a string.") == []
    assert memory.recall("ann", "编写一个函数，反转字符串。") == []
    assert "keywords" in memory.notice


def test_notes_are_always_recalled_and_do_not_count_against_the_limit(memory):
    learn(memory, "Minor.", importance=0.2)
    major = learn(memory, "Major.", importance=0.9)
    note = memory.note("ann", "Always use type hints")
    assert memory.note("ann", "always use  type hints.") == note
    assert memory.recall("ann", TASK, limit=1) == [note, major]
    assert memory.recall("ann", "Tell a joke") == [note]


def test_no_owner_sees_or_changes_anothers_lessons(memory):
    lesson = learn(memory)
    assert (memory.recall("bob", TASK), memory.search("bob"), memory.export("bob")) == ([], [], "[]")
    with pytest.raises(InputError, match="no lesson"):
        memory.edit("bob", lesson.id, "Mine now")
    memory.judge("bob", [lesson.id], helped=False)
    memory.delete("bob", lesson.id)
    assert learn(memory, owner="bob").id != lesson.id
    memory.forget("bob")
    assert (memory.search("ann"), memory.search("bob")) == ([lesson], [])


def test_duplicates_merge_even_when_they_arrive_together(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: learn(memory, text), ["Sort first.", "sort  first", "SORT FIRST"]))
    [lesson] = memory.search("ann")
    assert lesson.importance == pytest.approx(0.7)


def test_unhelpful_lessons_fade_and_go_but_notes_stay(memory):
    bad, good, note = learn(memory, "Bad."), learn(memory, "Good."), memory.note("ann", "Be brief")
    memory.judge("ann", [good.id], helped=True)
    for _ in range(4):
        memory.judge("ann", [bad.id, note.id], helped=False)
    assert [(x.text, x.helped, x.failed) for x in memory.recall("ann", TASK)[1:]] == [
        ("Good.", 1, 0),
        ("Bad.", 0, 4),
    ]
    memory.judge("ann", [bad.id, note.id], helped=False)
    assert [lesson.text for lesson in memory.search("ann")] == ["Be brief", "Good."]


def test_a_full_store_drops_its_least_important_lesson(open_memory):
    memory = open_memory(capacity=2)
    memory.note("ann", "Note")
    for text, importance in [("High", 0.9), ("Low", 0.3), ("New", 0.2)]:
        learn(memory, text, importance=importance)
    assert [lesson.text for lesson in memory.search("ann")] == ["Note", "New", "High"]


def test_two_processes_see_each_others_changes(open_memory):
    page, command = open_memory(), open_memory()
    lesson = learn(command)
    assert page.recall("ann", TASK) == [lesson]
    edited = command.edit("ann", lesson.id, "Touching intervals merge too.")
    assert page.recall("ann", TASK) == [edited]
    command.delete("ann", lesson.id)
    later = learn(command, "Another")
    assert page.recall("ann", TASK) == [later]
    assert later.id != lesson.id


@pytest.mark.parametrize("query", ["c++", "don't", "排序", "100%", '"; DROP'])
def test_search_takes_its_query_as_text(memory, query):
    learn(memory)
    lesson = learn(memory, "C++ don't 先排序 100% \"; DROP")
    assert memory.search("ann", query) == [lesson]


def test_export_is_json_without_the_owner(memory):
    learn(memory, "先排序 \ud800")
    [lesson] = json.loads(memory.export("ann"))
    assert (lesson["text"], lesson["task"], lesson["evidence"]) == ("先排序 ?", TASK, "got [[3, 4]]")
    assert "owner" not in lesson


def test_a_models_text_is_cut_to_size_and_a_users_is_refused(memory):
    assert len(learn(memory, "x" * 5000).text) == MAX_TEXT
    with pytest.raises(InputError, match="limit is 1,000"):
        memory.note("ann", "x" * 5000)
    with pytest.raises(InputError, match="empty"):
        memory.note("ann", " \n")
    with pytest.raises(InputError, match="Importance"):
        learn(memory, importance=float("nan"))
    for number in range(MAX_NOTES):
        memory.note("ann", f"Note {number}")
    with pytest.raises(InputError, match="standing notes already"):
        memory.note("ann", "One more")


@pytest.mark.slow
def test_torch_stays_unloaded_until_there_is_something_to_compare(tmp_path):
    program = """
import pathlib, sys
from greenroom.core.memory.embedder import Embedder
from greenroom.core.memory.memory import Memory
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore
memory = Memory(LessonStore(Database(pathlib.Path(sys.argv[1]))), Embedder())
memory.note("ann", "Be brief")
memory.recall("ann", "Sort a list")
memory.learn("ann", task="Sort a list", text="Copy it first", evidence="", importance=0.5)
memory.search("ann")
print({"torch", "transformers"} & sys.modules.keys())
"""
    command = [sys.executable, "-c", program, tmp_path / "memory.db"]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).strip() == "set()"
