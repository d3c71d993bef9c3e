"""A review is about what git says has changed."""

import json

import pytest

from greenroom import InputError
from tests.projects.folders import git, write
from tests.projects.shop import FIXED, TAX
from tests.scripted import Scripted, call

pytestmark = pytest.mark.slow

CLEAN = json.dumps({"findings": []})


@pytest.fixture
def branch(shop):
    """A commit that mends the cart, on a branch whose trunk has moved on."""
    git(shop, "checkout", "-b", "trunk")
    git(write(shop, {"shop/tax.py": f"{TAX}# only on trunk\n"}), "commit", "-am", "Note")
    git(shop, "checkout", "-b", "work", "HEAD~")
    git(write(shop, {"shop/cart.py": FIXED}), "commit", "-am", "Mend")
    return shop


@pytest.mark.parametrize("window", [8192, 128_000], ids=["drafts", "tools"])
def test_a_branch_is_reviewed_from_where_it_forked_and_may_be_clean(play, branch, window):
    model = Scripted(window, Coder=CLEAN, Critic="It holds.")
    write(branch, {"notes/new idea.md": "Untracked.\n"})
    result = play(model, "Have a look.", project=branch, since="trunk").result
    assert (result.mode, result.status, result.changes) == ("review", "unverified", ())
    for agent in "Coder", "Critic", "Reviewer":
        prompt = model.prompts(agent)[0]
        assert "-    return with_tax(sum(prices[1:]))" in prompt and "+Untracked." in prompt
        assert "only on trunk" not in prompt


def test_a_review_with_no_revision_is_of_the_uncommitted_work(play, branch):
    model = Scripted(Coder=CLEAN)
    play(
        model,
        "Have a look.",
        "single",
        project=write(branch, {"shop/tax.py": TAX + "RATE = 5\n"}),
        mode="review",
    )
    assert "+RATE = 5" in model.prompts("Coder")[0] and "prices[1:]" not in model.prompts("Coder")[0]


def test_a_claim_that_critic_reproduces_is_confirmed(play, branch):
    test = "from shop.cart import total\n\n\ndef test_none():\n    assert total(None) == 0\n"
    model = Scripted(
        128_000,
        Coder=json.dumps(
            {"findings": [{"where": "total", "fault": "It takes no None.", "remedy": "Check."}]}
        ),
        Critic=[call("write_file", path="tests/test_none.py", content=test), "None does break it."],
    )
    result = play(model, "Have a look.", project=branch, since="trunk").result
    assert [each.status for each in result.findings] == ["confirmed", "opinion"]
    assert "TypeError" in result.findings[0].got and not result.changes


def test_credentials_in_the_history_reach_no_model(play, branch):
    key = "sk-proj-" + "a1B2c3D4e5" * 5
    write(
        branch,
        {"shop/keys.py": f'KEY = "{key}"\n', "prod.env": "PASSWORD=plum-tart-77\n", "old.txt": "gone-99"},
    )
    git(branch, "add", ".")
    git(branch, "commit", "-m", "Keys")
    (
        write(branch, {"shop/keys.py": "KEY = None\n", "prod.env": "PASSWORD=pear-cake-88\n"}) / "old.txt"
    ).unlink()
    play(model := Scripted(Coder=CLEAN), "Have a look.", "single", project=branch, since="HEAD")
    assert "+KEY = None" in (prompt := model.prompts("Coder")[0]) and "old.txt" in prompt
    assert not any(secret in prompt for secret in (key, "plum-tart-77", "pear-cake-88", "gone-99"))


def test_no_model_is_asked_when_nothing_has_changed(play, branch):
    assert "Nothing has changed" in play(Scripted(), "Have a look.", project=branch, since="HEAD").stop_reason


@pytest.mark.parametrize("since", ["nowhere", "--all", "", "a\0b"])
def test_a_revision_that_git_lacks_is_refused(begin, branch, since):
    with pytest.raises(InputError, match="no revision"):
        begin(Scripted(), "Have a look.", project=branch, since=since)


def test_a_revision_needs_a_folder_and_a_mode_in_words(begin, branch):
    for options in {}, {"project": branch, "mode": "change"}:
        with pytest.raises(InputError, match="goes with a review"):
            begin(Scripted(), "Have a look.", since="trunk", **options)
