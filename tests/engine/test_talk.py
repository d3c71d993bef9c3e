"""The agents talk: in their own words, with nothing run, and with the chat's code left as it was."""

import json

import pytest
from msgspec.structs import replace

from greenroom import InputError
from greenroom.core.coding.applying import apply_change, is_applied
from greenroom.core.coding.events import Checked, Opened
from greenroom.core.coding.talk.agreement import start_work
from greenroom.core.coding.trust.answering import answer
from greenroom.core.log.limits import with_limit
from greenroom.core.log.terminations import MaxTurns
from greenroom.core.prose import called_on, sentences_in, spoken_to
from greenroom.core.teams.files import preset
from tests.conftest import finish, sources, until
from tests.engine.prefixes import assert_every_prefix_ends_the_same
from tests.projects import shop as shops
from tests.scripted import APPROVE, RIGHT, TASK, Scripted, call, code, critique, prompt_of, wants

QUESTION = "Should I use a dict or a Counter?"
NAMES = "Coder", "Critic", "Reviewer"
SUMMARY = json.dumps({"agreed": ["Use a Counter.", "Fold the case."], "open": ["Do digits count?"]})


def summing(*replies, summary=SUMMARY):
    """The script of the agent who sums up. Its last reply repeats."""
    left = list(replies)
    return lambda request: summary if "Sum up" in prompt_of(request) else left.pop(0) if left[1:] else left[0]


def talkers(**scripts):
    usual = {
        "Dispatcher": wants("talk"),
        "Coder": ["A Counter, for most_common.", "PASS"],
        "Critic": ["It would count The and the apart.", "PASS"],
        "Reviewer": summing("A Counter, with the case folded.", "PASS"),
    }
    return Scripted(**usual | scripts)


def spoken(chat):
    return [said.source for said in chat.log.messages if not said.passed]


def small(model):
    model.status = replace(model.status, small=True)
    return model


def test_a_design_question_is_discussed_and_summed_up(begin):
    done = finish(chat := begin(model := talkers(), QUESTION))
    assert spoken(chat) == ["user", "Coder", "Critic", "Reviewer", "Reviewer"]
    assert [said.source for said in chat.log.messages if said.passed] == ["Coder", "Critic"]
    assert "Coder: A Counter, for most_common." in model.prompts("Critic")[0]
    assert "Critic: It would count The and the apart." in model.prompts("Reviewer")[0]
    result = done.result
    assert (result.mode, result.status, result.code) == ("talk", "answered", None)
    assert (result.agreed, result.undecided) == (("Use a Counter.", "Fold the case."), ("Do digits count?",))
    assert result.text.endswith("- Fold the case.\n\n**Still open**\n- Do digits count?")


def test_a_greeting_gets_one_reply(play):
    done = play(talkers(Dispatcher=wants("greeting"), Coder="Hello!"), "Hi team!")
    assert (sources(done), done.result.text, done.result.agreed) == (["user", "Coder"], "Hello!", ())


@pytest.mark.parametrize(("words", "calls"), [("hi", 0), ("你好！", 0), ("Hi team, which is faster?", 1)])
def test_a_common_greeting_asks_no_dispatcher(play, words, calls):
    assert play(model := talkers(), words).result.mode == "talk"
    assert len(model.requests["Dispatcher"]) == calls


def test_code_in_talk_is_neither_run_nor_kept(begin):
    done = finish(chat := begin(talkers(Coder=[f"Like so:\n{code('Counter(words)')}", "PASS"]), QUESTION))
    assert "Counter(words)" in done.messages[1].content
    assert not any(isinstance(event, Checked) for event in done.events)
    assert chat.log.run.state.offered is None


def test_a_chosen_mode_asks_no_dispatcher(play):
    play(model := talkers(), "Write double(n).", mode="talk")
    assert model.requests["Dispatcher"] == []


@pytest.mark.parametrize(
    "words", ["Critic, do you agree with Coder?", "@critic agreed", "Critic，你同意吗？"]
)
def test_whoever_is_addressed_answers_alone(begin, words):
    finish(chat := begin(model := talkers(), QUESTION))
    model.scripts |= {"Critic": "Only in part.", "Dispatcher": wants("change")}
    chat.send(words)
    done = finish(chat)
    assert (sources(done)[-2:], done.result.text) == (["user", "Critic"], "Only in part.")
    assert done.result.agreed


def test_an_opinion_asked_of_one_agent_is_no_review_by_all(begin):
    finish(chat := begin(model := Scripted(Coder=code(RIGHT))))
    model.scripts |= {"Dispatcher": wants("review"), "Critic": "It takes strings too."}
    chat.send("Critic, name its weak spot.")
    assert (sources(done := finish(chat))[-2:], done.result.mode) == (["user", "Critic"], "talk")


