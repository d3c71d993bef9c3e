"""Having a model say which mode a request wants. It sees the request's words alone, after some examples."""

import json
import re
from collections.abc import Sequence
from math import sqrt
from typing import cast

from msgspec.structs import replace

from ...log.events import Ask, Step
from ...log.prompts import Prompts
from ...models.base import Message
from ...models.structured import object_schema
from ...phrases import phrase
from ...policies.picking import picked
from ...text import FENCED
from ...verifiers.python.reading.checks import show
from ...workspace.python.labelled_blocks import pieces
from ..events import Inferred, ModeName
from ..modes import MODES
from ..state import CodingRun

KEY = "mode"
LONGEST = 600  # characters of the request; what is wanted is said at its start or its end
NEAREST = 6  # examples chosen for the request, after those that are always shown
INFERRED = [
    name for name in MODES if name != "refactor"
]  # which asks for less proof, so the user must choose it
SCHEMA = object_schema(wants={"type": "string", "enum": INFERRED})


def infer_mode(run: CodingRun) -> Step:
    if run.state.mode_name or not (run.state.base or run.state.workspace.code):
        return []
    if run.is_question and run.authors and not {run.task.to, *run.task.also_to} & {*run.authors}:
        return [Inferred("explain")]
    words = request_words(run.task.text, [show(check) for check in run.state.task.checks])
    if not words:
        return [Inferred("change")]
    if answer := run.answers.get(KEY):
        return [Inferred("change" if answer.detail else read_mode(answer.text))]
    agent = run.team.agent((run.authors or run.team.names)[0])
    # A model that skips the question and sends its edits has written the first draft.
    ask = Ask(
        KEY, agent.name, label=phrase("doing.choosing_mode"), sees="steps", schema=SCHEMA, produces=True
    )
    return [
        replace(ask, steps=mode_prompt(run.prompt, words), sampling=replace(agent.sampling, temperature=0))
    ]


def request_words(text: str, checks: Sequence[str] = ()) -> str:
    for code in (*(code for _, code in pieces(text)), *checks):
        text = text.replace(code, "")
    words = " ".join(re.sub(FENCED, " ", text).split())
    return words if len(words) <= LONGEST else f"{words[: LONGEST // 2]} … {words[-LONGEST // 2 :]}"


def mode_prompt(prompt: Prompts, words: str) -> tuple[Message, ...]:
    """The example most like the request comes last, where a small model heeds it most."""
    by_likeness = sorted(_examples(prompt("mode.more_examples")), key=lambda pair: _likeness(pair[1], words))
    messages = [Message("system", prompt("mode.system"))]
    for mode, request in (*_examples(prompt("mode.examples")), *by_likeness[-NEAREST:]):
        messages.append(Message("user", prompt("mode.request", request=request)))
        messages.append(Message("assistant", json.dumps({"wants": mode})))
    return *messages, Message("user", prompt("mode.request", request=words))


def _examples(lines: str) -> list[tuple[str, str]]:
    return [(mode, request) for mode, _, request in (line.partition(": ") for line in lines.splitlines())]


def _likeness(first: str, second: str) -> float:
    ours, theirs = _ngrams(first), _ngrams(second)
    return len(ours & theirs) / sqrt(len(ours) * len(theirs) or 1)


def _ngrams(text: str) -> set[bytes]:
    """Of bytes, so that one measure suits both languages: three are a syllable or a Chinese character."""
    data = f" {text.casefold()} ".encode(errors="replace")
    return {data[at : at + size] for size in (3, 4) for at in range(len(data) - size + 1)}


def read_mode(reply: str) -> ModeName:
    """The mode that the reply names, or `change` if it names none or several."""
    picks, _ = picked(reply, "wants", INFERRED)
    return cast(ModeName, picks[0]) if len(picks) == 1 and len(reply) < LONGEST else "change"
