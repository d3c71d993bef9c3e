"""Reading prose: a reply's reasoning, its own words, a mention, a name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from .text import FENCED, fenced

CODE = re.compile(rf"{FENCED}|`[^`\n]+`|^(?: {{4}}|\t).*", re.MULTILINE)
SENTENCE_END = re.compile(r"[.!\n。！]")
_SENTENCE = re.compile(
    rf"(?:{FENCED}|(?:`[^`\n]+`|[^\n])+?(?:(?<!\d)[.!?](?=\s)|[。！？]|$|(?=```)))\s*", re.MULTILINE
)
_ASIDE = re.compile(r"(?<=not|n't|n’t),[^,.\n]*,", re.IGNORECASE)  # "I cannot, in good conscience, approve"
# Each of these three is matched right beside the word. What the rest of the sentence says does not count.
_DECLARING = re.compile(r"(?:^|[^\w\s'’]|[^\x00-\x7f]|\b(?:I|is|so))[\s*_]*$")
_DENIAL = re.compile(
    r"(?:\b(?:not|never|cannot|unable|refuse|will|would)|n['’]t|['’]ll)(?: +\w+)?[ *_]+$"
    r"|(?:[不未没别勿][能予会有]?|无法|拒绝)\s*$",
    re.IGNORECASE,
)
# What takes a word back afterwards: "APPROVE once it runs", "approve, if ...", "Approve?", "Approved: no".
_CONDITION = re.compile(
    r"[^,;]*(?:[,;] *(?:but |only )*)?\b(?:once|if|when|after|unless|until)\b"
    r"|[^,;]*[?？]|\W*(?:no\W*$|false|❌)",
    re.IGNORECASE,
)
_THINKING = re.compile(rf"{FENCED}|`[^`\n]+`|<think>(?P<thought>(?s:.*?))(?:</think>|\Z)|(?P<end></think>)")
_JOINING = re.compile("[A-Za-z0-9_]")
_GAP = r"(?:\\?_|\s)+"  # in a name, spaces and underscores are alike


def split_reasoning(reply: str) -> tuple[str, str]:
    """Return the reasoning and the answer. A template may open <think>, and a cut reply never closes it."""
    thoughts, answer, position = [], "", 0
    for found in _THINKING.finditer(reply):
        if found["end"]:
            thoughts.append(answer + reply[position : found.start()])
            answer, position = "", found.end()
        elif found["thought"] is not None:
            thoughts.append(found["thought"])
            answer, position = answer + reply[position : found.start()], found.end()
    return "\n".join(thoughts).strip(), (answer + reply[position:]).strip()


def own_words(reply: str, speaker: str, others: Iterable[str]) -> str:
    """Return the reply without the speaker's label, and without lines that it puts in another's mouth."""
    reply = re.sub(rf"\A{_label([speaker])}\s*", "", reply)
    forged = re.compile(rf"(?P<code>{FENCED})|^{_label(others)}(?:(?!```).)*\n?", re.MULTILINE)
    own = forged.sub(lambda match: match["code"] or "", reply).strip()
    # With nothing else said, the label was a way to address a colleague. Quoted, it speaks for nobody.
    return own or (reply.strip() and fenced(reply, "text"))


def mentions(text: str, word: str) -> bool:
    """Whether the text says the whole word, outside code, and neither denies it nor sets a condition.

    In another case than the one given, it has to stand apart: "Done. Terminate." and not "it will terminate".
    """
    prose = _ASIDE.sub("", CODE.sub(" ", text))
    for found in re.finditer(_whole_word(word), prose, re.IGNORECASE):
        before = prose[max(0, found.start() - 200) : found.start()]
        after = SENTENCE_END.split(prose[found.end() : found.end() + 200])[0]
        is_apart = _DECLARING.search(before) and (before.endswith("I ") or not re.match(r" +[a-z]", after))
        if (found[0] == word or is_apart) and not _DENIAL.search(before) and not _CONDITION.match(after):
            return True
    return False


def _whole_word(word: str) -> str:
    """Return its pattern. Only Latin letters and digits join one, so 请Critic发言 names Critic."""
    before = r"(?<![A-Za-z0-9])(?<![A-Za-z0-9]_)" if _JOINING.match(word[:1]) else ""
    after = r"(?!_?[A-Za-z0-9])" if _JOINING.match(word[-1:]) else ""
    return before + re.escape(word) + after


def named(text: str, names: Iterable[str]) -> list[str]:
    """Return the names that occur in the text, however they are spelled."""
    rest, found = _plain(text), []
    for name in sorted(names, key=len, reverse=True):  # so that "Code Critic" hides "Critic"
        rest, count = re.subn(_whole_word(_plain(name)), " ", rest)
        if count:
            found.append(name)
    return found


def addressees(text: str, names: Iterable[str]) -> list[str]:
    """Return the names that the text addresses with @, outside code, in its order."""
    longest_first = sorted(names, key=len, reverse=True)
    choices = "|".join(f"({_spellings(name)})" for name in longest_first)
    found = re.finditer(rf"(?<![a-z0-9])@(?:{choices})", _folded(CODE.sub(" ", text)))
    return list(dict.fromkeys(longest_first[each.lastindex - 1] for each in found if each.lastindex))


def addressee(text: str, names: Iterable[str]) -> str | None:
    return next(iter(addressees(text, names)), None)


def spoken_to(text: str, names: Sequence[str]) -> list[str]:
    """Return whom a user's message is for: by @name, by a name that opens it, or by a question to them."""
    first, *_ = sentences_in(CODE.sub(" ", text)) or [""]
    return addressees(text, names) or _vocatives(first, names, opening=True) or called_on(text, names)


