"""A run's question in the page's language. Its options stay English underneath: the engine matches them."""

from ...core.engine.runner import NEXT
from ...core.log.events import Question
from ...core.log.tool_calls import ALLOW, DENY
from ...core.phrases import word
from ...core.policies.speakers import END
from ..languages.language import reworded, speech

OWN_OPTIONS = (ALLOW, DENY, END, *NEXT.options)  # any other is an agent's name


def question_words(question: Question) -> str:
    """Translate a question of Greenroom's. One with no options may be in a model's words."""
    return reworded(question.text) if question.options else speech(question.text)


def option_words(option: str) -> str:
    return reworded(word(option)) if option in OWN_OPTIONS else option


def as_option(question: Question | None, typed: str) -> str:
    """Return the option whose button has the typed words, in the page's language, or else those words."""
    options = question.options if question else ()
    return next((option for option in options if option_words(option) == typed.strip()), typed)
