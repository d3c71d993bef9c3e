"""A capable model reads, edits and runs with tools, and Critic shows the request with a test first."""

import subprocess
import sys
import time

import pytest

from greenroom.core.coding.accepting import accept_tests
from greenroom.core.log.events import ToolDone
from greenroom.core.teams.files import preset
from greenroom.core.workspace.files import File
from tests.conftest import finish, sources, until
from tests.engine.prefixes import assert_every_prefix_ends_the_same
from tests.projects.folders import contents, repository, write
from tests.projects.shop import CART, FIXED, RIGHT, TASK, TESTS, whole
from tests.scripted import APPROVE, REVISE, Scripted, call, prompt_of

pytestmark = pytest.mark.slow

MEND = call("edit_file", path="shop/cart.py", old="prices[1:]", new="prices")
ROUND_UP = "Tax is to be rounded up."
ROUND = call("edit_file", path="shop/tax.py", old="net // 5", new="-(-net // 5)")


def adding_test(assertion, name="up"):
    test = f"from shop.tax import with_tax\n\n\ndef test_{name}():\n    assert {assertion}\n"
    return call("write_file", path=f"tests/test_{name}.py", content=test)


def capable(**scripts):
    return Scripted(window=128_000, **{"Critic": "I see no gap."} | scripts)


def outputs(chat):
    return [event.output.text for event in chat.log.events if isinstance(event, ToolDone)]


@pytest.fixture
def green(shop):
    return write(shop, {"shop/cart.py": FIXED})


def test_a_small_fix_takes_two_calls_and_leaves_the_folder_alone(play, shop):
    model = capable(Coder=[MEND, "The first price was skipped."])
    result = play(model, TASK, "single", project=shop).result
    assert (result.status, [each.text for each in result.changes]) == ("verified", [FIXED])
    first, second = model.prompts("Coder")
    assert "prices[1:]" in first and "Prices are whole cents." in first and second.startswith(first)
    assert (shop / "shop/cart.py").read_text() == CART


def test_an_agent_may_finish_in_the_reply_that_edits(play, shop):
    model = capable(Coder=MEND + call("finish", message="The first price was skipped."))
    done = play(model, TASK, "single", project=shop)
    assert (done.result.status, done.messages[-1].content) == ("verified", "The first price was skipped.")
    assert len(model.requests["Coder"]) == 1


@pytest.mark.parametrize("first", [ROUND, MEND.replace("1:", "2:")], ids=["fails", "is refused"])
def test_a_turn_goes_on_if_the_edit_before_its_finish(play, shop, first):
    model = capable(Coder=[first + call("finish", message="Done."), MEND + call("finish", message="Now.")])
    done = play(model, TASK, "single", project=shop)
    assert (done.result.status, done.messages[-1].content) == ("verified", "Now.")


def test_a_run_with_tools_resumes_from_every_prefix(service_with, shop):
    def coder(request):
        return call("finish", message="Mended.") if "Changed" in prompt_of(request) else MEND

    service = service_with(capable(Coder=coder))
    chat = service.new_chat(TASK)
    test = "python -c 'from tests.test_cart import *; test_total()'"
    chat.send(TASK, team=preset("single"), project=shop, test=test)
    assert_every_prefix_ends_the_same(service, chat)


def test_a_kill_in_the_middle_of_a_command_loses_no_step(greenroom, server, shop, monkeypatch):
    waiting = call("run_command", command="echo 'NOTE = 1' >> shop/tax.py; sleep 3")
    server.reply = lambda body: [MEND, waiting, "Mended."][str(body["messages"]).count("Changed: ")]
    monkeypatch.setenv("GREENROOM_STYLE", "tools")
    before, arguments = contents(shop), ["run", TASK, "--team=single", "--mode=change", f"--project={shop}"]
    with subprocess.Popen([sys.executable, "-m", "greenroom", *arguments]) as process:
        until(lambda: len(server.requests) == 2, 60)
        time.sleep(1)
        process.kill()
    (chat,) = greenroom("list", "--json")
    result = greenroom("resume", chat["id"], "--json")["result"]
    assert (result["status"], len(server.requests)) == ("verified", 3)
    assert result["changes"][1]["text"].count("NOTE") == 1 and contents(shop) == before


