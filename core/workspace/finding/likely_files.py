"""Which files are worth parsing, by what can be told without parsing any."""

import heapq
import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile

from ..languages import language_of
from .failures import Failure, files_of, title_of
from .words import IDENTIFIER, telling_words

CHARACTERS_PARSED = 800_000
CHARACTERS_SEARCHED = 40_000_000
MAX_FILES = 120
MAX_SEARCH_WORDS = 10
BEST_MATCHES = 12

_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:from|import|(?:pub )?(?:use|mod)|source|#include)\b(?:[^\n(]*\([^)]{0,2000}\)|.*)"
    r"""|\b(?:from|require|import) ?\(? ?["'][^"'\n]+"""
)
_STANDS_FOR_FOLDER = ("__init__", "index", "mod", "lib")


def likely_files(texts: Mapping[str, str], task: str, failures: Sequence[Failure]) -> dict[str, str]:
    """The likeliest first, until the budget is spent. That of a small project covers all its code."""
    evidence = list(dict.fromkeys(path for failure in failures for path in files_of(texts, failure)))
    named = named_files(texts, task)
    code = sorted(path for path in texts if language_of(path))
    titles = " ".join(title_of(failure).partition("::")[2] or failure.label for failure in failures)
    imported = _imported(texts, [*named, *evidence])
    order = chain(
        named,
        evidence[:BEST_MATCHES],
        islice(imported, BEST_MATCHES),
        _best_matches(texts, task if telling_words(task) or evidence else titles),
        imported,
        evidence,
        heapq.nsmallest(MAX_FILES, code, key=lambda path: -_nearness(path, evidence[0]) if evidence else 0),
    )
    chosen: dict[str, str] = {}
    seen: set[str] = set()
    room = CHARACTERS_PARSED
    for path in (path for path in order if path not in seen):
        seen.add(path)
        if len(text := texts[path]) <= room or not chosen:
            chosen[path], room = text, room - len(text)
        if len(seen) == MAX_FILES:
            break
    return chosen


def named_files(paths: Iterable[str], task: str) -> list[str]:
    """Those that the task names by the end of their path, or by a longer one, as a pasted traceback does."""
    mentions = {found.strip(".") for found in re.findall(r"[\w./-]+", task.replace("\\", "/"), re.ASCII)}
    names = {mention.rpartition("/")[2] for mention in mentions if "." in mention or not mention.islower()}
    alike = sorted(path for path in paths if path.rpartition("/")[2] in names)
    fitting = (p for p in alike if any(f"/{p}".endswith(f"/{m}") or m.endswith(f"/{p}") for m in mentions))
    return list(islice(fitting, BEST_MATCHES))


def _imported(texts: Mapping[str, str], starts: list[str]) -> Iterator[str]:
    """Breadth first. Any word of an import may name a file, which holds in every language."""
    by_module = defaultdict(list)
    for path in sorted(texts) if starts else ():
        *folders, name = path.split("/")
        if (stem := name.partition(".")[0]) and (
            language_of(name) or name.rpartition(".")[2] == starts[0].rpartition(".")[2]
        ):
            stands_for_folder = folders and stem in _STANDS_FOR_FOLDER
            by_module[(folders[-1] if stands_for_folder else stem).replace("-", "_")].append(path)
    waiting, seen = deque(starts[:BEST_MATCHES]), set(starts)
    while waiting:
        path = waiting.popleft()
        own = re.sub(r"^test_|_test$", "", path.rpartition("/")[2].partition(".")[0])
        for statement in (f"{own} conftest" if path in starts else "", *_IMPORT.findall(texts[path])):
            words = IDENTIFIER.findall(statement.replace("-", "_"))
            for word in words:
                closest = max(
                    by_module.get(word, ()),
                    key=lambda other: (
                        sum(part in words for part in other.split("/")),
                        _nearness(other, path),
                    ),
                    default=path,
                )
                if closest not in seen:
                    seen.add(closest)
                    waiting.append(closest)
                    yield closest


def _nearness(path: str, other: str) -> int:
    """How many folders they share."""
    pairs = zip(path.split("/")[:-1], other.split("/")[:-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _best_matches(texts: Mapping[str, str], task: str) -> Iterator[str]:
    """A plain search for the task's identifiers and longest words. Rare ones count most."""
    identifiers = {name.lower() for name in IDENTIFIER.findall(task) if re.search(r".[_A-Z]", name)}
    words = sorted(
        identifiers | telling_words(task), key=lambda w: (w not in identifiers, -len(w.encode()), w)
    )
    if not (words := words[:MAX_SEARCH_WORDS]):
        return
    holders: dict[str, list[str]] = {word: [] for word in words}
    room = CHARACTERS_SEARCHED
    for path in sorted(texts, key=lambda path: (not language_of(path), path)):
        text = f"{path}\n{texts[path] if room > 0 else ''}".lower()
        room -= len(text)
        for word in words:
            if word in text:
                holders[word].append(path)
    scores: defaultdict[str, float] = defaultdict(float)
    for word, paths in holders.items():
        rarity = math.log(1 + len(texts) / max(len(paths), 1))
        for path in paths:
            scores[path] += rarity * (2 if word in path.lower() else 1)
    best = sorted(scores, key=lambda path: (-scores[path], path))
    # Prose uses a task's words more than code does, and must not crowd it out.
    yield from islice((path for path in best if language_of(path)), BEST_MATCHES * 2)
    yield from islice((path for path in best if not language_of(path)), BEST_MATCHES)
