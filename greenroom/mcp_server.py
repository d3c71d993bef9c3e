"""The `mcp` command's server: an editor or another agent hands over a task, or code to check."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anyio
import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from .core.coding.accepting import accept_tests
from .core.coding.applying import folder_of
from .core.coding.delivery import chat_patch
from .core.coding.events import AcceptLevel, ModeName
from .core.engine.chat import Chat
from .core.engine.service import Service
from .core.errors import GreenroomError, InputError
from .core.phrases import english
from .core.teams.files import preset
from .core.workspace.project.patching import patched
from .core.workspace.project.snapshots import Snapshots
from .core.workspace.python.modules import UNNAMED
from .files import chosen_team
from .storage.transcripts import transcript
from .terminal import doing
from .version import VERSION

POLL_SECONDS, REPORT_SECONDS = 0.1, 2.0
WAIT_SECONDS = 50.0  # several clients give up on a call after 60
VERDICT = "status", "summary", "objection", "notes", "evidence", "report"
PARTS = *VERDICT, "code", "text", "proposed_tests", "questions", "findings", "agreed", "undecided"

Answer = dict[str, Any]


class Offerings:
    """The SDK publishes each public method's name, signature and docstring."""

    def __init__(self, service: Service, snapshots: Snapshots, projects: Sequence[Path]) -> None:
        self._service, self._snapshots, self._projects = service, snapshots, projects
        self._unfinished: dict[str, Chat] = {}  # held, so that a failure between two calls is not lost

    async def run(
        self,
        context: Context,
        task: str,
        checks: list[str] | None = None,
        project: str | None = None,
        test: str | None = None,
        mode: ModeName | None = None,
        team: str | None = None,
        since: str | None = None,
        accept: AcceptLevel | None = None,
        chat: str | None = None,
        wait_seconds: float = WAIT_SECONDS,
    ) -> Answer:
        """
        Have a team of agents write or change code, and run it. `checks` are Python asserts. With `project`,
        the folder's tests, or the command `test`, judge the change, which comes back as a patch: the folder
        is not written. The status is `verified` only if a check or test that failed before now passes.
        Tests that the team writes come back as `proposed_tests`; `accept` takes them in advance.
        `since` is a git revision whose later changes are to be reviewed or explained.
        With `chat`, the task follows up on that chat, and sees its code and what its talk has `agreed`.
        If `state` is `running` after `wait_seconds`, the work goes on: call `resume` with the `chat`.
        """

        def send(target: Chat) -> None:
            folder = self._folder(project, is_needed=bool(test or since) and not folder_of(target))
            given: dict[str, Any] = {"project": folder, "test": test, "mode": mode, "accept": accept}
            chosen = chosen_team(preset(team) if team else None, None if chat else folder)
            target.send(task, checks="\n".join(checks or ()), team=chosen, since=since, **given)

        target = self._chat(chat) if chat else self._service.new_chat(task)
        return await self._see_through(context, target, send, wait_seconds)

    async def check(
        self,
        context: Context,
        code: str | None = None,
        checks: list[str] | None = None,
        patch: str | None = None,
        project: str | None = None,
        test: str | None = None,
        wait_seconds: float = WAIT_SECONDS,
    ) -> Answer:
        """
        Run your own work in a sandbox, with no model, and learn what stands behind it. Give either Python
        `code` with asserts as `checks`, or a git `patch` for `project`, whose tests then judge it.
        """

        def send(chat: Chat) -> None:
            folder = self._folder(project, is_needed=bool(patch or test))
            if bool(code) == bool(patch) or (code and folder):
                raise InputError("Give either `code`, or a `patch` for a project.")
            version = patched(self._snapshots.take(folder), patch) if folder and patch else {UNNAMED: code}
            given: dict[str, Any] = {"project": folder, "test": test, "version": version, "only_checks": True}
            chat.send("Check this.", checks="\n".join(checks or ()), mode="change", remembers=False, **given)

        return await self._see_through(context, self._service.new_chat("Check this."), send, wait_seconds)

    async def resume(self, context: Context, chat: str, wait_seconds: float = WAIT_SECONDS) -> Answer:
        """Wait for a chat that is still running, or take up one that was cancelled, and return its result."""
        # A run that failed since the last call reports its failure, and only the call after that retries.
        start = Chat.refresh if chat in self._unfinished else Chat.resume
        return await self._see_through(context, self._chat(chat), start, wait_seconds)

    async def accept(self, context: Context, chat: str, wait_seconds: float = WAIT_SECONDS) -> Answer:
        """Make a chat's `proposed_tests` the user's own, and judge its change again with no model."""
        return await self._see_through(context, self._chat(chat), accept_tests, wait_seconds)

    def _chat(self, id: str) -> Chat:
        with _as_tool_errors():
            chat = self._unfinished.pop(id, None) or self._service.chat(id)
            self._folder(folder_of(chat), is_needed=False)
        return chat

    def _folder(self, name: str | None, *, is_needed: bool) -> Path | None:
        if not (name or is_needed):
            return None
        named = [each for each in self._projects if name in (None, "", each.name)]
        folder = named[0] if len(named) == 1 else Path(name or "").expanduser().resolve() if name else None
        if folder is None or not any(map(folder.is_relative_to, self._projects)):
            offered = ", ".join(map(str, self._projects)) or "none; start it with --project DIR"
            raise InputError(f"`project` must be one of the folders that this server offers: {offered}.")
        return folder

    async def _see_through(
        self, context: Context, chat: Chat, start: Callable[[Chat], None], seconds: float
    ) -> Answer:
        began = anyio.current_time()
        try:
            with _as_tool_errors():
                await anyio.to_thread.run_sync(start, chat)
            report_at = 0.0
            while chat.running:
                if (waited := anyio.current_time() - began) >= seconds:
                    self._unfinished[chat.id] = chat
                    return {"state": "running", "chat": chat.id, "summary": "Call `resume` with this chat."}
                if waited >= report_at:
                    report_at = waited + REPORT_SECONDS
                    message = f"Chat {chat.id}: {doing(chat, self._service)}"
                    await context.report_progress(waited, message=message)
                await anyio.sleep(POLL_SECONDS)
        except BaseException:  # such as the client's cancelling
            chat.pause()
            raise
        document = transcript(chat)
        if chat.error or document.state == "failed":
            raise ToolError(f"{chat.error or document.stop_reason} (chat {chat.id})")
        with _as_tool_errors():
            patch = chat_patch(chat.log.run).decode(errors="replace")
        answer = {name: getattr(document.result, name) for name in PARTS} | {
            "patch": patch,
            "state": document.state,
            "stop_reason": document.stop_reason,
            "chat": chat.id,
        }
        return msgspec.json.decode(msgspec.json.encode(answer, enc_hook=english), type=Answer)


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except GreenroomError as error:
        raise ToolError(english(str(error))) from error


class _StrictServer(MCPServer):
    """Refuses unknown arguments. The SDK drops them, and a misspelt `checks` would go unnoticed."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := arguments.keys() - known.keys()):
                raise ToolError(f"`{name}` has no argument `{min(unknown)}`. It takes: {', '.join(known)}.")
        return await super().call_tool(name, arguments, context)


def serve_mcp(service: Service, snapshots: Snapshots, projects: Sequence[Path]) -> None:
    """Serve on standard input and output, until the client leaves."""
    folders = ", ".join(map(str, projects)) or "none"
    server = _StrictServer(
        "greenroom", instructions=f"Project folders: {folders}.", version=VERSION, log_level="WARNING"
    )
    offerings = Offerings(service, snapshots, projects)
    for tool in (offerings.run, offerings.check, offerings.resume, offerings.accept):
        server.add_tool(tool)
    server.run()
