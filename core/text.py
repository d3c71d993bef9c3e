"""Small things to do with any text."""

FENCED = r"(?P<fence>`{3,}|~{3,})(?s:.*?)(?:(?P<closed>(?P=fence))|\Z)"


def gist(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def storable(text: str) -> str:
    """Without lone surrogates, which come of a JSON escape or of invalid bytes in a terminal."""
    return text.encode(errors="replace").decode()
