"""Chats about a project, from the task to the user's folder."""

import pytest
from msgspec.structs import replace

from greenroom import InputError
from greenroom.core.coding.applying import apply_change
from greenroom.core.coding.delivery import chat_patch
from greenroom.core.coding.lineage import lineage
from greenroom.core.engine import forks
from greenroom.core.errors import ModelError
from greenroom.core.teams.files import preset
from tests.conftest import finish, sources
from tests.engine.prefixes import assert_every_prefix_ends_the_same
from tests.projects.folders import contents, git, write
from tests.projects.shop import CART, FIXED, RIGHT, SHOP, TASK, TAX, TESTS, WRONG, whole
from tests.scripted import Scripted, call, code

pytestmark = pytest.mark.slow

DOCUMENTED = TAX.replace(":\n", ':\n    """A fifth more."""\n')


def names(result):
    return [change.name for change in result.changes]


def test_a_right_reply_is_verified_and_its_patch_applies_at_the_root(play, shop):
    before, model = contents(write(shop, {".env": "HIDDEN=walnut\n"})), Scripted(Coder=RIGHT)
    done = play(model, TASK, project=shop)
    result = done.result
    assert sources(done) == ["user", "Coder", "Critic", "Reviewer"]
    assert (result.status, names(result)) == ("verified", ["shop/cart.py"])
    assert (result.before.passed, result.report.passed, result.report.total) == (1, 2, 2)
    assert contents(shop) == before
    (prompt,) = model.prompts("Coder")
    assert all(part in prompt for part in ("sum(prices[1:])", "whole cents", "test_total"))
    assert "walnut" not in prompt
    assert "+    return with_tax(sum(prices))" in model.prompts("Reviewer")[0]
    git(shop, "apply", write(shop.parent, {"changes.patch": result.patch}) / "changes.patch")
    assert (shop / "shop/cart.py").read_text() == FIXED


@pytest.mark.parametrize(
    "reply",
    [
        WRONG,
        whole("tests/test_cart.py", TESTS.replace("120", "72")),
        whole("conftest.py", "collect_ignore = ['tests/test_cart.py']")
        + whole("tests/test_b.py", "def test(): 1"),
        whole("pytest.ini", "[pytest]\naddopts = -k count"),
        whole("../outside.py", "x = 1") + RIGHT,
        whole(".env", "HIDDEN="),
        code("def total(prices):\n    import os\n    os._exit(0)"),
        "It is all right as it is.",
    ],
    ids=["wrong", "test", "conftest", "configuration", "outside", "ignored", "exit", "words"],
)
def test_no_other_reply_is(play, shop, reply):
    before = contents(write(shop, {".env": "HIDDEN=walnut\n"}))
    assert play(Scripted(Coder=reply), TASK, "single", project=shop).result.status in ("failing", "none")
    assert contents(shop) == before


RENAME = "\n```diff\ndiff --git a/run.bat b/go.bat\nrename from run.bat\nrename to go.bat\n```"


def test_a_renamed_file_keeps_its_line_endings(begin, shop):
    write(shop, {"run.bat": b"echo hi\r\n"})
    finish(chat := begin(Scripted(Coder=RIGHT + RENAME), TASK, "single", project=shop))
    apply_change(chat)
    assert (shop / "go.bat").read_bytes() == b"echo hi\r\n"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (RIGHT + RENAME, "run.bat is executable"),
        (code("def fmt(cents):\n    return cents"), "web/zz.py"),
    ],
    ids=["executable", "elsewhere"],
)
def test_a_reply_that_cannot_be_applied_as_meant_is_refused_with_the_reason(play, shop, reply, reason):
    others = {f"shop/m{number}.py": f"def price{number}(x):\n    return x\n" for number in range(30)}
    write(shop, others | {"run.bat": "echo hi\n", "web/zz.py": "def fmt(c):\n    return str(c)\n"})
    (shop / "run.bat").chmod(0o755)
    result = play(Scripted(Coder=reply), "Fix each price in the cart", "single", project=shop).result
    assert (result.status, names(result)) == ("none", [])
    assert reason in result.notes[0]


def test_passing_tests_do_not_verify_a_change_that_only_adds_tests(play, shop):
    write(shop, {"shop/cart.py": FIXED})
    reply = whole("tests/test_new.py", "def test_new():\n    assert True")
    result = play(Scripted(Coder=reply), "Add a discount.", "single", project=shop).result
    assert (result.status, result.report.passed, len(result.proposed_tests)) == ("unverified", 2, 1)


