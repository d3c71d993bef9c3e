"""The user's answers to a result's questions, which become their checks."""

from collections.abc import Mapping
from typing import Any

from ...engine.chat import Chat
from ...errors import InputError
from ...phrases import phrase
from ...verifiers.base import Check
from .values import as_check


def answer(chat: Chat, values: Mapping[str, str], *, confirm_rest: bool = False, **options: Any) -> None:
    """Answer the questions in one go, by call. The agents are asked only if no draft at hand passes.

    A blank value is no answer. With `confirm_rest`, a question without an answer gets its first option.
    """
    with chat.log.lock:
        run = chat.log.run
        result = run.stored_result if run.ended else None
    first_options = {each.call: each.options[0] for each in (result.questions if result else ())}
    if not first_options or not values.keys() <= first_options.keys():
        raise InputError(phrase("trust.no_such_question"))
    given = {call: value for call, value in values.items() if value.strip()}
    if not (answers := first_options | given if confirm_rest else given):
        raise InputError(phrase("trust.not_a_value", value=""))
    checks = [Check(as_check(call, value)) for call, value in answers.items()]
    chat.send("\n".join(each.source for each in checks), checks=checks, adds=True, mode="change", **options)