def test_critic_reproduces_first_and_accepting_its_test_verifies(begin, green):
    model = capable(
        Critic=[
            adding_test("with_tax(1) == 2") + call("finish", message="One cent gets no tax."),
            "I see no gap.",
        ],
        Coder=[ROUND, "It rounds up now."],
    )
    done = finish(chat := begin(model, ROUND_UP, project=green))
    assert sources(done) == ["user", "Critic", "Coder", "Critic", "Reviewer"]
    assert [(each.before, each.after) for each in done.result.proposed_tests] == [("failed", "passed")]
    assert done.result.status == "unverified"
    assert "One cent gets no tax." in model.prompts("Coder")[0]
    assert "+    return net + -(-net // 5)" in model.prompts("Reviewer")[0]
    accept_tests(chat)
    assert finish(chat).result.status == "verified"


def test_critic_hears_that_its_test_shows_nothing_and_cannot_mend_the_code(begin, green):
    model = capable(
        Critic=[ROUND + adding_test("with_tax(5) == 6"), "Done.", "None can fail.", "I see no gap."],
        Coder=[ROUND, "It rounds up now."],
    )
    result = finish(chat := begin(model, ROUND_UP, project=green)).result
    assert "only tests may change" in outputs(chat)[0]
    assert "No new test fails" in model.prompts("Critic")[2]
    assert [each.name for each in result.changes] == ["shop/tax.py"]


def test_a_test_that_breaks_the_change_goes_straight_back_to_coder(play, shop):
    model = capable(
        Coder=[MEND, "Mended.", ROUND, "It rounds up now."],
        Critic=[adding_test("with_tax(1) == 2"), "One cent gets no tax.", "I see no gap."],
    )
    done = play(model, TASK, project=shop)
    assert sources(done) == ["user", "Coder", "Critic", "Coder", "Critic", "Reviewer"]
    assert (done.result.status, len(done.result.changes)) == ("verified", 3)


def test_critics_test_alone_is_never_the_result_in_place_of_a_change(play, green):
    breaking = call("edit_file", path="shop/tax.py", old="net // 5", new="1")
    model = capable(Critic=[adding_test("with_tax(1) == 2"), "It gets no tax."], Coder=[breaking, "Done."])
    result = play(model, ROUND_UP, project=green).result
    assert result.status == "failing" and "shop/tax.py" in [each.name for each in result.changes]


def test_a_fault_that_critic_showed_and_coder_left_is_in_the_result(play, shop):
    model = capable(Coder=[MEND, "Mended."], Critic=[adding_test("with_tax(1) == 2"), "It gets no tax."])
    result = play(model, TASK, project=shop).result
    assert [(each.claim, each.status) for each in result.findings] == [("It gets no tax.", "confirmed")]


def test_parameters_in_another_order_each_time_are_no_lost_tests(play, shop):
    shuffled = "import random\n\nimport pytest\n\n\n"
    shuffled += "@pytest.mark.parametrize('n, pair', [(n, ()) for n in random.sample(range(40), 40)])\n"
    write(shop, {"tests/test_many.py": f"{shuffled}def test_any(n, pair):\n    assert n >= 0\n"})
    assert play(capable(Coder=[MEND, "Mended."]), TASK, "single", project=shop).result.status == "verified"


def test_coder_hears_what_still_fails_within_its_turn(play, shop):
    model = capable(Coder=[ROUND, "Done.", MEND, "Now it is done."])
    assert play(model, TASK, "single", project=shop).result.status == "verified"
    assert "test_total" in model.prompts("Coder")[2].rpartition("Done.")[2]


def test_an_objection_that_stands_leads_the_result(play, shop):
    model = capable(Coder=[MEND, "Mended.", "The name is the user's own."], Reviewer=REVISE)
    result = play(model, TASK, project=shop).result
    assert (result.status, result.objection) == ("verified", "Reviewer: Name the argument better.")
    assert "Name the argument better." in model.prompts("Coder")[2]


def test_coders_answer_can_change_reviewers_mind(play, shop):
    model = capable(Coder=[MEND, "Mended.", "The name is the user's own."], Reviewer=[REVISE, APPROVE])
    assert play(model, TASK, project=shop).result.objection == ""
    assert "The name is the user's own." in model.prompts("Reviewer")[1]


def test_what_a_command_changes_is_a_version_and_a_failing_one_is_an_answer(begin, shop):
    commands = "cat missing.txt", r"sed -i 's/\[1:\]//' shop/cart.py; touch .env"
    model = capable(Coder=[*(call("run_command", command=each) for each in commands), "Mended."])
    done = finish(chat := begin(model, TASK, "single", project=shop))
    assert "Exit status 1" in outputs(chat)[0] and not done.messages[-1].notes
    assert (done.result.status, [each.name for each in done.result.changes]) == ("verified", ["shop/cart.py"])
    assert (shop / "shop/cart.py").read_text() == CART


