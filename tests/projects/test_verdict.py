"""`verified` needs a witness: a check of the user's that did not pass on their files, and passes now."""

import pytest

from greenroom import InputError
from greenroom.core.coding.accepting import accept_tests
from greenroom.core.coding.applying import apply_change, undo_change
from greenroom.core.coding.delivery import chat_patch
from greenroom.core.errors import ModelError
from greenroom.core.workspace.files import File
from tests.conftest import finish
from tests.projects.folders import write
from tests.projects.shop import CART, FIXED, RIGHT, SHOP, TASK, TAX, TESTS, WRONG, whole
from tests.scripted import Scripted, code, critique

pytestmark = pytest.mark.slow

ROUND_UP = "Tax is to be rounded up."
ROUNDED = whole("shop/tax.py", "def with_tax(net):\n    return net + -(-net // 5)\n")
DOCUMENTED = whole("shop/tax.py", TAX.replace(":\n", ':\n    """A fifth more."""\n'))
CHECK = "from shop.tax import with_tax\nassert with_tax(1) == 2"
NEW_TEST = whole(
    "tests/test_tax.py", "from shop.tax import with_tax\n\n\ndef test_up():\n    assert with_tax(1) == 2"
)
OLD_FAILURE = {"tests/test_old.py": "def test_printer():\n    assert False\n"}


@pytest.fixture
def green(shop):
    return write(shop, {"shop/cart.py": FIXED})


def outcomes(result):
    return [(each.name.rpartition("::")[2], each.before, each.after) for each in result.proposed_tests]


@pytest.mark.parametrize("reply", [DOCUMENTED, ROUNDED], ids=["idle", "right"])
def test_tests_that_passed_before_verify_nothing(play, green, reply):
    result = play(Scripted(Coder=reply), ROUND_UP, "single", project=green).result
    assert (result.status, result.evidence.grade) == ("unverified", "weak")
    assert "passed before this change too" in result.summary


@pytest.mark.parametrize(("reply", "status"), [(DOCUMENTED, "failing"), (ROUNDED, "verified")])
def test_an_assert_on_a_project_is_a_witness(play, green, reply, status):
    assert (
        play(Scripted(Coder=reply), ROUND_UP, "single", project=green, checks=CHECK).result.status == status
    )


def test_an_old_failure_blocks_until_the_user_gives_a_check_or_if_they_name_it(play, green):
    def result(task, **options):
        return play(
            Scripted(Coder=ROUNDED), task, "single", project=write(green, OLD_FAILURE), **options
        ).result

    assert result(ROUND_UP).status == "failing"
    assert result(f"{ROUND_UP} Mend test_printer too.", checks=CHECK).status == "failing"
    set_aside = result(ROUND_UP, checks=CHECK)
    assert (set_aside.status, set_aside.report.failed) == ("verified", 0)
    assert any("test_printer" in note for note in set_aside.notes)
    assert (set_aside.before.failed, len(set_aside.before.failures)) == (2, 2)


def test_a_new_test_counts_once_it_is_accepted_and_no_model_is_called_for_that(begin, green):
    model = Scripted(Coder=ROUNDED + NEW_TEST)
    chat = begin(model, ROUND_UP, "single", project=write(green, OLD_FAILURE))
    result = finish(chat).result
    assert (result.status, outcomes(result)) == ("failing", [("test_up", "failed", "passed")])
    accept_tests(chat)
    result = finish(chat).result
    assert (result.status, result.proposed_tests, len(model.requests["Coder"])) == ("verified", (), 1)
    assert sorted(apply_change(chat)) == ["shop/tax.py", "tests/test_tax.py"]
    with pytest.raises(InputError, match="proposes no tests"):
        accept_tests(chat)


def test_an_accepted_test_that_fails_is_never_set_aside_as_an_old_failure(begin, shop):
    chat = begin(Scripted(Coder=RIGHT + "\n" + NEW_TEST), TASK, "single", project=shop)
    assert finish(chat).result.status == "failing"
    accept_tests(chat)
    assert finish(chat).result.status == "failing"


