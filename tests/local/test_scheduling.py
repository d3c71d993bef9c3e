from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest

from greenroom.core.errors import ContextOverflowError, ModelError
from greenroom.core.models.local.lookup import guess
from greenroom.core.models.local.network import Feed
from greenroom.core.models.local.pool import Pool

from .tiny import ask, complete, complete_together, fresh, words

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("family", ["llama", "qwen3_5_text"])
def test_samples_that_arrive_together_prefill_their_prompt_once(family, load):
    generator = fresh(load(family), speculate=False)
    requests = [ask(words(0, 200), temperature=1.0, seed=seed, opening="x = ") for seed in range(4)]
    usages = [completion.usage for completion in complete_together(generator, requests)]
    prompt = usages[0].prompt_tokens
    assert sorted(usage.cached_tokens for usage in usages) == [0, *[prompt - 1] * 3]
    assert sum(map(sum, generator.network.passes)) == prompt - 1 + sum(u.completion_tokens for u in usages)


@pytest.mark.parametrize("family", ["llama", "qwen3_5_text"])
def test_each_agent_goes_on_from_its_own_last_prompt(family, load):
    generator, turns, previous = fresh(load(family)), [words(0, 40)], {}
    for number in range(4):
        for agent in ("Coder", "Critic", "Reviewer"):
            usage = complete(generator, ask(*turns, system=agent, max_tokens=3)).usage
            assert usage.cached_tokens >= previous.get(agent, 0) - 1
            previous[agent] = usage.prompt_tokens
        turns += [words(number, 20), words(-number, 20)]


def test_a_short_request_overtakes_a_long_prompt(load):
    generator, started, go_on = fresh(load("llama"), step_tokens=16), Event(), Event()
    generator.network.before_pass = lambda _: (started.set(), go_on.wait(0.02))
    with ThreadPoolExecutor() as pool:
        long = pool.submit(complete, generator, ask(words(0, 1900), max_tokens=1))
        started.wait()
        complete(generator, ask("Hi", system="Other", max_tokens=4))
        assert not long.done()
        go_on.set()


def test_a_cancel_does_not_wait_for_the_pass_and_ends_the_work(load):
    generator, cancel, returned = fresh(load("llama"), step_tokens=72), Event(), Barrier(2, timeout=20)

    def stall(_):
        generator.network.before_pass = lambda _: None
        cancel.set()
        returned.wait()

    generator.network.before_pass = stall
    assert generator.complete(ask(words(0, 1500)), lambda _: None, cancel).finish == "cancelled"
    returned.wait()
    complete(generator, ask("Hi", max_tokens=2))
    assert sum(map(sum, generator.network.passes)) < 200


def test_a_failed_pass_is_a_model_error_and_the_next_request_works(load):
    generator = fresh(load("llama"))

    def fail(_):
        raise MemoryError("no room")

    generator.network.before_pass = fail
    with pytest.raises(ModelError, match="no room"):
        complete(generator, ask("Hi"))
    generator.network.before_pass = lambda _: None
    assert complete(generator, ask("Hi")).text == complete(fresh(load("llama")), ask("Hi")).text


def test_the_window_refuses_a_prompt_and_ends_a_reply(load):
    generator = fresh(load("llama"), window=50)
    with pytest.raises(ContextOverflowError, match="window is 50"):
        complete(generator, ask(words(0, 50)))
    completion = complete(generator, ask("Hi", max_tokens=99))
    assert (completion.finish, completion.usage.total_tokens) == ("length", 50)


def test_the_pool_drops_its_oldest_states_to_stay_within_its_bytes(load):
    network = load("llama").network
    pool = Pool(network)
    for token in range(5):
        state = network.new_state()
        network.forward([Feed(state, [token] * 10, 0)])
        pool.put(state)
    pool.trim(2 * network.bytes_for(10))
    assert [pool.best([token] * 11, [])[1] for token in range(5)] == [0, 0, 0, 10, 10]


def test_a_longer_match_earns_more_guesses():
    passage = list(range(100, 160))
    assert guess([*passage, 1, 2], 0.2) == []
    assert guess([*passage, 1, 100], 0.2) == [101]
    assert guess([*passage, 1, 100], 0.8) == []
    assert guess([*passage, 1, *passage[:32]], 0.2) == passage[32:43]


def test_a_guess_must_be_likelier_where_a_row_costs_more(load, monkeypatch):
    asked = []
    monkeypatch.setattr("greenroom.core.models.local.lookup.guess", lambda _, at: asked.append(at) or [])
    for least_chance in 0.1, 0.25:
        complete(fresh(load("llama"), least_chance=least_chance), ask("Hello", max_tokens=2))
    assert (asked[1], asked[3]) == pytest.approx((0.18, 0.33))


def test_a_long_prompt_makes_room_for_its_keys_and_values_once(load):
    generator, sizes = fresh(load("llama"), step_tokens=50), set()
    generator.network.before_pass = lambda feeds: sizes.add(feeds[0].state.nbytes)
    prompt_tokens = complete(generator, ask(words(0, 500), max_tokens=1)).usage.prompt_tokens
    assert sizes == {0, generator.network.bytes_for(prompt_tokens)}
