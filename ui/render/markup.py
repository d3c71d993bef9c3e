"""The templates, which escape whatever they are given, and the static files."""

import zlib
from base64 import b64encode
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...core.coding.events import posted
from ...core.coding.modes import MODES
from ...core.engine.imported import IMPORTED
from ...core.log.team import USER
from ...core.phrases import word
from ...core.text import gist
from ...core.tools.pictures import picture
from ...core.verifiers.python.reading.checks import show
from ...core.workspace.workspace import fence_tag, listing
from ...storage.transcripts import subject_of
from ..languages.language import _, counted, language, reworded, speech, stock
from .questions import option_words, question_words
from .text import code_block, prose, spans, spelled

STATIC = Path(__file__).parents[1] / "static"
HUES = {"Coder": 255, "Critic": 55, "Reviewer": 310}


def render(macro: str, *arguments: object, **named: object) -> Markup:
    """`render("events.message", said)` calls the macro `message` of templates/events.html."""
    template, name = macro.split(".")
    macros = _templates().get_template(f"{template}.html").module
    return Markup(getattr(macros, name)(*arguments, **named))


def stylesheet(*names: str) -> Markup:
    """Join style sheets, nested in the root's id so that they outrank Gradio's own."""
    rules = "\n".join(static(f"{name}.css") for name in names)
    return Markup(f"<style>{static('theme.css')}\n#greenroom {{\n{rules}}}</style>")


def static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _hue(speaker: str) -> int:
    return HUES.get(speaker, zlib.crc32(speaker.encode()) % 360)


def _gettext(message: str, **values: object) -> Markup:
    """Translate a template's words, which are markup, and fill in the values, which are escaped."""
    return Markup(_(message)).format(**values)


def _ngettext(one: str, many: str, n: int, **values: object) -> Markup:
    return Markup(counted(one, many, n)).format(n=f"{n:,}", **values)


def _is_long(text: str) -> bool:
    return len(text) > 600 or text.count("\n") > 10


def _is_event(value: object, *kinds: str) -> bool:
    return type(value).__name__.lower() in kinds


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


FILTERS: tuple[Callable[..., object], ...] = (
    *(gist, listing, picture, posted, show, subject_of, _base64, _hue, _iso),
    *(prose, spans, spelled, word, reworded, speech, stock, question_words, option_words),
)


@cache
def _templates() -> Environment:
    """Set up the templates. Words must stand inside a macro: the top of a file is evaluated only once."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(USER=USER, MODES=list(MODES), IMPORTED=IMPORTED)
    templates.globals.update(language=language, _=_gettext, ngettext=_ngettext)
    templates.tests.update(long=_is_long, event=_is_event)
    templates.filters.update({function.__name__.lstrip("_"): function for function in FILTERS})
    templates.filters.update(code=code_block, language=lambda path: fence_tag([path]))
    return templates