@pytest.mark.parametrize(("level", "status"), [(None, "failing"), ("new", "failing"), ("all", "verified")])
def test_a_changed_test_of_the_users_needs_their_leave(play, green, level, status):
    reply = whole("shop/tax.py", TAX.replace("5", "4")) + whole(
        "tests/test_cart.py", TESTS.replace("120", "125")
    )
    model = Scripted(Coder=reply)
    result = play(model, "Tax is a quarter now.", "best-of-n", project=green, accept=level).result
    assert (result.status, len(model.requests["Coder"])) == (status, 1)
    assert [each.changes_yours for each in result.proposed_tests] == ([] if level == "all" else [True])


def test_a_test_that_the_draft_wrote_and_fails_goes_back_to_coder(play, green):
    model = Scripted(window=64_000, Coder=[DOCUMENTED + NEW_TEST, ROUNDED])
    result = play(model, ROUND_UP, project=green, accept="new").result
    assert "test_up" in model.prompts("Coder")[1]
    assert result.status == "verified"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (
            whole("shop/tax.py", "def with_tax(net):\n    fifth = net // 5\n    return net + fifth\n"),
            "verified",
        ),
        (whole("shop/tax.py", TAX + "\n\ndef without_tax(gross):\n    return gross\n"), "unverified"),
    ],
    ids=["run", "not run"],
)
def test_a_refactoring_needs_no_witness_but_tests_that_run_it(play, green, reply, status):
    assert (
        play(Scripted(Coder=reply), "Tidy it.", "single", project=green, mode="refactor").result.status
        == status
    )


def test_a_test_that_the_user_names_and_that_skips_shows_nothing(play, shop):
    write(shop, {"tests/test_data.py": "import pytest\n\n\ndef test_ledger():\n    pytest.skip('no data')\n"})
    result = play(Scripted(Coder=RIGHT), "test_ledger fails.", "single", project=shop).result
    assert (result.status, "test_ledger" in result.summary) == ("unverified", True)


def test_a_review_is_never_verified(play, green):
    assert (
        play(Scripted(Coder="It is fine."), "Review it.", project=green, mode="review").result.status
        == "unverified"
    )


def test_a_last_request_that_nothing_tests_is_said_to_be_so(begin, shop):
    chat = begin(Scripted(Coder=[RIGHT, DOCUMENTED]), TASK, "single", project=shop)
    assert "last one" not in finish(chat).result.summary
    chat.send(ROUND_UP)
    result = finish(chat).result
    assert (result.status, result.evidence.grade, "last one" in result.summary) == ("verified", "weak", True)
    write(shop, {"notes.txt": "So that it is tested again."})
    assert apply_change(chat, only_verified=True) and "last one" in finish(chat).result.summary


@pytest.mark.parametrize("bad", [WRONG, ModelError("The server is down.")], ids=["wrong", "error"])
def test_a_follow_up_that_goes_wrong_never_costs_the_verified_change(begin, shop, bad):
    chat = begin(Scripted(Coder=[RIGHT, bad, DOCUMENTED]), TASK, "single", project=shop)
    patch = finish(chat).result.patch
    chat.send(ROUND_UP)
    assert (finish(chat).result.kept.status, chat_patch(chat.log.run)) == ("verified", patch)
    chat.send("Only document it, then.")
    assert [change.name for change in finish(chat).result.changes] == ["shop/cart.py", "shop/tax.py"]


def test_a_follow_up_that_needs_a_test_changed_replaces_the_verified_change_only_once_accepted(begin, shop):
    quarter = whole("shop/tax.py", TAX.replace("5", "4")) + whole(
        "tests/test_cart.py", TESTS.replace("120", "125")
    )
    chat = begin(Scripted(Coder=[RIGHT, quarter]), TASK, "single", project=shop)
    patch = finish(chat).result.patch
    chat.send("Tax is a quarter now.")
    assert (finish(chat).result.status, chat_patch(chat.log.run)) == ("failing", patch)
    accept_tests(chat)
    assert (finish(chat).result.status, len(apply_change(chat, only_verified=True))) == ("verified", 3)


def test_tests_can_be_accepted_after_an_apply_is_undone(begin, green):
    finish(chat := begin(Scripted(Coder=ROUNDED + NEW_TEST), ROUND_UP, "single", project=green))
    apply_change(chat)
    with pytest.raises(InputError, match="undo it first"):
        accept_tests(chat)
    undo_change(chat)
    accept_tests(chat)
    assert finish(chat).result.status == "verified"


