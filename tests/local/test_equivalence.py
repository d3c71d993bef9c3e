"""Caching, batching and guessing make replies faster and never different."""

import random
from threading import Event

import pytest
import torch

from greenroom.core.models.local import lookup
from greenroom.core.models.local.int8 import Fbgemm, kernel
from greenroom.core.models.local.network import Feed

from .tiny import (
    FAMILIES,
    ask,
    complete,
    complete_together,
    fresh,
    reference_model,
    reference_reply,
    whole,
    words,
)

pytestmark = pytest.mark.slow

MAIN = ["llama", "qwen3", "qwen3_5_text"]
REQUESTS = [
    ask(words(1, 90)),
    ask(words(1, 90)),
    ask(words(1, 90), words(2, 20), words(3, 30)),
    ask(words(1, 60) + words(4, 10)),
    ask(words(5, 5), system="Another agent."),
]
needs_int8 = pytest.mark.skipif(kernel() is not Fbgemm, reason="torch has no 8-bit kernel for this CPU")
not_on_amx = pytest.mark.skipif(
    torch.cpu.get_capabilities().get("amx_bf16", False), reason="with AMX, the bits depend on the cut"
)


@pytest.fixture
def expect(folder_of, load):
    return lambda family, requests: [reference_reply(folder_of(family), load(family), r) for r in requests]


def texts(completions):
    return [whole(completion.text) for completion in completions]


def guess_well(monkeypatch, generator, requests, right):
    """Random models copy nothing, so guess from their real replies: so many right, then two wrong."""
    runs = []
    for request in requests:
        recorder = fresh(generator, speculate=False)
        recorder.network.before_pass = lambda feeds: runs.append(feeds[0].state.tokens)
        complete(recorder, request)

    def guess(tokens, _):
        ahead = (run[len(tokens) :] for run in runs if run[: len(tokens)] == tokens)
        return [*next(ahead, [])[:right], 7, 7]

    monkeypatch.setattr(lookup, "guess", guess)


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_are_those_of_transformers(family, folder_of, load):
    network, tokens = load(family).network, random.Random(0).choices(range(256), k=150)
    state = network.new_state()
    with torch.inference_mode():
        expected = reference_model(folder_of(family))(torch.tensor([tokens])).logits[0]
        chunks = [tokens[:70], tokens[70:71], tokens[71:]]
        logits = torch.cat([network.forward([Feed(state, chunk, len(chunk))]) for chunk in chunks])
    torch.testing.assert_close(logits, expected, atol=1e-3, rtol=1e-3)


def test_a_recurrent_layer_leaps_to_where_its_steps_lead(folder_of, load):
    network, tokens = load("qwen3_5_text").network, random.Random(0).choices(range(256), k=400)
    with torch.inference_mode():
        expected = reference_model(folder_of("qwen3_5_text"))(torch.tensor([tokens])).logits[0, -2:]
        logits = network.forward([Feed(network.new_state(), tokens, 2, landmarks=[37])])
    torch.testing.assert_close(logits, expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("family", MAIN)
def test_caching_leaves_greedy_replies_unchanged(family, load, expect):
    generator = fresh(load(family), speculate=False)
    completions = [complete(generator, request) for request in REQUESTS]
    assert texts(completions) == expect(family, REQUESTS)
    first, again, next_turn, *_ = (completion.usage for completion in completions)
    assert first.cached_tokens == 0
    assert again.cached_tokens == first.prompt_tokens - 1
    assert next_turn.cached_tokens >= first.prompt_tokens - 1


@pytest.mark.parametrize("family", MAIN)
def test_batching_leaves_greedy_replies_unchanged(family, load, expect):
    generator = fresh(load(family), speculate=False)
    requests = [ask(words(seed, 20 * seed), system=str(seed)) for seed in range(1, 5)]
    assert texts(complete_together(generator, requests)) == expect(family, requests)
    assert max(map(len, generator.network.passes)) > 1


@pytest.mark.parametrize("family", MAIN)
@pytest.mark.parametrize("right", [0, 3])
def test_guessing_leaves_greedy_replies_unchanged(family, right, load, expect, monkeypatch):
    guess_well(monkeypatch, load(family), REQUESTS[:1], right)
    generator = fresh(load(family), step_tokens=1000)
    completion = complete(generator, REQUESTS[0])
    assert texts([completion]) == expect(family, REQUESTS[:1])
    assert len(generator.network.passes) == -(-completion.usage.completion_tokens // (right + 1))


@pytest.mark.parametrize("family", FAMILIES)
def test_all_of_it_together_after_cancels_leaves_greedy_replies_unchanged(family, load, expect, monkeypatch):
    guess_well(monkeypatch, load(family), REQUESTS, right=2)
    generator = fresh(load(family), step_tokens=40)
    in_prompt, in_reply = Event(), Event()
    generator.network.before_pass = lambda _: in_prompt.set()
    generator.complete(REQUESTS[2], lambda _: None, in_prompt)
    long = ask(words(1, 90), max_tokens=500)
    assert generator.complete(long, lambda _: in_reply.set(), in_reply).finish == "cancelled"
    assert texts(complete_together(generator, REQUESTS * 2)) == expect(family, REQUESTS) * 2


@pytest.mark.parametrize("family", MAIN)
def test_replies_that_do_not_fit_in_memory_together_take_turns(family, load, expect):
    requests = [ask(words(seed, 5), system=str(seed), max_tokens=50) for seed in range(4)]
    generator = fresh(load(family), state_bytes=2 * load(family).network.bytes_for(64))
    assert texts(complete_together(generator, requests)) == expect(family, requests)
    assert max(map(len, generator.network.passes)) <= 2


@needs_int8
@not_on_amx
@pytest.mark.parametrize("family", MAIN)
def test_int8_logits_are_the_same_bits_however_the_tokens_are_cut_and_packed(family, load):
    network, chance = load(family, "int8").network, random.Random(0)
    tokens, state, neighbour = chance.choices(range(256), k=200), network.new_state(), network.new_state()
    at_once = network.forward([Feed(network.new_state(), tokens, len(tokens))])
    while (start := len(state.tokens)) < len(tokens):
        chunk = tokens[start : start + chance.choice([1, 1, 2, 3, 5, 35])]
        logits = network.forward(
            [Feed(neighbour, [1] * chance.randint(1, 4), 0), Feed(state, chunk, len(chunk))]
        )
        assert torch.equal(logits, at_once[start : start + len(chunk)])


@needs_int8
@not_on_amx
@pytest.mark.parametrize("family", MAIN)
def test_a_seed_fixes_an_int8_reply_whatever_runs_beside_it(family, load):
    requests = [ask(words(n % 3, 50 + n), temperature=1.0, seed=n, max_tokens=30) for n in range(6)]
    alone = [complete(fresh(load(family, "int8"), speculate=False), request) for request in requests]
    assert texts(complete_together(fresh(load(family, "int8"), step_tokens=23), requests)) == texts(alone)
    assert len(set(texts(alone))) == len(requests)


@pytest.mark.parametrize("family", [*MAIN, "phi3"])
@pytest.mark.parametrize("precision", [pytest.param("int8", marks=needs_int8), "bf16", "fp16"])
def test_lower_precisions_stay_close_to_fp32(family, precision, load):
    tokens = random.Random(0).choices(range(256), k=40)
    networks = load(family).network, load(family, precision).network
    with torch.inference_mode():
        exact, rough = (net.forward([Feed(net.new_state(), tokens, len(tokens))]) for net in networks)
    assert 0 < (rough - exact).norm() / exact.norm() < 0.15