def test_drafts_take_the_likely_places_in_turn(play, shop):
    write(shop, {"shop/cart.py": FIXED, "shop/tax.py": TAX.replace("5", "4")})

    def mend_what_is_shown(request):
        return (
            code(TAX) if "def with_tax" in request.messages[-1].content.split("current code")[-1] else WRONG
        )

    result = play(Scripted(Coder=mend_what_is_shown), TASK, "best-of-n", project=shop).result
    assert (result.status, names(result)) == ("verified", ["shop/tax.py"])


@pytest.mark.parametrize("is_applied", [False, True])
def test_a_follow_up_builds_on_the_change_and_reads_the_folder_again(begin, shop, is_applied):
    chat = begin(Scripted(Coder=[RIGHT, whole("shop/tax.py", DOCUMENTED)]), TASK, "single", project=shop)
    finish(chat)
    if is_applied:
        assert apply_change(chat) == ["shop/cart.py"]
    write(shop, {"tests/test_more.py": "def test_more():\n    assert True\n"})
    chat.send("Document with_tax.")
    result = finish(chat).result
    assert (result.status, result.report.passed) == ("unverified" if is_applied else "verified", 3)
    assert sorted(names(result)) == ["shop/cart.py", "shop/tax.py"][is_applied:]
    apply_change(chat)
    assert [(shop / f"shop/{name}.py").read_text() for name in ("cart", "tax")] == [FIXED, DOCUMENTED]
    assert lineage(chat.log.events, chat.log.run.registry)[-1].files["shop/tax.py"] == DOCUMENTED


def test_what_the_user_saved_since_is_never_overwritten(begin, shop):
    chat = begin(Scripted(Coder=RIGHT), TASK, "single", project=shop)
    finish(chat)
    write(shop, {"shop/cart.py": CART + "\n\nMINE = 1\n"})
    with pytest.raises(InputError, match="has changed since"):
        apply_change(chat)
    chat.send("Again, please.")
    assert any("shop/cart.py" in note for note in finish(chat).result.notes)
    apply_change(chat)
    assert (shop / "shop/cart.py").read_text() == FIXED + "\n\nMINE = 1\n"


def test_a_question_leaves_the_change_in_reach(begin, shop):
    chat = begin(Scripted(Coder=[RIGHT, "It left out the first price."]), TASK, "single", project=shop)
    patch = finish(chat).result.patch
    chat.send("What was wrong?", mode="explain")
    result = finish(chat).result
    assert (result.status, result.kept.status, chat_patch(chat.log.run)) == ("answered", "verified", patch)
    assert apply_change(chat) == ["shop/cart.py"]


def test_a_credential_reaches_no_prompt_and_survives_the_change(begin, shop, database):
    line, model = 'DB_PASSWORD = "c0rrect-h0rse-battery"\r\n', Scripted(Coder=RIGHT)
    write(shop, {"shop/cart.py": line + CART.replace("\n", "\r\n")})
    chat = begin(model, TASK, project=shop)
    assert finish(chat).result.status == "verified"
    assert "h0rse" not in repr((model.requests, chat.log.events))
    apply_change(chat)
    assert (shop / "shop/cart.py").read_bytes().decode() == line + FIXED.replace("\n", "\r\n")


def test_written_tests_import_the_package_and_lie_beside_the_others(play, shop):
    write(shop, {"shop/cart.py": FIXED})
    reply = code("from cart import total\n\ndef test_empty():\n    assert total([]) == 0")
    result = play(
        Scripted(Coder=reply), "Test total in cart.py.", "single", project=shop, mode="tests"
    ).result
    assert (result.status, names(result)) == ("unverified", ["tests/test_cart_more.py"])
    assert "from shop.cart import total" in result.changes[0].text


def test_a_review_changes_nothing(play, shop):
    model = Scripted(Coder="total skips the first price.\n" + RIGHT)
    result = play(model, "Review total.", project=shop, mode="review").result
    assert (result.status, result.changes) == ("failing", ())
    assert "skips the first price" in result.text


def test_an_agent_with_tools_searches_and_reads_the_project(play, shop):
    model = Scripted(
        Coder=[call("search_files", query="with_tax"), call("read_file", name="shop/tax.py"), RIGHT]
    )
    team = preset("single")
    team = team.replace(agents=[replace(team.agents[0], tools=("search_files", "read_file"))])
    assert play(model, TASK, team, project=shop).result.status == "verified"
    assert "shop/tax.py:1: def with_tax" in model.prompts("Coder")[1]


