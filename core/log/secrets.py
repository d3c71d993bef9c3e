"""The credentials in a chat's files and checks. The log and the models get a numbered mask for each."""

import json
import re
import threading
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import count
from urllib.parse import quote

from ..credential_files import Credential, credentials_in, is_credential_file
from ..filters import MASK, looks_secret
from ..text import same_or
from .functions import Filter

NUMBERED = re.compile(rf"{MASK}_\d+")
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{2,}")
_SHORTEST_PART = 6  # of a value that a test runner has shortened with "..."


class Secrets:
    """Real values by their masks. No mask stands for a line break, so a diff can be unmasked as it is."""

    def __init__(self, events: Sequence[object] = ()) -> None:
        """`events` is the chat's growing log. After a restore, it has masks whose values are gone."""
        self.values: dict[str, str] = {}
        self.is_public: Callable[[str], bool] = lambda value: False  # a model can read it in the files anyway
        self._known: set[str] = set()  # values that were found in files which the chat does not show
        self._distinctive: set[str] = set()
        self._events, self._events_read = events, 0
        self._logged: set[str] = set()
        self._lock = threading.Lock()

    def learn(self, found: Iterable[Credential]) -> None:
        """Mask these values from now on, wherever they turn up."""
        credentials = list(found)
        with self._lock:  # the sets are replaced, since another thread may be reading them
            self._known = self._known | {each.value for each in credentials}
            self._distinctive = self._distinctive | {
                each.value for each in credentials if each.is_distinctive
            }

    def masking(self, clean: Filter, *, keep: bool = True) -> Filter:
        """Return the filter with its masks numbered. Without `keep`, a value that is new here is not kept."""

        def mask(text: str, path: str = "") -> str:
            if keep:
                self._reserve_literal_masks(text)
            first, *rest = (masked := clean(text, path)).split(MASK)
            if masked != text and (values := _between(text, first, rest)):
                parts = (self._mask(value, keep) + after for value, after in zip(values, rest, strict=True))
                masked = first + "".join(parts)
            if masked != text and is_credential_file(path):
                self.learn(found := credentials_in(text, path, is_secret_file=True))
                for credential in sorted(found):
                    self._mask(credential.value, keep)  # so that it is still known after a restart
            for value in _longest_first(filter(masked.__contains__, self._distinctive)):
                # A digit after the mask would read as part of its number.
                masked = re.sub(rf"{re.escape(value)}\d*", lambda each: self._mask(each[0], keep), masked)
            return masked

        return mask

    def reveal(self, text: str) -> str:
        return same_or(text, NUMBERED.sub(lambda mask: self.values.get(mask[0], mask[0]), text))

    def hide(self, text: str) -> str:
        """Mask, by value, what code printed or returned when it ran with the real credentials."""
        masks = dict.fromkeys(self._known, MASK)
        masks |= {value: mask for mask, value in self.values.copy().items() if value != mask}
        hidden = text
        for value in _longest_first(masks):
            changed = _hidden(hidden, value, masks[value])
            if changed != hidden and (value in self._distinctive or not self.is_public(value)):
                hidden = changed
        return same_or(text, hidden)

    def lost_masks(self, text: str) -> list[str]:
        """Return the masks in the text whose values are not kept here."""
        bare = re.findall(rf"{MASK}(?!_\d)", text) if MASK in self.values else []
        return [*(mask for mask in NUMBERED.findall(text) if mask not in self.values), *bare]

    def _mask(self, value: str, keep: bool) -> str:
        if value == MASK or NUMBERED.fullmatch(value):  # the user's own word, or a mask already
            return value
        value = self.reveal(value)
        if "\n" in value:
            return _KEY_LINE.sub(lambda line: self._mask(line[0], keep), value)
        with self._lock:
            mask = next((mask for mask, real in self.values.copy().items() if real == value), None)
            if mask is None and keep:
                taken = self._masks_in_use()
                mask = next(mask for number in count(1) if (mask := f"{MASK}_{number}") not in taken)
                self.values[mask] = value
            elif mask is None:
                self.values[MASK] = MASK  # from now on, the bare word may stand for a credential
        return mask or MASK

    def _reserve_literal_masks(self, text: str) -> None:
        """Make the user's own text that looks like a mask stand for itself."""
        if found := NUMBERED.findall(text):
            with self._lock:
                self.values |= {mask: mask for mask in set(found) - self._masks_in_use()}

    def _masks_in_use(self) -> set[str]:
        unread = self._events[self._events_read :]
        self._logged.update(NUMBERED.findall(repr(unread)))
        self._events_read += len(unread)
        return self._logged | self.values.keys()


def _longest_first(values: Iterable[str]) -> list[str]:
    return sorted(values, key=lambda value: (-len(value), value))


def _hidden(text: str, value: str, mask: str) -> str:
    """Mask one value: as it is, escaped, encoded, or shortened with "..."."""
    if value in text:
        as_a_word = rf"(?:(?<!\w)|(?<=\\[nrt])){re.escape(value)}(?!\w)"
        text = text.replace(value, mask) if looks_secret(value, 8) else re.sub(as_a_word, mask, text)
    if len(value) > _SHORTEST_PART:
        for spelling in _other_spellings(value):
            text = text.replace(spelling, MASK)
        if "..." in text and (value[:_SHORTEST_PART] in text or value[-_SHORTEST_PART:] in text):
            for size in range(len(value) - 1, _SHORTEST_PART - 1, -1):
                text = text.replace(f"{value[:size]}...", f"{MASK}...")
                text = text.replace(f"...{value[-size:]}", f"...{MASK}")
    return text


@lru_cache(10_000)
def _other_spellings(value: str) -> set[str]:
    encoded = b64encode(value.encode()).decode().rstrip("=")
    return {repr(value)[1:-1], json.dumps(value)[1:-1], quote(value, safe=""), encoded} - {value}


def _between(real: str, first: str, rest: Sequence[str]) -> list[str] | None:
    """Return what stood at each mask. None if the filter did more than mask."""
    if not (rest and real.startswith(first) and real.endswith(rest[-1])):
        return None
    values, start = [], len(first)
    for number, after in enumerate(rest, 1):
        end = real.find(after, start + 1) if number < len(rest) else len(real) - len(after)
        if end <= start:
            return None
        values.append(real[start:end])
        start = end + len(after)
    return values
