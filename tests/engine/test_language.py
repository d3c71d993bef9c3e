import pytest

from greenroom.core.engine.request_language import is_chinese
from tests.conftest import finish
from tests.scripted import RIGHT, TASK, Scripted, code

IN_CHINESE, IN_CHINESE_JSON = (
    "请用中文回答，除非用户要求别的语言。代码、名字和规定的关键词保持原样。",
    "JSON 里的句子请用中文写。键名、规定的取值、名字和代码保持原样。",
)

CHINESE_TASK = "写一个函数 double(n)，返回 n 的两倍。\nassert double(2) == 4"


@pytest.mark.parametrize(
    ("text", "chinese"),
    [
        (CHINESE_TASK, True),
        ("继续", True),
        ("@Critic 再看看", True),
        ("用 Python 写 quick sort", True),
        ("quick sort 怎么写？", True),
        ("def f(x):\n    return x\n\n這段程式有什麼問題", True),
        ('Write is_palindrome(text).\nassert is_palindrome("上海自来水来自海上")', False),
        ("Count the characters of '你好，世界'.", False),
        ("Translate 你好世界 into English, please.", False),
        ("Summarise this:\n月球的引力使海水隆起，于是有了潮汐。", False),
        ("関数を書いてください。", False),
        ("", False),
    ],
)
def test_a_request_is_chinese_by_its_own_words(text, chinese):
    assert is_chinese(text) is chinese


def test_a_chinese_task_gets_chinese_findings_and_reasons_and_the_same_code_prompt(play):
    model = Scripted(Coder=code(RIGHT))
    play(model, CHINESE_TASK)
    assert model.prompts("Critic")[0].endswith(IN_CHINESE_JSON)
    assert model.prompts("Reviewer")[0].endswith(IN_CHINESE_JSON)
    assert model.prompts("Coder")[0].replace(CHINESE_TASK, "").isascii()


def test_the_prompts_of_an_english_task_hold_no_chinese(play):
    model = Scripted(Coder=code(RIGHT))
    play(model, TASK)
    assert all(model.prompts(agent)[0].isascii() for agent in ("Coder", "Critic", "Reviewer"))


def test_the_latest_request_with_words_sets_the_language(begin):
    model = Scripted(Agent="潮汐来自月球。")
    chat = begin(model, "为什么有潮汐？", team="react")
    for follow_up in ("2 + 2", "Now say it again in English."):
        finish(chat)
        chat.send(follow_up)
    finish(chat)
    assert [prompt.endswith(IN_CHINESE) for prompt in model.prompts("Agent")] == [True, True, False]


def test_a_hand_edit_keeps_the_language(begin):
    model = Scripted(Coder=code(RIGHT))
    chat = begin(model, CHINESE_TASK)
    finish(chat)
    chat.send(
        "Check the code against these.",
        checks="assert double(3) == 6",
        version={"solution.py": "def double(n):\n    return 4"},
    )
    finish(chat)
    assert "Check the code against these." in model.prompts("Reviewer")[-1]
    assert model.prompts("Reviewer")[-1].endswith(IN_CHINESE_JSON)
