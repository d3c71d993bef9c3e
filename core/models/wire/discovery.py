"""Asks a server which model it has, and for that model's window and size. A server need not tell."""

from threading import Event
from typing import Any, TypeVar

import msgspec

from ..profile import parameters_in
from ..retry import TransientError
from .endpoint import Endpoint
from .providers import CONTINUING, NOT_FOR_CHAT
from .transport import Exchange, UnreachableError

PATIENCE_SECONDS = 2.0
LOADING_SECONDS = 300.0  # Ollama's own limit
# Where an entry of /v1/models has its window: vLLM; OpenRouter and Together; Groq; Mistral; llama-server.
_WINDOWS = "max_model_len", "context_length", "context_window", "max_context_length", "meta.n_ctx"

T = TypeVar("T")


class Discovery(msgspec.Struct, frozen=True):
    name: str | None
    window: int | None = None
    parameters: int | None = None
    calls_tools: bool = True  # false where the chat template has no place for them
    engine: str = ""  # the program, where the operator runs the model: llamacpp, vllm, ollama or lmstudio
    first_of: int = 0  # how many models it was the first of, if nothing else spoke for it


class Inquiry:
    """Questions to one server. Each raises UnreachableError or Cancelled."""

    def __init__(self, endpoint: Endpoint, cancel: Event) -> None:
        self._endpoint, self._cancel = endpoint, cancel

    def discover(self, name: str | None) -> Discovery:
        """Describe the named model. With no name, take one that is loaded, or else the first for chat."""
        listing = self._ask(self._endpoint.models_url)
        entries = listing if isinstance(listing, list) else _at(listing, "data", [])  # Together's is bare
        listed = {_at(entry, "id", ""): entry for entry in entries}
        chatting = [id for id, entry in listed.items() if id and _is_for_chat(entry)]
        chosen = name or next(iter(chatting), "")
        # A server with one model often answers to any name.
        model = listed.get(chosen) or (listed[chatting[0]] if len(chatting) == 1 else {})
        props, owner = self._ask(f"{self._endpoint.root}/props"), _at(model, "owned_by", "")
        windows = [
            *(_at(model, path, 0) for path in _WINDOWS),
            _at(props, "default_generation_settings.n_ctx", 0),
        ]
        found = Discovery(
            chosen or None,
            next(filter(None, windows), None),
            _at(model, "meta.n_params", 0) or None,
            _at(props, "chat_template_caps.supports_tools", True),
            owner if owner in CONTINUING else "",
            0 if name else len(chatting),
        )
        return found if found.window else self._ollama(name, found) or self._lm_studio(name) or found

    def ollama_window(self, name: str) -> int | None:
        """Return the window that Ollama gave the model, which it tells only while the model is loaded."""
        loaded = self._ollama_loaded() or {}
        return loaded.get(name) or loaded.get(f"{name}:latest")

    def _ollama_loaded(self) -> dict[str, int] | None:
        """Return the window of each loaded model, or None if the server is not Ollama."""
        match self._ask(f"{self._endpoint.root}/api/ps"):
            case {"models": list(models)}:
                return {_at(model, "name", ""): _at(model, "context_length", 0) for model in models}
        return None

    def _ollama(self, wanted: str | None, listed: Discovery) -> Discovery | None:
        if (loaded := self._ollama_loaded()) is None:
            return None
        ready = next((each for each in loaded if not NOT_FOR_CHAT.search(each)), None)
        root, name = self._endpoint.root, wanted or ready or listed.name or ""
        shown, window = self._ask(f"{root}/api/show", {"model": name}), self.ollama_window(name)
        if not (window or _at(shown, "remote_host", "") or name.endswith("cloud")):
            # A chat with no messages loads the model.
            self._ask(f"{root}/api/chat", {"model": name, "messages": []}, LOADING_SECONDS)
            window = self.ollama_window(name)
        # A cloud model is never loaded, and has the whole window that it was trained for.
        facts: dict[str, Any] = _at(shown, "model_info", {})
        trained = (size for key, size in facts.items() if key.endswith(".context_length"))
        size = _at(shown, "details.parameter_size", "")
        return Discovery(
            name or None,
            window or next(trained, None),
            int(size) or None if size.isdecimal() else parameters_in(size),
            "tools" in _at(shown, "capabilities", ["tools"]),
            "ollama",
            0 if ready else listed.first_of,
        )

    def _lm_studio(self, wanted: str | None) -> Discovery | None:
        listed: list[object] = _at(self._ask(f"{self._endpoint.root}/api/v1/models"), "models", [])
        models = [model for model in listed if _at(model, "type", "") == "llm"]
        loaded = [
            (model, each) for model in models for each in _at(model, "loaded_instances", list[object]())
        ]
        for model, instance in [*loaded, *((model, None) for model in models)]:
            key = _at(model, "key", "")
            if wanted in (None, name := _at(instance, "id", key), key):
                return Discovery(
                    name,
                    _at(instance, "config.context_length", 0) or None,
                    parameters_in(_at(model, "params_string", "")),
                    _at(model, "capabilities.trained_for_tool_use", True),
                    "lmstudio",
                    0 if wanted else len(loaded or models),
                )
        return None

    def _ask(self, url: str, body: object = None, seconds: float = PATIENCE_SECONDS) -> object:
        """Return the JSON answer, or None if there is none."""
        try:
            with Exchange(self._endpoint, url, self._cancel, seconds, body) as response:
                return msgspec.json.decode(response.text()) if response.status == 200 else None
        except UnreachableError:
            raise
        except (TransientError, msgspec.DecodeError):
            return None


def _is_for_chat(entry: object) -> bool:
    named = f"{_at(entry, 'id', '')} {_at(entry, 'type', '')}"
    return _at(entry, "capabilities.completion_chat", True) and not NOT_FOR_CHAT.search(named)


def _at(document: object, path: str, default: T) -> T:
    """Return the value at a dotted path, or the default if it is missing or of another type."""
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, type(default)) else default