def called_on(text: str, names: Sequence[str]) -> list[str]:
    """Return whom the text asks to speak: by @name, or by a question such as "Is it safe, Critic?"."""
    questions = (each for each in sentences_in(CODE.sub(" ", text)) if _folded(each).rstrip().endswith("?"))
    asked = (name for question in questions for name in _vocatives(question, names))
    return list(dict.fromkeys([*addressees(text, names), *asked]))


def sentences_in(text: str) -> list[str]:
    """Split the text into sentences that join to it again. A block of code is one, and a line ends one."""
    return [found[0] for found in _SENTENCE.finditer(text)]


def _vocatives(sentence: str, names: Sequence[str], *, opening: bool = False) -> list[str]:
    """Return the names that commas set off from the sentence. With `opening`, only at its start."""
    name = "|".join(map(_spellings, sorted(names, key=len, reverse=True)))
    several = rf"(?:{name})(?:\s*(?:[,、&和]|,? and )\s*(?:{name}))*"
    start = r"^\W*" if opening else r"(?:^\W*(?:[a-z]+ (?=\w+,))?|,\s*)"  # as in "And Critic, ..."
    end = r"\**(?:\s*[,:?]| +(?=[\u4e00-\u9fff]))"
    found = names and re.search(f"{start}({several}){end}", _folded(sentence))
    return addressees(re.sub(name, r"@\g<0>", found[1]), names) if found else []


def misaddressed(text: str, names: Sequence[str]) -> str | None:
    """Return an unknown @name that opens the text or is close to a name. Any other may be a decorator."""
    prose, known = _folded(CODE.sub(" ", text)), list(map(_plain, names))
    for found in re.finditer(r"(?<![a-z0-9])@([a-z]\w{0,59})", prose):
        is_meant = not found.start() or get_close_matches(found[1], known, cutoff=0.75)
        if is_meant and not addressees(prose[found.start() : found.start() + 200].split(" @")[0], names):
            return found[1]
    return None


def _spellings(name: str) -> str:
    return _whole_word(_plain(name)).replace(re.escape(" "), _GAP)


def _plain(text: str) -> str:
    return re.sub(_GAP, " ", _folded(text))


def _folded(text: str) -> str:
    """Fold case, and the full-width ＠, letters and spaces that Chinese keyboards type."""
    return unicodedata.normalize("NFKC", text).casefold()


def _label(names: Iterable[str]) -> str:
    return rf"(?:#+ )?[*\[]*(?:{'|'.join(map(re.escape, names))})[*\]]*[:：]\**"
