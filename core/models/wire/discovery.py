"""Asks a server which model it has, and for that model's window and size. A server need not tell."""

from threading import Event
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from ..retry import TransientError
from ..size import parameters_in
from .endpoint import Endpoint
from .providers import CONTINUING, NOT_FOR_CHAT
from .transport import Exchange, UnreachableError

PATIENCE_SECONDS = 2.0
LOADING_SECONDS = 300.0  # Ollama's own limit

Page = TypeVar("Page")


class Discovery(Struct, frozen=True):
    name: str | None
    window: int | None = None
    parameters: int | None = None
    calls_tools: bool = True  # false where the chat template has no place for them
    engine: str = ""  # the program, where the operator runs the model: llamacpp, vllm, ollama or lmstudio
    first_of: int = 0  # how many models it was the first of, if nothing else spoke for it


class _Facts(Struct):
    """The small objects that servers nest in their answers. Each has a few of these fields."""

    n_ctx: int | None = None  # llama-server
    n_params: int | None = None
    supports_tools: bool = True
    completion_chat: bool = True  # Mistral
    context_length: int | None = None  # LM Studio
    trained_for_tool_use: bool = True
    parameter_size: str = ""  # Ollama


class _Listed(Struct):
    id: str
    owned_by: str | None = None
    type: str | None = None  # Together
    capabilities: _Facts | list[str] | None = None
    max_model_len: int | None = None  # vLLM
    context_length: int | None = None  # OpenRouter, Together
    context_window: int | None = None  # Groq
    max_context_length: int | None = None  # Mistral
    meta: _Facts | None = None

    @property
    def window(self) -> int | None:
        stated = self.max_model_len or self.context_length or self.context_window or self.max_context_length
        return stated or (self.meta or _Facts()).n_ctx

    @property
    def chats(self) -> bool:
        declines = isinstance(self.capabilities, _Facts) and not self.capabilities.completion_chat
        return not (declines or NOT_FOR_CHAT.search(f"{self.id} {self.type}"))


class _Listing(Struct):
    data: list[_Listed] = []


_ANY_LISTING: Any = _Listing | list[_Listed]  # Together sends the bare list


class _LlamaProps(Struct):
    default_generation_settings: _Facts = field(default_factory=_Facts)
    chat_template_caps: _Facts = field(default_factory=_Facts)


class _OllamaModel(Struct):
    """An entry of /api/ps, or the answer of /api/show."""

    name: str = ""
    context_length: int | None = None
    details: _Facts = field(default_factory=_Facts)
    model_info: dict[str, Any] | None = None
    capabilities: list[str] | None = None
    remote_host: str = ""


class _OllamaLoaded(Struct):
    models: list[_OllamaModel]


class _StudioInstance(Struct):
    id: str
    config: _Facts


class _StudioModel(Struct):
    key: str
    type: str
    loaded_instances: list[_StudioInstance] = []
    params_string: str | None = None
    capabilities: _Facts | None = None


class _StudioModels(Struct):
    models: list[_StudioModel]


class Inquiry:
    """Questions to one server. Each raises UnreachableError or Cancelled."""

    def __init__(self, endpoint: Endpoint, cancel: Event) -> None:
        self._endpoint, self._cancel = endpoint, cancel

    def discover(self, name: str | None) -> Discovery:
        """Describe the named model. With no name, take one that is loaded, or else the first for chat."""
        listing: _Listing | list[_Listed] = self._ask(self._endpoint.models_url, _ANY_LISTING) or []
        listed = listing.data if isinstance(listing, _Listing) else listing
        chatting = [model for model in listed if model.chats]
        chosen = name or next((model.id for model in chatting), None)
        # A server with one model often answers to any name.
        model = next((each for each in listed if each.id == chosen or [each] == chatting), _Listed(""))
        props = self._ask(f"{self._endpoint.root}/props", _LlamaProps) or _LlamaProps()
        found = Discovery(
            chosen,
            model.window or props.default_generation_settings.n_ctx,
            (model.meta or _Facts()).n_params,
            props.chat_template_caps.supports_tools,
            model.owned_by if model.owned_by in CONTINUING else "",
            0 if name else len(chatting),
        )
        return found if found.window else self._ollama(name, found) or self._lm_studio(name, found) or found

    def ollama_window(self, name: str) -> int | None:
        """Return the window that Ollama gave the model, which it tells only while the model is loaded."""
        loaded = (each for each in self._ollama_loaded() or () if each.name in (name, f"{name}:latest"))
        return next((each.context_length for each in loaded), None)

    def _ollama_loaded(self) -> list[_OllamaModel] | None:
        running = self._ask(f"{self._endpoint.root}/api/ps", _OllamaLoaded)
        return running.models if running else None

    def _ollama(self, wanted: str | None, listed: Discovery) -> Discovery | None:
        if (loaded := self._ollama_loaded()) is None:
            return None
        ready = next((each.name for each in loaded if not NOT_FOR_CHAT.search(each.name)), None)
        root, name = self._endpoint.root, wanted or ready or listed.name or ""
        shown = self._ask(f"{root}/api/show", _OllamaModel, {"model": name}) or _OllamaModel()
        window = self.ollama_window(name)
        if not (window or shown.remote_host or name.endswith("cloud")):
            # A chat with no messages loads the model.
            self._ask(f"{root}/api/chat", dict, {"model": name, "messages": []}, LOADING_SECONDS)
            window = self.ollama_window(name)
        # A cloud model is never loaded, and has the whole window that it was trained for.
        trained = (size for key, size in (shown.model_info or {}).items() if key.endswith(".context_length"))
        size = shown.details.parameter_size
        return Discovery(
            name or None,
            window or next(trained, None),
            int(size) or None if size.isdecimal() else parameters_in(size),
            shown.capabilities is None or "tools" in shown.capabilities,
            "ollama",
            0 if ready else listed.first_of,
        )

    def _lm_studio(self, wanted: str | None, listed: Discovery) -> Discovery | None:
        if not (studio := self._ask(f"{self._endpoint.root}/api/v1/models", _StudioModels)):
            return None
        models = [model for model in studio.models if model.type == "llm"]
        loaded = [(model, each.id, each.config) for model in models for each in model.loaded_instances]
        for model, name, config in [*loaded, *((model, model.key, _Facts()) for model in models)]:
            if wanted in (None, name, model.key):
                size, can = parameters_in(model.params_string or ""), model.capabilities or _Facts()
                first_of = 0 if wanted else len(loaded or models)
                return Discovery(
                    name, config.context_length, size, can.trained_for_tool_use, "lmstudio", first_of
                )
        return None

    def _ask(
        self, url: str, shape: type[Page], body: object = None, seconds: float = PATIENCE_SECONDS
    ) -> Page | None:
        try:
            with Exchange(self._endpoint, url, self._cancel, seconds, body) as response:
                return msgspec.json.decode(response.text(), type=shape) if response.status == 200 else None
        except UnreachableError:
            raise
        except (TransientError, msgspec.DecodeError):
            return None