def test_the_shell_sees_masks_and_no_credential_file(begin, shop):
    key = "sk-proj-" + "a1B2c3D4e5" * 5
    repository(shop, {"shop/keys.py": f'API_KEY = "{key}"\n'})
    write(shop, {".env": "PASSWORD=plum-tart-77\n"})
    reading = "(cat shop/keys.py .env; git show HEAD:shop/keys.py)"
    looking = call("run_command", command=f"{reading}; {reading} | rev")
    finish(chat := begin(capable(Coder=[looking + MEND, "Mended."]), TASK, "single", project=shop))
    assert "API_KEY" in (seen := outputs(chat)[0])
    assert not any(secret in text for secret in (key, "plum-tart-77") for text in (seen, seen[::-1]))


def test_run_checks_reports_on_the_current_version(begin, shop):
    model = capable(Coder=[call("run_checks") + MEND + call("run_checks"), "Mended."])
    finish(chat := begin(model, TASK, "single", project=shop))
    assert "passed 1 of 2" in outputs(chat)[0] and "passed 2 of 2" in outputs(chat)[2]


@pytest.mark.parametrize("first", [[], [call("list_files")]], ids=["at once", "after a call"])
def test_edits_in_a_reply_are_a_draft(play, shop, first):
    assert play(capable(Coder=[*first, RIGHT]), TASK, "single", project=shop).result.status == "verified"


def test_code_quoted_after_an_edit_changes_nothing(play, shop):
    model = capable(Coder=[MEND, "It was:\n```python\ndef total(prices):\n    return 0\n```"])
    assert [each.text for each in play(model, TASK, "single", project=shop).result.changes] == [FIXED]


def test_a_model_that_makes_no_usable_call_is_asked_for_drafts(begin, shop):
    model = capable(Coder=lambda request: call("open_sesame") if request.tools else RIGHT)
    assert finish(chat := begin(model, TASK, "single", project=shop)).result.status == "verified"
    assert any("no usable tool call" in note for note in chat.log.run.notes)


def test_a_changed_message_may_update_its_old_test(play, green):
    changed = whole("tests/test_cart.py", TESTS.replace("120", "125"))
    model = capable(Coder=[call("edit_file", path="shop/tax.py", old="5", new="4"), changed])
    result = play(model, "Tax is a quarter now.", "single", project=green).result
    assert [(each.changes_yours, each.after) for each in result.proposed_tests] == [(True, "passed")]
    assert len(model.prompts("Coder")) == 2


def test_a_change_may_update_a_table_of_parameters(play, green):
    table = "import pytest\nfrom shop.tax import with_tax\n\nCASES = [(1, 1), (5, 6)]\n\n\n"
    table += "@pytest.mark.parametrize('net, gross', CASES)\n"
    table += "def test_tax(net, gross):\n    assert with_tax(net) == gross\n"
    updating = call("edit_file", path="tests/test_tax.py", old="(1, 1)", new="(1, 2)")
    model = capable(Coder=ROUND + updating + call("finish", message="It rounds up."))
    project = write(green, {"tests/test_tax.py": table})
    result = play(model, ROUND_UP, "single", project=project, accept="all").result
    assert (result.status, len(model.prompts("Coder"))) == ("verified", 1)


def test_attached_files_get_tools_but_no_shell(play):
    model = capable(Coder=[call("edit_file", path="double.py", old="+ 1", new="* 2"), "Mended."])
    files = [File("double.py", "def double(n):\n    return n + 1\n")]
    result = play(model, "Mend it.\nassert double(2) == 4", "single", files=files).result
    assert result.status == "verified"
    assert "run_command" not in {tool.name for tool in model.requests["Coder"][0].tools}


def test_an_empty_folder_becomes_a_project(play, tmp_path):
    (root := tmp_path / "new").mkdir()
    model = capable(
        Coder=[call("write_file", path="double.py", content="double = lambda n: n * 2\n"), "Done."]
    )
    result = play(
        model, "Write it.", "single", project=root, checks="from double import *\nassert double(2) == 4"
    ).result
    assert (result.status, [each.name for each in result.changes]) == ("verified", ["double.py"])