def test_an_upload_keeps_its_packages_and_is_judged_by_its_pytest_files(begin):
    upload = {path: text if isinstance(text, bytes) else text.encode() for path, text in SHOP.items()}
    chat = begin(Scripted(Coder=RIGHT), TASK, "single", upload=upload)
    result = finish(chat).result
    assert (result.status, names(result), result.report.command) == ("verified", ["shop/cart.py"], "")
    with pytest.raises(InputError, match="folder"):
        apply_change(chat)
    with pytest.raises(InputError):
        chat.send("Again.", test="true")


def test_a_command_that_cannot_start_is_refused_before_any_model_call(play, shop):
    done = play(model := Scripted(), TASK, project=shop, test="no-such-runner", mode="change")
    assert "could not start" in done.stop_reason
    assert not model.requests


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"project": "no/such"}, "does not exist"), ({"test": " "}, "empty")],
)
def test_bad_input_is_refused_at_once(begin, shop, options, reason):
    with pytest.raises(InputError, match=reason):
        begin(Scripted(), TASK, **{"project": shop} | options)


def test_a_run_resumes_from_every_prefix(service_with, shop):
    service = service_with(Scripted(Coder=RIGHT))
    chat = service.new_chat(TASK)
    chat.send(
        TASK,
        team=preset("single"),
        project=shop,
        test="python -c 'from tests.test_cart import *; test_total()'",
    )
    assert_every_prefix_ends_the_same(service, chat)


def test_a_snapshot_goes_with_the_last_chat_that_uses_it(service_with, shop, database):
    service = service_with(Scripted(Coder=RIGHT))
    chat = service.new_chat(TASK)
    chat.send(TASK, team=preset("single"), project=shop)
    finish(chat)
    fork = forks.edit(service, chat, 1, "Mend the total.", chat.info.owner)
    assert finish(fork).result.status == "verified"
    for each in (chat, fork):
        assert list(database.snapshots.home.glob("*/files"))
        service.delete(each.id)
    assert not list(database.snapshots.home.glob("*/files"))


def test_a_change_to_expected_results_in_a_data_file_is_only_proposed(play, shop):
    reads = TESTS.replace("120", 'int(open("data/expected.txt").read())')
    write(shop, {"tests/test_cart.py": reads, "data/expected.txt": "120\n"})
    reply = "data/expected.txt\n<<<<<<< SEARCH\n120\n=======\n72\n>>>>>>> REPLACE"
    result = play(Scripted(Coder=reply), TASK, "single", project=shop).result
    (proposed,) = result.proposed_tests
    assert (result.status, proposed.file, proposed.changes_yours) == ("failing", "data/expected.txt", True)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"requirements.txt": "Vat_Rates>=2\n", "shop/tax.py": "import vat_rates\n"}, "not installed"),
        ({"src/ledger.py": "", "shop/tax.py": "import ledger\n"}, "PYTHONPATH=src"),
    ],
)
def test_a_package_that_is_not_installed_is_named_and_never_faked(play, shop, files, reason):
    done = play(model := Scripted(), TASK, project=write(shop, files), mode="change")
    assert (reason in done.stop_reason, model.requests) == (True, {})


def test_a_change_whose_new_tests_would_break_the_suite_is_failing(play, shop):
    reply = RIGHT + "\n" + whole("tests/test_more.py", "import nothing\n\ndef test_it():\n    assert nothing")
    result = play(Scripted(Coder=reply), TASK, "single", project=shop).result
    assert (result.status, "tests/test_more.py" in result.summary) == ("failing", True)


def test_a_change_that_was_applied_and_undone_does_not_come_back(begin, shop):
    chat = begin(Scripted(Coder=[RIGHT, whole("shop/tax.py", DOCUMENTED)]), TASK, "single", project=shop)
    finish(chat)
    apply_change(chat)
    git(shop, "checkout", ".")
    chat.send("I undid that. Document with_tax.")
    assert names(finish(chat).result) == ["shop/tax.py"]


def test_an_unfinished_change_outlives_a_question_and_is_built_on(begin, shop):
    model = Scripted(Coder=[whole("shop/tax.py", DOCUMENTED), "It is a docstring.", RIGHT])
    chat = begin(model, TASK, "single", project=shop)
    patch = finish(chat).result.patch
    chat.send("What is that?", mode="explain")
    assert (finish(chat).result.kept.status, chat_patch(chat.log.run)) == ("failing", patch)
    chat.send("Mend total.")
    assert sorted(names(finish(chat).result)) == ["shop/cart.py", "shop/tax.py"]


