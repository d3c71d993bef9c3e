"""A model that reasons, or writes at length, gets the room that it needs."""

import json
import re

import pytest

from tests.fake_server import Raw, event, prompt_tokens
from tests.scripted import APPROVE, RIGHT, TASK, WRONG, Scripted, code, critique, speaker

pytestmark = pytest.mark.slow

LONG = "\n\n".join(f"def step_{n}(value):\n    total = value + {n}\n    return total" for n in range(250))


def honest(program, reasoning):
    """It stops at the limit, and each word or sign is a token."""

    def reply(body):
        replies = {"Coder": code(program), "Critic": critique("double(0)"), "Reviewer": APPROVE}
        words = re.findall(r"\s*\w+|\s*\S", replies[speaker(body["messages"][0]["content"])])
        thought = min(reasoning, body["max_tokens"])
        said = words[: body["max_tokens"] - thought]
        usage = {"prompt_tokens": prompt_tokens(body), "completion_tokens": thought + len(said)}
        return Raw(
            [
                event(reasoning_content=" ".join(map(str, range(thought)))),
                event("stop" if said == words else "length", content="".join(said)),
                f"data: {json.dumps({'usage': usage})}\n\n",
            ]
        )

    return reply


@pytest.mark.parametrize(
    ("program", "reasoning"),
    [(RIGHT, 3000), (f"{LONG}\n\n{RIGHT}", 0), (f"{LONG}\n\n{RIGHT}", 3000)],
    ids=["reasons", "long", "both"],
)
def test_it_ends_verified_and_approved_with_no_flag_but_the_window(greenroom, server, program, reasoning):
    server.reply = honest(program, reasoning)
    done = greenroom("run", TASK, "--window", "128000", "--json")
    assert (done["result"]["status"], done["messages"][-1]["verdict"]) == ("verified", "approve")
    assert done["stop_reason"].startswith("Approved")
    assert len(server.requests) == 4  # one was cut off, and no other


def test_the_operators_limits_hold(greenroom, server):
    server.reply = honest(RIGHT, 3000)
    done = greenroom(
        "run", TASK, "--window", "128000", "--max-tokens", "3500", "--token-budget", "5000", "--json"
    )
    assert {body["max_tokens"] for body in server.requests} == {3500}
    assert "Token usage limit" in done["stop_reason"]


def test_a_level_of_reasoning_reaches_the_server(greenroom, server):
    greenroom("run", TASK, "--reasoning", "high")
    assert {body["reasoning_effort"] for body in server.requests} == {"high"}


def test_a_strong_model_repairs_its_one_draft(play):
    model = Scripted(128_000, Coder=[code(WRONG), code(RIGHT)])
    assert play(model).result.status == "verified"
    _, repair = model.prompts("Coder")
    assert "n + 1" in repair


def test_a_strong_model_whose_repairs_go_nowhere_draws_a_few_drafts(play):
    model = Scripted(128_000, Coder=[code(WRONG), code(WRONG), code(RIGHT)])
    assert play(model).result.status == "verified"
    assert len(model.requests["Coder"]) == 5


def test_a_short_first_reply_does_not_starve_later_drafts(play):
    model = Scripted(Coder=["No.", code(RIGHT)])
    play(model)
    assert {request.sampling.max_tokens for request in model.requests["Coder"]} == {2048}


@pytest.mark.parametrize(("name", "top_p"), [("Qwen/Qwen3-1.7B", 0.8), ("Qwen/Qwen3.5-9B", 0.95)])
def test_qwen3_gets_the_sampling_that_its_makers_advise(greenroom, server, name, top_p):
    greenroom("run", TASK, "--model", name)
    assert {body["top_p"] for body in server.requests} == {top_p}


def test_the_cost_is_shown_where_the_price_is_known(greenroom, server):
    assert "at list prices" in greenroom("run", TASK, "--model", "gpt-4o").out
    assert "$" not in greenroom("run", TASK).out
