"""The words that Greenroom adds to a report, in the language of the request."""

import tomllib
from pathlib import Path

from ..engine.request_language import is_chinese

WORDS: dict[str, dict[str, str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def report_words(request: str) -> dict[str, str]:
    return WORDS["zh" if is_chinese(request) else "en"]
