"""What a hosted model costs, and its window, from the price list in the genai-prices package."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..loopback import is_loopback
from .base import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

# Behind a proxy, only these makers' names tell the price: others' models are often run for nothing.
_SOLD_BY_MAKER = "openai", "anthropic", "google"
_THEIR_NAMES = re.compile(r"gpt|\bo\d|codex|claude|gemini", re.IGNORECASE)


class Tariff:
    def __init__(self, address: str, model: str, *, self_hosted: bool) -> None:
        self._model, self._provider = model, ""
        self.window: int | None = None
        if self_hosted or (is_loopback(urlsplit(address).hostname or "") and not _THEIR_NAMES.search(model)):
            return  # without loading the price list
        if listed := self._look_up(Usage(), provider_api_url=address):
            self._provider, self.window = listed.provider.id, listed.model.context_window
        elif (listed := self._look_up(Usage())) and listed.provider.id in _SOLD_BY_MAKER:
            self._provider = listed.provider.id

    def dollars(self, usage: Usage) -> float:
        """Return the cost at list prices, or 0 if the list does not know the model."""
        listed = self._look_up(usage, provider_id=self._provider) if self._provider else None
        return float(listed.total_price) if listed else 0.0

    def _look_up(self, usage: Usage, **where: str) -> "PriceCalculation | None":
        import genai_prices  # its table takes a moment to build

        counts = genai_prices.Usage(
            input_tokens=usage.prompt_tokens,
            cache_read_tokens=min(usage.cached_tokens, usage.prompt_tokens),
            output_tokens=usage.completion_tokens,
        )
        with suppress(LookupError):
            return genai_prices.calc_price(counts, self._model, **where)  # type: ignore[call-overload,no-any-return]
        return None
