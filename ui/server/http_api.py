"""The endpoints for gradio_client. They go through the same door as the page's script."""

import asyncio
import logging
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import gradio as gr
import msgspec
from anyio import to_thread

from ...core.coding.delivery import revealed
from ...core.errors import GreenroomError, InputError
from ...core.phrases import english
from ...core.workspace.files import as_file, declared_encoding, saved
from ..hosting.quotas import Quotas
from ..hosting.visitor import TOKEN, Visitor
from ..tabs.tab import Tab
from .actions import Actions, Position, Reply
from .streams import TOKEN_HEADER

ENDPOINTS = "start", "follow", "stop", "resume", "transcript", "accept", "apply", "undo"
GLANCE = 0.25  # seconds between looks at a run that is followed


class Following(Tab):
    """The one action that only the API needs: a chat's progress as data."""

    def look(self, id: str, seen: Position) -> Reply:
        chat = self._read(id)
        place = self._service.resources.gate.place(id)
        with chat.log.lock:
            running, run, news = chat.running, chat.log.run, chat.log.messages[seen:]
            stopped = None if running else run.stopped
            at_rest = stopped.state if stopped else "unfinished"
            update = {
                "state": "queued" if place else "running" if running else at_rest,
                "place": place,
                "messages": [{"source": said.source, "content": said.text} for said in news],
                "writing": [{"source": live.ask.agent, "content": live.text} for live in chat.live],
                "stop_reason": stopped.reason if stopped else str(chat.error or "") or None,
                "question": stopped and stopped.question,
                "result": stopped and stopped.result and revealed(stopped.result, run.secrets),
            }
        return dict(msgspec.to_builtins(update, enc_hook=english))


class Endpoints:
    """Gradio publishes each method's name, signature and docstring."""

    def __init__(self, actions: Actions, quotas: Quotas) -> None:
        self._actions, self._quotas = actions, quotas
        self._followers: list[Visitor] = []

    def start(
        self,
        request: gr.Request,
        task: str,
        checks: str = "",
        team: str = "",
        files: dict[str, str] | None = None,
        chat: str = "",
        mode: str = "",
        project: str = "",
        test: str = "",
        since: str = "",
        accept: str = "",
    ) -> str:
        """Start a run, or with `chat` follow up in that chat. `files` maps names to text. Returns the id."""
        with _explaining():
            uploads = [_upload(name, text) for name, text in (files or {}).items()]
        given = {"mode": mode or None, "accept": accept or None, "options": {"team": team} if team else None}
        given |= {"text": task, "checks": checks, "project": project, "test": test, "since": since}
        return str(self._call(request, "chat.send", id=chat, files=uploads, **given)["id"])

    async def follow(self, request: gr.Request, chat: str) -> AsyncIterator[dict[str, Any]]:
        """Stream the chat's progress until its run comes to rest. Each update holds the new messages."""
        with _explaining(), self._following(request):
            seen = 0
            while True:
                look = partial(self._call, request, "api.look", id=chat, seen=seen)
                update = await to_thread.run_sync(look)
                yield update  # even with no news, as only then does Gradio see that a client has left
                if update["state"] not in ("queued", "running"):
                    return
                seen += len(update["messages"])
                await asyncio.sleep(GLANCE)

    def stop(self, request: gr.Request, chat: str) -> None:
        """Pause the chat's run. It can be resumed."""
        self._call(request, "chat.stop", id=chat)

    def resume(self, request: gr.Request, chat: str) -> None:
        """Take up a run that was paused or failed."""
        self._call(request, "chat.resume", id=chat)

    def transcript(
        self, request: gr.Request, chat: str, format: Literal["json", "md", "html", "patch"] = "json"
    ) -> str:
        """The whole chat, as the text of a file in that format."""
        file = self._call(request, "chat.export", id=chat, format=format)
        return str(file["text"]) if "text" in file else b64decode(file["data"]).decode(errors="replace")

    def accept(self, request: gr.Request, chat: str) -> None:
        """Make the proposed tests yours, and start the run that judges the change again."""
        self._call(request, "chat.accept", id=chat)

    def apply(self, request: gr.Request, chat: str) -> list[str]:
        """Write the chat's change into its folder, whatever its status. Returns the paths."""
        return list(self._call(request, "chat.apply", id=chat)["files"])

    def undo(self, request: gr.Request, chat: str) -> list[str]:
        """Take back the chat's last apply. Returns the paths."""
        return list(self._call(request, "chat.undo", id=chat)["files"])

    def _call(self, request: gr.Request, action: str, **arguments: object) -> Reply:
        assert request.request
        with _explaining():
            call = {"token": _token(request), "action": action, "arguments": arguments}
            reply = self._actions.perform(call, request.username, request.request)
            if "refused" in reply:
                raise InputError(reply["refused"])
        return reply

    @contextmanager
    def _following(self, request: gr.Request) -> Iterator[None]:
        """Only the event loop comes here, so the list needs no lock."""
        assert request.request
        visitor = self._actions.visitor(_token(request), request.username, request.request)
        self._quotas.check_open(visitor, "streams", self._followers)
        self._followers.append(visitor)
        try:
            yield
        finally:
            self._followers.remove(visitor)


def _upload(name: str, text: str) -> dict[str, str]:
    """Encode the text as a file that is read back as it. A Python file may declare its encoding."""
    file = as_file(name, text, declared_encoding(text) if name.lower().endswith(".py") else "utf-8")
    return {"name": name, "data": b64encode(saved(file, file.text)).decode()}


def _token(request: gr.Request) -> str:
    token: str = request.headers.get(TOKEN_HEADER, "")
    if not (request.username or TOKEN.fullmatch(token)):
        raise InputError(f"Send the header {TOKEN_HEADER}: a secret such as secrets.token_hex(32) makes.")
    return token


@contextmanager
def _explaining() -> Iterator[None]:
    """Gradio passes on only its own errors, and prints any other with its message."""
    try:
        yield
    except gr.Error:
        raise
    except GreenroomError as error:
        raise gr.Error(str(error), print_exception=False) from None
    except Exception:
        logging.getLogger(__name__).exception("An API call failed")
        raise gr.Error("Internal error.", print_exception=False) from None
