"""A model's opinion of two results in prose, which no check can score."""

from collections.abc import Sequence
from threading import Event

from ..engine.prompt import View, fit
from ..engine.resources import Resources
from ..errors import GreenroomError
from ..log.events import Ask, Said
from ..log.prompts import Prompts
from ..log.team import USER, Agent
from ..models.base import Model, Request, Sampling
from ..policies.roles.pairwise import in_both_orders, preferred
from ..prose import split_reasoning
from ..text import gist

PROMPT = "You are Judge, a strict judge of answers. Be brief, and write in the user's language."
JUDGE = Agent("Judge", PROMPT)
REPLY_TOKENS, WITH_REASONING = 300, 4096


def judge(task: str, answers: Sequence[str], resources: Resources, cancel: Event) -> list[bool] | None:
    """Return whether the model prefers each of two answers, or None if a call fails or is cancelled."""
    model, prompt, replies = resources.model(None), resources.registry.prompts, []
    try:
        model.load(cancel)
        for ask in in_both_orders(Ask("opinion", JUDGE.name), prompt, *answers):
            if cancel.is_set():
                return None
            completion = model.complete(_request(task, ask, model, prompt), lambda text: None, cancel)
            if completion.finish == "cancelled":
                return None
            replies.append(split_reasoning(completion.text)[1])
    except GreenroomError:
        return None
    return [preferred(replies) == side for side in (0, 1)]


def _request(task: str, ask: Ask, model: Model, prompt: Prompts) -> Request:
    said = Said(USER, gist(task, model.window // 4))
    reserved = min(REPLY_TOKENS if model.status.small else WITH_REASONING, model.window // 4)
    messages, _ = fit(View(ask, JUDGE, [said], 1, [said], said, prompt), model.count, model.window - reserved)
    return Request(messages, Sampling(temperature=0, max_tokens=reserved), schema=ask.schema)