def test_a_name_before_a_task_does_not_make_it_talk(begin):
    finish(chat := begin(model := talkers(), QUESTION))
    model.scripts |= {"Dispatcher": wants("change"), "Coder": code(RIGHT), "Reviewer": APPROVE}
    chat.send("Critic, you are right. Write it that way.")
    assert finish(chat).result.code.strip() == RIGHT


def test_an_agent_who_is_called_on_speaks_next(begin):
    finish(chat := begin(talkers(Coder=["A Counter. Reviewer, is that too clever?", "PASS"]), QUESTION))
    assert spoken(chat)[:4] == ["user", "Coder", "Reviewer", "Critic"]


def test_two_who_keep_calling_on_each_other_come_to_an_end(begin):
    def asking(name):
        return [f"{name}, and point {number}?" for number in range(9)]

    done = finish(chat := begin(talkers(Coder=asking("Critic"), Critic=asking("Coder")), QUESTION))
    assert (spoken(chat).count("Coder"), done.stop_reason) == (3, "The discussion is over")


def test_what_was_said_before_is_not_said_again(begin):
    echo = "A Counter, for most_common."
    model = small(talkers(Critic=echo, Reviewer=summing(f"{echo} It needs an import.\nCoder: I agree.")))
    done = finish(chat := begin(model, QUESTION, mode="talk"))
    assert [said.passed for said in chat.log.messages] == [False, False, True, False, False]
    assert done.messages[3].content == "It needs an import."


def test_a_line_in_a_colleagues_name_goes_whole(play):
    done = play(talkers(Critic=["Case matters.\nCoder: I will call `lower()` first.", "PASS"]), QUESTION)
    assert done.messages[2].content == "Case matters."


def test_a_small_models_comment_is_begun_with_its_name_and_is_in_the_users_language(play):
    done = play(model := small(talkers(Critic="Critic: 大小写要分开。")), "用字典还是计数器？", mode="talk")
    first, comment = model.requests["Coder"][0], model.requests["Critic"][0]
    assert (first.opening, comment.opening, comment.stop) == ("", "Critic:", ("\n\n",))
    assert "请用中文回答" in prompt_of(comment)
    assert done.messages[2].content == "大小写要分开。"


def test_the_selector_picks_among_those_yet_to_speak(begin):
    model = talkers(Selector=['{"speaker": "Reviewer"}', '{"speaker": "Critic"}'])
    finish(chat := begin(model, QUESTION, preset("code-review").replace(policy="selector")))
    assert spoken(chat)[:4] == ["user", "Reviewer", "Critic", "Coder"]


def test_by_hand_the_user_picks_and_ends_and_may_give_the_task_instead(begin):
    finish(chat := begin(model := talkers(), QUESTION, preset("code-review").replace(policy="manual")))
    for choice in "Critic", "Coder", "End the run":
        chat.send(choice)
        done = finish(chat)
    assert (spoken(chat), len(done.result.agreed)) == (["user", "Critic", "Coder", "Reviewer"], 2)
    chat.send("And a list?")
    assert finish(chat).state == "waiting"
    model.scripts["Dispatcher"] = wants("change")
    chat.send("Write it.")
    assert finish(chat).result.mode == "change"


def test_the_teams_limits_hold(play):
    done = play(talkers(), QUESTION, with_limit(preset("code-review"), MaxTurns, limit=2))
    assert (sources(done), done.stop_reason) == (
        ["user", "Coder", "Critic"],
        "Maximum number of turns 2 reached.",
    )


def test_one_call_makes_the_agreement_the_task_and_everyone_sees_it(begin):
    claim = json.dumps({"agreed": ["assert double(2) == 4"], "open": []})
    finish(chat := begin(model := talkers(Reviewer=summing("Fine.", summary=claim)), QUESTION))
    model.scripts |= {"Coder": code(RIGHT), "Critic": critique(), "Reviewer": APPROVE}
    start_work(chat)
    done = finish(chat)
    assert (done.result.status, done.checks, done.result.agreed) == ("unverified", (), ())
    assert "It would count The and the apart." in model.prompts("Coder")[-1]
    assert all("- assert double(2) == 4" in model.prompts(name)[-1] for name in NAMES)
    with pytest.raises(InputError, match="Nothing has been agreed"):
        start_work(chat)


def test_a_change_of_mind_replaces_the_agreement(begin):
    finish(chat := begin(model := talkers(), QUESTION))
    model.scripts |= {"Coder": "Then a dict.", "Reviewer": summing("Yes.", summary='{"agreed": ["A dict."]}')}
    chat.send("I would rather have no import.")
    assert finish(chat).result.agreed == ("A dict.",)


