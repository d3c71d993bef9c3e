"""A small model's Critic takes a test from the report, and the drafts have to pass it."""

import pytest
from msgspec.structs import replace

from greenroom.core.workspace.python.modules import new_test_path
from tests.conftest import finish, sources
from tests.projects.folders import write
from tests.projects.shop import FIXED, TAX
from tests.scripted import Scripted

pytestmark = pytest.mark.slow

ROUNDED = "def with_tax(net):\n    return net + -(-net // 5)"


def small(assertion, coder=ROUNDED):
    def critic(request):
        if not request.opening:
            return '{"inputs": []}'
        return f"{request.opening} {assertion if request.opening.endswith('assert') else 'pass'}"

    model = Scripted(Critic=critic, Coder=f"```python\n{coder}\n```", Reviewer='{"verdict": "approve"}')
    model.status = replace(model.status, small=True)
    return model


@pytest.fixture
def green(shop):
    return write(shop, {"shop/cart.py": FIXED})


def test_a_test_from_the_report_guides_the_drafts_and_can_be_accepted(play, green):
    model = small("with_tax(1) == 2")
    done = play(model, "with_tax(1) should be 2.", project=green, mode="change", accept="new")
    assert sources(done)[:3] == ["user", "Critic", "Coder"]
    assert "from shop.tax import with_tax" in model.requests["Critic"][0].opening
    assert "assert with_tax(1) == 2" in model.prompts("Coder")[0]
    assert done.result.status == "verified"
    assert {each.name for each in done.result.changes} == {"shop/tax.py", "tests/test_report.py"}


def test_a_draft_is_begun_at_the_definition_and_bounded_by_its_size(play, green):
    play(
        model := small("with_tax(1) == 2"), "with_tax(1) should be 2.", "single", project=green, mode="change"
    )
    request = model.requests["Coder"][0]
    assert "def with_tax(" in request.opening and request.sampling.max_tokens < 300


def test_a_value_that_the_report_does_not_state_is_asked_for(begin, green):
    chat = begin(small("with_tax(1) == 2"), "with_tax(1) is too low.", project=green, mode="change")
    assert finish(chat).question.text == "What should `with_tax(1)` give?"
    chat.send("2")
    result = finish(chat).result
    assert [(each.before, each.after) for each in result.proposed_tests] == [("failed", "passed")]


@pytest.mark.parametrize("assertion", ["with_tax(1) == 1", "withtax(1) == 2"], ids=["passes", "breaks"])
def test_a_test_that_does_not_show_the_report_is_left_out_and_the_user_is_told(play, green, assertion):
    done = play(small(assertion), "with_tax(1) should be 2.", project=green, mode="change")
    assert "seldom fixes" in done.messages[1].notes[0]
    assert (done.result.status, done.result.proposed_tests) == ("unverified", ())


def test_the_user_hears_early_that_the_drafts_mend_nothing(begin, shop):
    finish(chat := begin(small("", "def total(prices):\n    return 0"), "The tests fail", project=shop))
    assert any("beyond the model" in note for note in chat.log.run.notes)


def test_a_copy_of_the_code_ends_the_run_before_anyone_approves_it(play, green):
    done = play(small("with_tax(1) == 1", TAX), "with_tax(1) should be 2.", project=green, mode="change")
    assert (sources(done), done.result.status) == (["user", "Critic", "Coder"], "unverified")
    assert done.events[-1].reason == "The model gave the code back unchanged"


def test_a_new_test_goes_where_most_tests_are():
    paths = ["tests/mypy_cases/test_types.py", "tests/test_cart.py", "tests/test_tax.py"]
    assert new_test_path(paths, "report", "tests") == "tests/test_report.py"
