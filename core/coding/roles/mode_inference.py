"""Finding the mode that a message wants: by rule where it is plain, and else by asking the model."""

import json
import re
from collections.abc import Sequence
from typing import cast

from msgspec.structs import replace

from ...log.events import Ask, Step
from ...log.prompts import Prompts
from ...log.team import USER
from ...models.base import Message, Schema
from ...models.structured import object_schema
from ...phrases import phrase
from ...policies.picking import picked
from ...prose import addressees, called_on
from ...text import FENCED, bare_words, bullets, paragraphs
from ...verifiers.python.reading.checks import show
from ...workspace.edits.pieces import python_in
from ..events import Inferred, ModeName, posted
from ..state import CodingRun
from .similar_examples import Example, most_similar

LONGEST = 300  # bytes of the message; what is wanted is said at its start or its end
SHOWN = 4  # examples in a prompt
NEAREST = 6  # examples whose kinds a small model may choose from
# `refactor` asks for less proof, so the user must choose it.
KINDS = "change", "review", "tests", "explain", "talk", "greeting"
WITHOUT_CODE = {"review": "talk", "tests": "change", "explain": "talk"}


def infer_mode(run: CodingRun) -> Step:
    state = run.state
    if state.mode_name or not (state.has_code or state.may_be_talk):
        return []
    said, key = [each for each in run.messages if each.source == USER], mode_key(run)
    checks = [show(check) for each in said for check in posted(each).checks]
    words = request_words(paragraphs(*(each.text for each in said)), checks)
    if kind := _plain_kind(run, words):
        return [_inferred(run, kind)]
    if answer := run.answers.get(key):
        return [_inferred(run, "change" if answer.detail else read_kind(answer.text, state.has_code))]
    question = ModeQuestion(run.prompt, words, state.has_code, run.small_model)
    if len(question.kinds) == 1:
        return [_inferred(run, question.kinds[0])]
    agent = run.team.agent((run.authors or run.team.names)[0])
    ask = Ask(key, agent.name, label=phrase("doing.choosing_mode"), sees="steps", steps=question.messages)
    # A model that skips the question and sends its edits has written the first draft.
    produces = bool(state.opened or not state.project.digest)
    sampling = replace(agent.sampling, temperature=0)
    return [replace(ask, schema=question.schema, sampling=sampling, produces=produces)]


def mode_key(run: CodingRun) -> str:
    """Return the key of the question. It is asked anew for each message, since a task may join a greeting."""
    count = sum(said.source == USER for said in run.messages)
    return f"mode{count}" if count > 1 else "mode"


class ModeQuestion:
    """What a model is asked. A small one chooses only among the kinds of the most similar examples."""

    def __init__(self, prompt: Prompts, words: str, has_code: bool, small: bool) -> None:
        examples = tuple(
            Example(text, _as_kind(kind, has_code))
            for kind in KINDS
            for text in prompt(f"mode_examples.{kind}").splitlines()
        )
        ranked, possible = most_similar(examples, words), dict.fromkeys(each.kind for each in examples)
        likely = {each.kind for each in ranked[:NEAREST]}
        self.kinds = [kind for kind in possible if kind in likely or not small]
        if ranked[0].kind == "greeting" and _words_of(words) <= _words_of(ranked[0].text):
            self.kinds = ["greeting"]  # asking would take longer than the reply to it
        self.schema: Schema = object_schema(wants={"type": "string", "enum": self.kinds})
        meanings = bullets(f"{kind}: {prompt(f'mode.{kind}')}" for kind in possible)
        messages = [Message("system", prompt("mode.system", kinds=meanings))]
        for text, kind in reversed(ranked[:SHOWN]):  # a small model heeds the last one most
            messages += [Message("user", text), Message("assistant", json.dumps({"wants": kind}))]
        self.messages = *messages, Message("user", words)


def request_words(text: str, checks: Sequence[str] = ()) -> str:
    """Return a message without its code, and without the middle of a long one."""
    for code in (*(code for _, code in python_in(text)), *checks):
        text = text.replace(code, "")
    data = " ".join(re.sub(FENCED, " ", text).split()).encode(errors="replace")
    ends = data if len(data) <= LONGEST else b"%b ... %b" % (data[: LONGEST // 2], data[-LONGEST // 2 :])
    return ends.decode(errors="ignore")


def read_kind(reply: str, has_code: bool) -> str:
    """Return the kind that the reply names, or `change` if it names none or several."""
    picks, _ = picked(reply, "wants", KINDS)
    return _as_kind(picks[0], has_code) if len(picks) == 1 and len(reply) < 2 * LONGEST else "change"


def _words_of(text: str) -> set[str]:
    return set(bare_words(text).split())


def _as_kind(kind: str, has_code: bool) -> str:
    return kind if has_code else WITHOUT_CODE.get(kind, kind)


def _plain_kind(run: CodingRun, words: str) -> str | None:
    state, task = run.state, run.task
    others = [name for name in run.team.names if name not in run.authors]
    asked = {*addressees(task.text, run.team.names), *called_on(task.text, run.team.names)}
    if run.is_question and asked and asked <= {*others}:
        return "talk"
    baseline = state.versions.baseline
    return "change" if not words or (state.brings_checks and baseline and baseline.failing) else None


def _inferred(run: CodingRun, kind: str) -> Inferred:
    if kind == "greeting" and run.state.brings_checks:
        return Inferred("change", greeting=True)
    if not run.state.can_discuss:  # such a team answers as it would a question about the code
        return Inferred("explain" if kind in ("talk", "greeting") else cast(ModeName, kind))
    asks_for_opinion = kind in ("explain", "review") and run.is_question and run.task.to not in run.authors
    if kind == "greeting" or asks_for_opinion:
        return Inferred("talk", greeting=kind == "greeting")
    return Inferred(cast(ModeName, kind))
