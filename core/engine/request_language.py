"""The language that a request is written in."""

import re

from ..prose import CODE

HAN, KANA = re.compile("[\u4e00-\u9fff]"), re.compile("[\u3040-\u30ff]")
NOT_WORDS = re.compile(
    r"^(?:assert|def|class|import|from|>>>) .*|^\w+ *=.*"
    r"|\"[^\"\n]*\"|(?<![A-Za-z])'[^'\n]*'|“[^“”\n]*”|@[A-Za-z_]+",
    re.MULTILINE,
)


def is_chinese(text: str) -> bool:
    """Whether the opening words are Chinese. Data quoted in another language does not count."""
    line = opening_words(text)
    characters, words = len(HAN.findall(line)), len(re.findall("[A-Za-z_]+", line))
    if characters < 2 or KANA.search(line):
        return False
    return bool(HAN.match(line) or re.search("[，。？！：]", line) or characters > 3 * words)


def opening_words(text: str) -> str:
    """Return the first line that has words besides code, quotations and @names."""
    lines = (re.sub(r"^[\W\d_]+", "", line) for line in NOT_WORDS.sub("", CODE.sub("", text)).splitlines())
    return next(filter(None, lines), "")
