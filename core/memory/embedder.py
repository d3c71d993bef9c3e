"""Turns text into vectors whose dot product says how alike two meanings are, in about 50 languages."""

from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import cause_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_TOKENS = 128  # what the model was trained on
BATCH = 32

Vectors: TypeAlias = "NDArray[np.float32]"


class Embedder:
    """Loads torch and the model with the first text. With no model named, it embeds nothing."""

    def __init__(self, name: str | None = MODEL) -> None:
        self.problem = ""  # why the model could not load
        self._name = name
        self._loaded: tuple[Any, Any] | None = None
        self._lock = Lock()

    def embed(self, texts: Sequence[str]) -> "Vectors | None":
        """Return one unit vector for each text, or None if there is no model."""
        with self._lock:
            if self._name and not (self._loaded or self.problem):
                try:
                    self._loaded = _load(self._name)
                except Exception as error:  # a missing package, no network, a damaged file, too little memory
                    self.problem = cause_of(error)[:200]
            return _mean_pooled(*self._loaded, texts) if self._loaded else None


def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    from ..models.local.download import fetch

    logging.disable_progress_bar()
    folder = fetch(name, lambda done, total: None)
    model = AutoModel.from_pretrained(folder, dtype="float32", use_kernels=False)
    return AutoTokenizer.from_pretrained(folder), model


def _mean_pooled(tokenizer: Any, model: Any, texts: Sequence[str]) -> Vectors:
    import torch

    totals = []
    with torch.inference_mode():
        for start in range(0, len(texts), BATCH):
            some = list(texts[start : start + BATCH])
            batch = tokenizer(some, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            states = model(**batch).last_hidden_state
            totals.append((states * batch["attention_mask"].unsqueeze(-1)).sum(dim=1))
        return torch.nn.functional.normalize(torch.cat(totals)).numpy()