def test_an_uploads_old_failure_is_set_aside_like_a_folders(play):
    files = SHOP | OLD_FAILURE | {"shop/cart.py": FIXED}
    upload = {path: text.encode() for path, text in files.items() if path.endswith(".py")}
    results = [
        play(Scripted(Coder=ROUNDED), ROUND_UP, "single", upload=upload, **given).result
        for given in ({}, {"checks": CHECK})
    ]
    assert [(each.status, each.report.failed) for each in results] == [("failing", 1), ("verified", 0)]


def test_a_skipped_file_is_not_taken_for_one_that_the_user_named(play, shop):
    write(shop, {"tests/test_gpu.py": "import pytest\n\npytest.importorskip('no_such_package')\n"})
    assert play(Scripted(Coder=RIGHT), "Mend cart.py.", "single", project=shop).result.status == "verified"


def test_attached_code_that_passed_all_along_is_not_verified(play):
    files, model = (
        [File("calc.py", "def double(n):\n    return n + n\n")],
        Scripted(Coder=code("def double(n):\n    return 2 * n")),
    )
    assert (
        play(model, "Floats too.\nassert double(2) == 4", "single", files=files).result.status == "unverified"
    )


def test_an_attachment_to_a_project_is_read_and_is_in_no_patch(play, shop):
    model = Scripted(Coder=[RIGHT + "\n" + whole("crash.log", "All is well."), RIGHT])
    result = play(model, TASK, "best-of-n", project=shop, files=[File("crash.log", "Total was 72.\n")]).result
    assert "Total was 72." in model.prompts("Coder")[0]
    assert (result.status, [change.name for change in result.changes]) == ("verified", ["shop/cart.py"])


def test_critics_inputs_are_run_on_a_project(play, shop):
    result = play(Scripted(Coder=RIGHT, Critic=critique("total(None)")), TASK, project=shop).result
    assert [(each.status, each.call) for each in result.findings] == [("confirmed", "total(None)")]


def test_an_empty_folder_starts_a_new_project(begin, shop, tmp_path):
    (root := tmp_path / "new").mkdir()
    reply = whole("pyproject.toml", '[project]\nname = "words"') + whole(
        "words.py", "def count(text):\n    return len(text.split())"
    )
    chat = begin(
        Scripted(Coder=reply), "Count words.", "single", project=root, checks='assert count("a b") == 2'
    )
    assert finish(chat).result.status == "verified"
    assert sorted(apply_change(chat)) == ["pyproject.toml", "words.py"]


def test_a_test_that_the_user_named_is_still_required_once_others_are_accepted(begin, green):
    task, model = f"{ROUND_UP} Mend test_printer too.", Scripted(Coder=ROUNDED + NEW_TEST)
    finish(chat := begin(model, task, "single", project=write(green, OLD_FAILURE)))
    accept_tests(chat)
    assert finish(chat).result.status == "failing"


def test_a_follow_up_cannot_set_aside_the_test_that_the_verified_change_mended(begin, shop):
    chat = begin(Scripted(Coder=[RIGHT, ROUNDED + whole("shop/cart.py", CART)]), TASK, "single", project=shop)
    first = finish(chat).result
    chat.send(ROUND_UP, checks=CHECK)
    result = finish(chat).result
    assert (result.status, result.kept.patch) == ("failing", first.patch)
    assert (first.status, result.kept.status) == ("verified", "failing")  # it does not pass the new check


def test_a_refactoring_that_deletes_a_line_which_no_test_runs_is_not_verified(play, green):
    guard = "    if cents < 0:\n        raise ValueError(cents)\n"
    refund = f"def refund(cents):\n{guard}    return -cents\n"
    reply = whole("shop/refund.py", refund.replace(guard, "")) + whole("shop/tax.py", TAX.replace("net", "n"))
    project = write(green, {"shop/refund.py": refund})
    result = play(Scripted(Coder=reply), "Tidy it.", "single", project=project, mode="refactor").result
    assert (result.status, "refund.py" in result.evidence.facts[0]) == ("unverified", True)
