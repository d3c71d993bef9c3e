import json
from collections import Counter
from threading import Event

import jsonschema
import pytest
import torch

from greenroom.core.errors import ModelError
from greenroom.core.models.base import Sampling
from greenroom.core.models.local.sampler import Sampler

from .tiny import ask, complete, complete_together, fresh

pytestmark = pytest.mark.slow

VERDICT = {
    "type": "object",
    "properties": {
        "verdict": {"enum": ["approve", "revise"]},
        "reason": {"type": "string", "maxLength": 12},
        "lines": {"type": "array", "items": {"type": "string", "pattern": "^L[0-9]{1,2}$"}, "maxItems": 2},
    },
    "required": ["verdict", "reason", "lines"],
    "additionalProperties": False,
}


def saying(generator, text):
    """A generator whose model would like to repeat this text for ever."""
    scripted = fresh(generator, speculate=False, step_tokens=1000)
    tokens = generator.prompter.backend.encode(text).ids
    forward = scripted.network.forward

    def favour_the_script(feeds):
        logits = forward(feeds)
        logits[:, tokens[(len(scripted.network.passes) - 1) % len(tokens)]] += 1000
        return logits

    scripted.network.forward = favour_the_script
    return scripted


def streamed(generator, request):
    pieces = []
    completion = generator.complete(request, pieces.append, Event())
    assert "".join(pieces) == completion.text
    return completion


def test_characters_of_several_tokens_are_streamed_whole(load):
    assert streamed(saying(load("llama"), "你好 é<|im_end|>"), ask("Hi")).text == "你好 é"


def test_the_opening_is_part_of_the_text_and_a_stop_string_is_not(load):
    request = ask("Hi", opening="```python\n", stop=("```",), max_tokens=50)
    completion = streamed(saying(load("llama"), "\nx = '``'\n```\nMore"), request)
    assert (completion.text, completion.finish) == ("```python\nx = '``'\n", "stop")
    assert completion.usage.completion_tokens == len("\nx = '``'\n```")


def test_an_opening_that_ends_inside_a_token_is_completed_by_that_token(load):
    assert streamed(saying(load("llama"), "def f<|im_end|>"), ask("Hi", opening="# d")).text == "# def f"


@pytest.mark.parametrize("opening", ["# d", "答", "x\n", "<|im_end|>"])
def test_an_opening_survives_whatever_the_model_prefers(opening, load):
    assert streamed(saying(load("llama"), "z"), ask("Hi", opening=opening)).text.rstrip("z") in (
        opening,
        "# de",
        "# def",
    )


def test_a_loop_is_cut_short_and_marked(load):
    completion = streamed(saying(load("llama"), "The code is right. "), ask("Hi", max_tokens=1500))
    assert completion.finish == "loop"
    assert len(completion.text) < 450


@pytest.mark.parametrize("family", ["llama", "qwen3_5_text"])
def test_even_a_random_model_gives_valid_json(family, load):
    requests = [ask("Judge.", schema=VERDICT, temperature=1.5, seed=n, max_tokens=300) for n in range(6)]
    for completion in complete_together(fresh(load(family)), requests):
        jsonschema.validate(json.loads(completion.text), VERDICT)
        assert completion.finish == "stop"


def test_forced_tokens_cost_no_pass(load):
    generator = fresh(load("llama"), step_tokens=1000)
    speaker = {"properties": {"speaker": {"enum": ["Coder", "Reviewer"]}}, "required": ["speaker"]}
    completion = complete(generator, ask("Who?", schema=VERDICT | speaker, max_tokens=50))
    assert completion.text in ('{"speaker": "Coder"}', '{"speaker": "Reviewer"}')
    assert len(generator.network.passes) <= 2


def test_a_schema_with_one_answer_is_answered(load):
    assert complete(fresh(load("llama")), ask("Who?", schema={"enum": ["Coder"]})).text == '"Coder"'


def test_a_schema_that_cannot_be_enforced_says_so(load):
    with pytest.raises(ModelError, match="schema cannot be enforced"):
        complete(load("llama"), ask("Hi", schema={"type": "nonsense"}))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.5, 0.3, 0.15, 0.05]),
        ({"top_k": 2}, [0.625, 0.375, 0, 0]),
        ({"top_p": 0.9}, [0.526, 0.316, 0.158, 0]),
        ({"temperature": 0.5}, [0.685, 0.247, 0.062, 0.007]),
    ],
)
def test_tokens_are_drawn_as_the_settings_say(options, expected):
    sampler = Sampler(Sampling(**{"temperature": 1.0, "top_p": 1.0, "top_k": 0} | options), seed=0)
    logits = torch.tensor([0.5, 0.3, 0.15, 0.05]).log()
    counts = Counter(sampler.pick(logits) for _ in range(3000))
    assert [counts[token] / 3000 for token in range(4)] == pytest.approx(expected, abs=0.025)


def test_the_presence_penalty_counts_a_token_once():
    sampler = Sampler(Sampling(temperature=0, presence_penalty=1.0), seed=None)
    assert [sampler.pick(torch.tensor([2.0, 1.5, 0.0])) for _ in range(4)] == [0, 1, 0, 0]
