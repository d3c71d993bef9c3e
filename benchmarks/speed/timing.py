"""Times any engine from the outside, in the same way."""

from collections.abc import Callable
from statistics import median
from time import perf_counter

from .workload import ESSAY_SUBJECTS, PASSAGES, Chat, asking, group_chat

# Greedy replies of up to so many tokens to all chats at once. Gives the prompt and reply tokens.
Generate = Callable[[list[Chat], int], tuple[int, int]]

_ROUNDS = 3
_PREFILL_CHARACTERS = 1200


def prefill_rate(generate: Generate) -> float:
    """Each passage is the start of its prompt, so that no cache helps."""
    generate([asking("Hello")], 1)
    rates = []
    for passage in PASSAGES[:_ROUNDS]:
        start = perf_counter()
        prompt_tokens, _ = generate([asking("Explain.", passage[:_PREFILL_CHARACTERS])], 1)
        rates.append(prompt_tokens / (perf_counter() - start))
    return median(rates)


def decode_rate(generate: Generate, tokens: int, at_once: int = 1) -> float:
    """The time of a one-token reply is taken off, which leaves the prompt out, cached or not."""
    chats = [asking(f"{subject}: write a long essay.") for subject in ESSAY_SUBJECTS[:at_once]]
    generate(chats, 1)
    rates = []
    for _ in range(_ROUNDS):
        start = perf_counter()
        generate(chats, 1)
        middle = perf_counter()
        _, generated = generate(chats, 1 + tokens)
        rates.append((generated - at_once) / (perf_counter() - middle - (middle - start)))
    return median(rates)


def run_chat(generate: Generate, lengths: list[int]) -> tuple[float, list[int], list[int]]:
    """Seconds for the group chat, and the tokens of each prompt and reply."""
    start = perf_counter()
    turns = [generate([chat], length) for (chat, _), length in zip(group_chat(), lengths, strict=True)]
    return perf_counter() - start, [prompt for prompt, _ in turns], [reply for _, reply in turns]
