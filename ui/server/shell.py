"""The page before its script has asked for anything: markup, styles and that script."""

import re
import tomllib
from pathlib import Path

from ...core.bench.benchmarks import DEFAULT_ARMS
from ...core.bench.suites import MAX_BYTES
from ...core.engine.resources import Resources
from ...core.workspace.files import MAX_FILE_BYTES
from ...core.workspace.project.uploads import MAX_ZIP_BYTES
from ..hosting.redaction import Redaction
from ..languages.language import LANGUAGES, _, speaking
from ..render.markup import render, static, stylesheet
from ..tabs.team_menu import menu

# Each part has a style sheet and a script. The helpers have only a script, and come first.
PARTS = "history", "code", "trace", "chat", "teams", "compare", "memory"
HELPERS = "language", "common", "feed", "steering", "project", "unsent", "composer", "team_draft", "team_form"
MARKED = re.compile(r'\b_\("([^"]+)"')  # the words in a script that are to be translated


def pages(resources: Resources, redaction: Redaction) -> dict[str, object]:
    """For each language, the markup and the script's words. The script shows one of them."""
    found: dict[str, object] = {}
    for tag in LANGUAGES.values():
        with speaking(tag):
            words = {message: _(message) for message in MARKED.findall(script())}
            found[tag] = {"markup": redaction.text(_markup(resources)), "words": words}
    return found


def _markup(resources: Resources) -> str:
    examples = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
    limits = {"file": MAX_FILE_BYTES, "suite": MAX_BYTES, "upload": MAX_ZIP_BYTES}
    teams, remembers = menu(resources.toolbox), resources.memory is not None
    return str(
        render("page.shell", teams, examples, list(DEFAULT_ARMS), limits, remembers, resources.model_menu)
    )


def styles() -> str:
    return str(stylesheet("controls", "transcript", "work", "page", *PARTS))


def script() -> str:
    """The first file draws the page, and the last starts it."""
    return "\n".join(static(f"{name}.js") for name in (*HELPERS, *PARTS, "page"))
