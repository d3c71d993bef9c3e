"""The one door from the browser to the server. Every action is told who asks, and gets typed arguments."""

import inspect
import json
from base64 import b64encode
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from starlette.requests import HTTPConnection

from ...core.errors import GreenroomError, InputError
from ...core.phrases import phrase
from ..hosting.quotas import Quotas
from ..hosting.redaction import Redaction
from ..hosting.visitor import Visitor, identify
from ..languages.language import ENGLISH, reworded, speaking

Reply = dict[str, Any]
Position = Annotated[int, Meta(ge=0, lt=2**53)]  # also an id: what both JavaScript and SQLite can hold

# These may store far more than they send, so they count as input however small they are.
ADD_A_ROW = "memory.note", "teams.new", "teams.save", "teams.duplicate", "teams.upload"
ROW = 4096  # bytes


class Call(Struct, frozen=True):
    token: str
    action: str
    arguments: msgspec.Raw = msgspec.Raw(b"{}")
    language: str = ENGLISH
    account: str | None = None  # whose drafts the page holds


class Upload(Struct, frozen=True):
    """A visitor's file. It travels inside the call, so it never has an address."""

    name: str
    data: bytes


def download(name: str, content: str | bytes) -> Reply:
    """Reply with a file, which the browser saves as a Blob, so that it too has no address."""
    if isinstance(content, bytes):
        return {"name": name, "data": b64encode(content).decode()}
    return {"name": name, "text": content}


class Actions:
    """Each public method of a tab is an action, named like `chat.send`. A tab takes `site` and a Visitor."""

    def __init__(
        self, tabs: Mapping[str, type], site: object, quotas: Quotas, redaction: Redaction, *, public: bool
    ) -> None:
        self._site, self._quotas, self._redaction, self._public = site, quotas, redaction, public
        self._actions = {
            f"{prefix}.{name}": (tab, method, arguments_of(method))
            for prefix, tab in tabs.items()
            for name, method in inspect.getmembers(tab, inspect.isfunction)
            if not name.startswith("_")
        }

    def perform(self, document: object, account: str | None, request: HTTPConnection) -> Reply:
        local, language = False, ENGLISH
        try:
            # JSON can carry a lone surrogate, which nothing behind this door can store or send back.
            data = json.dumps(document, ensure_ascii=False).encode(errors="replace")
            call = msgspec.json.decode(data, type=Call)
            language = call.language
            if call.account not in (None, account or ""):
                return {"otherAccount": True}
            visitor = self.visitor(call.token, account, request)
            local = visitor.local
            with speaking(language):
                reply = self._dispatch(visitor, call)
        except (GreenroomError, msgspec.DecodeError) as error:
            with speaking(language):
                reply = {"refused": reworded(str(error))}
        return reply if local else self._redaction.reply(reply)

    def visitor(self, token: str, account: str | None, request: HTTPConnection) -> Visitor:
        return identify(token, account, request, public=self._public)

    def _dispatch(self, visitor: Visitor, call: Call) -> Reply:
        if call.action not in self._actions:
            raise InputError(phrase("page.no_action", name=call.action[:40]))
        self._quotas.receive(visitor, len(call.arguments) + ROW * (call.action in ADD_A_ROW))
        tab, method, shape = self._actions[call.action]
        arguments = msgspec.structs.asdict(msgspec.json.decode(call.arguments, type=shape))
        return method(tab(self._site, visitor), **arguments) or {}


def arguments_of(method: Callable[..., object]) -> type[Struct]:
    """Make a Struct of the parameters after the first, which says who is asking."""
    _caller, *parameters = inspect.signature(method).parameters.values()
    fields = [
        (each.name, each.annotation, msgspec.NODEFAULT if each.default is each.empty else each.default)
        for each in parameters
    ]
    return msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)
