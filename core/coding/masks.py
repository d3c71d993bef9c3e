"""Masks in coding: learning a project's credentials, and reading the masks that a reply gives back."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, partial
from weakref import WeakSet

from ..filters import MASK
from ..log.run import Run
from ..phrases import phrase
from ..workspace.edits.outcome import EditError
from ..workspace.project.credentials import is_public, project_credentials
from ..workspace.project.snapshot import Snapshot
from ..workspace.workspace import Version

_MASKED = re.compile(rf"(.{{0,80}}?)({MASK}(?:_\d+)?)")
_LEARNED: WeakSet[Run] = WeakSet()


def learn_credentials(run: Run, snapshot: Snapshot) -> None:
    """Have the chat mask the project's credentials by value. The project is read once in a run."""
    if run not in _LEARNED and "credentials" in run.team.input_filters:
        run.secrets.learn(project_credentials(snapshot, with_ignored=bool(run.state.project.root)))
        run.secrets.is_public = cache(partial(is_public, snapshot))
        _LEARNED.add(run)


def with_right_masks(reply: str, texts: Iterable[str]) -> str:
    """Restore each mask's number, which a model may drop or muddle, from the words before it on its line."""

    def lead(before: str) -> str:
        return "".join(before.split()).lstrip("+-")

    known = defaultdict(set)
    for found in (found for text in texts if MASK in text for found in _MASKED.finditer(text)):
        known[lead(found[1])].add(found[2])

    def right(found: re.Match[str]) -> str:
        masks = known[lead(found[1])]
        return found[1] + (next(iter(masks)) if len(masks) == 1 and lead(found[1]) else found[2])

    return _MASKED.sub(right, reply) if known else reply


def refuse_lost_credentials(texts: Mapping[str, str], files: Version) -> None:
    for path, text in files.items():
        old, new = (
            Counter(mask for _, mask in _MASKED.findall(each or "")) for each in (texts.get(path), text)
        )
        if new[MASK] > old[MASK] and (lost := sorted(old - new)):
            raise EditError(phrase("edit.mask_lost", path=path, mask=lost[0]))