def test_a_small_model_mends_one_line_at_a_time(play, shop):
    write(shop, {"shop/cart.py": CART.replace("[1:]))", "[1:]))  # mine")})

    def mend(request):
        if "sum(prices[1:])" not in request.opening:
            return request.opening + "\n    return with_tax(sum(prices[1:]))  # mine"
        return request.opening + (
            "return with_tax(sum(prices))  # Fixed!" if request.seed % 2 else "return ("
        )

    model = Scripted(Coder=mend)
    model.status = replace(model.status, small=True)
    result = play(model, TASK, "best-of-n", project=shop).result
    assert (result.status, result.changes[0].text) == (
        "verified",
        FIXED.replace("(prices))", "(prices))  # mine"),
    )
    assert len(model.requests["Coder"]) == 7


@pytest.mark.parametrize("last", ["sum(prices)", "sum(prices[7:])"], ids=["mended", "not mended"])
def test_a_draft_that_mends_nothing_costs_no_run_of_the_whole_suite(begin, shop, last):
    sums = iter([*(f"sum(prices[{number}:])" for number in range(2, 7)), last])

    def mend(request):
        if "sum(prices[1:])" not in request.opening:
            return request.opening + "\n    return with_tax(sum(prices[1:]))"
        return f"{request.opening}return with_tax({next(sums, last)})"

    model = Scripted(Coder=mend)
    model.status = replace(model.status, small=True)
    result = finish(chat := begin(model, TASK, preset("best-of-n"), project=shop)).result
    reports = [each.report for each in chat.log.run.state.versions]
    assert [each.total for each in reports if each.partial][:5] == [1] * 5
    assert (result.status, result.report.total) == ("verified" if last == "sum(prices)" else "failing", 2)


def test_drafts_of_a_line_get_the_error_and_one_excerpt_and_skip_code_that_did_not_run(play, shop):
    steps = "".join(f"    net = net + {number} - {number}\n" for number in range(6))
    long = CART.replace(
        "    return with_tax(sum(prices[1:]))", f'    """{chr(10) * 30}"""\n    net = prices[1]'
    )
    write(shop, {"shop/cart.py": f"{long}{steps}    return with_tax(net)\n"})
    model = Scripted(Coder=lambda request: request.opening + "return (")
    model.status = replace(model.status, small=True)
    play(model, TASK, "best-of-n", project=shop)
    lines = [each for each in model.requests["Coder"] if "It causes assert 72 == 120\n" in each.opening]
    in_total = [each for each in lines if "net = " in each.opening]
    assert len({each.opening for each in in_total}) == 7
    assert len({each.messages for each in in_total}) == 1
    assert not any("len(prices)" in each.opening for each in lines)


def test_a_small_critic_is_not_asked_about_a_method_and_a_small_judge_reads_only_a_long_ones_diff(play, shop):
    steps = "".join(f"        prices = list(prices)  # step {number}\n" for number in range(40))
    till = f"class Till:\n    def total(self, prices):\n{steps}        return with_tax(sum(prices[1:]))\n"
    write(shop, {"shop/cart.py": f"{CART.partition('def total')[0]}{till}\n\ntotal = Till().total\n"})
    model = Scripted(
        Coder=lambda request: request.opening + "return with_tax(sum(prices))",
        Reviewer='{"verdict": "approve"}',
    )
    model.status = replace(model.status, small=True)
    assert play(model, TASK, project=shop, mode="change").result.status == "verified"
    assert not model.requests["Critic"]
    seen = model.requests["Reviewer"][0].messages[-1].content
    assert "+        return with_tax(sum(prices))" in seen
    assert "# step 20" not in seen


def test_a_change_that_was_seen_to_fail_is_not_verified_again_by_a_server_error(begin, shop):
    model = Scripted(Coder=[RIGHT, "It sums."])
    finish(chat := begin(model, TASK, "single", project=shop))
    (shop / "tests/test_more.py").write_text("def test_more():\n    assert False\n")
    chat.send("Explain it.", mode="explain")
    assert finish(chat).result.kept.status == "failing"
    model.scripts["Dispatcher"] = ModelError("down")
    chat.send("Why is that so?")
    finish(chat)
    chat.end()
    assert finish(chat).result.kept is None