def test_a_new_wish_leads_the_summary_and_reaches_the_work(begin):
    finish(chat := begin(model := small(talkers()), QUESTION, mode="talk"))
    summary = json.dumps({"decision": "Sort ties by name.", "agreed": ["Use a Counter."], "open": []})
    model.scripts |= {
        "Coder": "Sort them.",
        "Critic": "Capitals?",
        "Reviewer": summing("No.", summary=summary),
    }
    chat.send("Ties go in alphabetical order.", mode="talk")
    assert finish(chat).result.agreed == ("Sort ties by name.", "Use a Counter.")
    quoted = 'last message is: "Ties go in alphabetical order."'
    critic, (judge, sum_up) = model.prompts("Critic")[-1], model.prompts("Reviewer")[-2:]
    assert [quoted in each for each in (critic, judge, sum_up)] == [True, False, True]
    model.scripts |= {"Coder": code(RIGHT), "Critic": critique(), "Reviewer": APPROVE}
    start_work(chat)
    finish(chat)
    assert model.prompts("Reviewer")[-1].count("- Sort ties by name.") == 1


@pytest.mark.parametrize("ends_in_summary", [True, False])
def test_a_small_coder_gets_the_summary_and_the_last_wish_in_place_of_the_talk(begin, ends_in_summary):
    finish(chat := begin(model := small(talkers()), QUESTION, mode="talk"))
    if not ends_in_summary:
        model.scripts["Critic"] = "Digits are words too."
        chat.send("Critic, do digits count?")
        finish(chat)
    model.scripts |= {"Coder": code(RIGHT), "Critic": critique(), "Reviewer": APPROVE}
    start_work(chat)
    finish(chat)
    prompt = model.prompts("Coder")[-1]
    assert QUESTION in prompt and "- Use a Counter." in prompt
    assert prompt.endswith(f'here: "{QUESTION}", and then: "Go ahead, as agreed."') == ends_in_summary
    assert ("It would count The and the apart." in prompt) != ends_in_summary


def test_each_answers_the_last_colleague_who_had_something_to_say(play):
    play(model := talkers(Coder=["A Counter.", "PASS"]), QUESTION)
    assert "Coder's answer" in model.prompts("Critic")[0]
    assert "Settle Critic's last point" in model.prompts("Reviewer")[0]
    play(model := talkers(Critic="PASS"), QUESTION)
    assert "Settle Coder's last point" in model.prompts("Reviewer")[0]


@pytest.mark.parametrize("is_small", [False, True])
def test_only_a_capable_model_is_offered_a_pass(play, is_small):
    play(model := small(talkers()) if is_small else talkers(), QUESTION, mode="talk")
    assert ("PASS" in model.prompts("Critic")[0]) != is_small


def test_a_capable_reviewer_hears_the_critic_at_work(play):
    play(model := Scripted(Coder=code(RIGHT), Critic=critique(findings="It takes strings too.")))
    assert "Critic: It takes strings too." in model.prompts("Reviewer")[0]


@pytest.mark.parametrize(
    ("reply", "passes"),
    [("PASS", True), ("A Counter, for most_common.", True), ("It would count The and the apart.", False)],
)
def test_one_who_is_asked_may_stand_by_its_words_but_not_take_a_colleagues(begin, reply, passes):
    finish(chat := begin(model := talkers(), QUESTION))
    model.scripts["Critic"] = reply
    chat.send("Critic, what do you say?")
    finish(chat)
    assert (chat.log.messages[-1].source, chat.log.messages[-1].passed) == ("Critic", passes)


def test_the_users_own_question_is_not_left_open(play):
    summary = json.dumps({"agreed": ["A Counter."], "open": [QUESTION]})
    assert play(talkers(Reviewer=summing("Yes.", summary=summary)), QUESTION).result.undecided == ()


@pytest.mark.parametrize("mode", ["change", "talk"])
def test_a_typed_option_does_not_swallow_a_check(begin, mode):
    finish(chat := begin(talkers(), TASK, preset("code-review").replace(policy="manual"), mode=mode))
    before = len(chat.log.events)
    with pytest.raises(InputError, match="can bring no checks"):
        chat.send("Coder", checks="assert double(3) == 7")
    assert len(chat.log.events) == before


def test_a_message_interrupts_a_discussion(begin):
    chat = begin(model := talkers(Critic="Well..."), QUESTION)
    until(lambda: any(live.text == "Well..." for live in chat.live))
    model.scripts |= {"Coder": code(RIGHT), "Critic": critique(), "Reviewer": APPROVE}
    chat.send(TASK)
    assert (finish(chat).result.status, chat.resumable) == ("verified", False)


