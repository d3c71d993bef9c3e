"""Reading what a model wrote: its reasoning, its own words, a mention, a structured answer."""

import json
import re
from collections.abc import Iterable
from typing import Any

import jsonschema

from ..models.base import Schema

FENCED = r"(?s:(?P<fence>`{3,}|~{3,}).*?(?:(?P=fence)|\Z))"
CODE = re.compile(rf"{FENCED}|`[^`\n]+`|^(?: {{4}}|\t).*", re.MULTILINE)
CLAUSE_END = re.compile(r"(?<=[.,;:!?\n。，；：！？])|\b(?:but|so|therefore)\b")
DENIAL = re.compile(
    r"\b(?:not|never|cannot|unable|refuse|without|before|until|unless|once|if|when|whether)\b"
    r"|n['’]t\b|\bno\W*$|[不未没别勿]|无法",
    re.IGNORECASE,
)
# What takes a word back afterwards: "APPROVE once it runs", "approve, if ...", "Approve?", "Approved: no".
CONDITION = re.compile(
    r"[^,;]*(?:[,;] *(?:but |only )*)?\b(?:once|if|when|after|unless|until)\b"
    r"|[^,;]*[?？]|\W*(?:no|false)\W*$",
    re.IGNORECASE,
)
# Bounds steer a constrained model. An answer past them is still understood.
ADVISORY = {"maxLength", "minLength", "maxItems", "minItems", "pattern", "additionalProperties"}


def split_reasoning(reply: str) -> tuple[str, str]:
    """Reasoning and answer. Some templates open <think> themselves, and a cut reply never closes it."""
    thought, closed, answer = reply.partition("</think>")
    if reply.lstrip().startswith("<think>") or (closed and "<think>" not in thought and "`" not in thought):
        return thought.strip().removeprefix("<think>").strip(), answer.strip()
    thoughts: list[str] = []

    def take(match: re.Match[str]) -> str:
        if match["thought"] is None:
            return match[0]
        thoughts.append(match["thought"].strip())
        return ""

    answer = re.sub(rf"{FENCED}|`[^`\n]+`|<think>(?P<thought>(?s:.*?))</think>", take, reply)
    return "\n".join(thoughts), answer.strip()


def own_words(reply: str, speaker: str, others: Iterable[str]) -> str:
    """Without the speaker's label, and without lines put in another's mouth."""
    reply = re.sub(rf"\A{_label([speaker])}\s*", "", reply)
    forged = re.compile(rf"(?P<code>{FENCED})|^{_label(others)}[^`\n]*\n?", re.MULTILINE)
    return forged.sub(lambda match: match["code"] or "", reply).strip()


def mentions(text: str, word: str) -> bool:
    """Whether the text says the whole word, outside code, with no denial or condition around it."""
    prose = CODE.sub(" ", text)
    for found in re.finditer(whole_word(word), prose, re.IGNORECASE):
        before = CLAUSE_END.split(prose[max(0, found.start() - 200) : found.start()])[-1]
        after = re.split(r"[.!\n。！]", prose[found.end() : found.end() + 200])[0]
        if not DENIAL.search(before) and not CONDITION.match(after):
            return True
    return False


def whole_word(word: str) -> str:
    """A pattern. Only Latin letters and digits join a word, so that 请Critic发言 names Critic."""
    return rf"(?<![A-Za-z0-9])(?<![A-Za-z0-9]_){re.escape(word)}(?!_?[A-Za-z0-9])"


def named(text: str, names: Iterable[str]) -> list[str]:
    """The names that occur in the text, whatever their case, and with spaces and underscores alike."""

    def plain(words: str) -> str:
        return re.sub(r"(?:\\?_|\s)+", " ", words).casefold()

    rest, found = plain(text), []
    for name in sorted(names, key=len, reverse=True):  # so that "Code Critic" hides "Critic"
        rest, count = re.subn(whole_word(plain(name)), " ", rest)
        if count:
            found.append(name)
    return found


def parse_answer(text: str, schema: Schema) -> dict[str, Any] | None:
    """The JSON object in the text if it fits the schema, forgiving fences, chatter and letter case."""
    try:
        found, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return None
    answer = {key.casefold(): value for key, value in found.items()}
    for key, shape in schema["properties"].items():
        spelled = {option.casefold(): option for option in shape.get("enum", ())}
        if isinstance(answer.get(key), str):
            answer[key] = spelled.get(answer[key].strip().casefold(), answer[key].strip())
    errors = jsonschema.Draft202012Validator(schema).iter_errors(answer)
    return None if any(error.validator not in ADVISORY for error in errors) else answer


def object_schema(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def fenced(code: str, language: str = "python") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def gist(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def _label(names: Iterable[str]) -> str:
    return rf"(?:#+ )?[*\[]*(?:{'|'.join(map(re.escape, names))})[*\]]*[:：]\**"