def test_the_code_its_status_and_its_questions_outlast_talk(begin):
    model = Scripted(Coder=[code("def double(n):\n    return n * n"), code(RIGHT)])
    first = finish(chat := begin(model)).result
    model.scripts |= {"Dispatcher": wants("greeting"), "Coder": "You are welcome."}
    for words in "Thanks!", "Really, thanks.":
        chat.send(words)
        result = finish(chat).result
        assert (result.status, result.kept, result.questions) == ("answered", first, first.questions)
    used, question = chat.log.usage, first.questions[0]
    answer(chat, {question.call: question.options[1]})
    assert (finish(chat).result.code.strip(), chat.log.usage) == (RIGHT, used)


def test_a_check_that_comes_with_talk_ends_the_old_status(begin):
    finish(chat := begin(Scripted(Coder=[code(RIGHT), "It would fail."]), team="single"))
    chat.send("What about this?", checks="assert double(3) == 7", adds=True, mode="talk")
    assert finish(chat).result.kept is None


def test_a_teams_own_tools_are_not_offered(play):
    play(model := Scripted(Agent="Four."), "What is 2 + 2?", "react", mode="talk")
    assert [request.tools for request in model.requests["Agent"]] == [()]


@pytest.fixture
def folder(tmp_path):
    (root := tmp_path / "shop").mkdir()
    (root / "tax.py").write_text("RATE = 0.21\n")
    return root


def test_on_a_project_they_read_and_nothing_runs(play, folder):
    model = talkers(window=32_000, Coder=[call("read_file", path="tax.py"), "The rate is fixed.", "PASS"])
    done = play(model, "Is the rate in a good place?", project=folder, test="exit 1")
    assert {tool.name for tool in model.requests["Coder"][0].tools} == {
        "read_file",
        "search_files",
        "list_files",
    }
    assert "RATE = 0.21" in model.prompts("Coder")[1]
    assert not any(isinstance(event, Opened | Checked) for event in done.events)


def test_for_a_small_model_the_project_is_searched(play, folder):
    play(model := small(talkers()), "Is the rate in a good place?", project=folder, mode="talk")
    assert "tax.py:1: RATE = 0.21" in model.prompts("Critic")[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("critic: why", ["Critic"]),
        ("Critic and Reviewer, your turn.", ["Critic", "Reviewer"]),
        ("I like it. What do you say, Reviewer?", ["Reviewer"]),
        ("Hey Critic, is that so?", ["Critic"]),
        ("Critic 你怎么看", ["Critic"]),
        ("Do you agree with Critic?", []),
        ("Thanks, Critic. Now write it.", []),
        ("Critic is right, so change it.", []),
        ("`Critic, no?`", []),
    ],
)
def test_whom_a_message_is_for(text, names):
    assert spoken_to(text, NAMES) == names


def test_to_answer_a_colleague_is_not_to_call_on_them():
    assert called_on("Critic, you are right.", NAMES) == []


def test_sentences_join_to_the_text_again():
    text = f"Use `a. b`. It is 2.5 times faster!\n\n1. First\n{code('x = 1. ')}\n好。行"
    assert ("".join(sentences_in(text)), len(sentences_in(text))) == (text, 6)


@pytest.mark.parametrize("policy", ["round-robin", "selector"])
def test_a_discussion_resumed_from_any_prefix_ends_the_same(service_with, policy):
    def steady(name):
        return lambda request: SUMMARY if request.schema else f"{name} read {len(prompt_of(request)) % 3}."

    service = service_with(talkers(Selector="Critic", **{name: steady(name) for name in NAMES}))
    (chat := service.new_chat(QUESTION)).send(QUESTION, team=preset("code-review").replace(policy=policy))
    assert_every_prefix_ends_the_same(service, chat)


def test_a_chat_that_has_only_talked_has_nothing_to_apply(begin, folder):
    finish(chat := begin(talkers(), QUESTION, project=folder))
    with pytest.raises(InputError, match="no change to apply"):
        apply_change(chat)


@pytest.mark.slow
def test_a_change_can_be_applied_after_talk_and_is_then_known_to_be(begin, shop):
    model = talkers(Coder=[shops.RIGHT, "It skipped the first price."])
    finish(chat := begin(model, shops.TASK, "single", project=shop, mode="change"))
    chat.send("Why was it wrong?")
    assert finish(chat).result.kept.status == "verified"
    assert apply_change(chat, only_verified=True) == ["shop/cart.py"]
    chat.send("Thanks!")
    assert (finish(chat).result.mode, is_applied(chat)) == ("talk", True)
