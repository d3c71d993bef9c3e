"""Calls tools so that nothing they do can hang or break a run."""

import dataclasses
import threading
import time
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from ..errors import InputError
from ..phrases import phrase, with_texts
from ..text import gist, same_or, storable
from .arguments import argument_fault
from .base import TEXT_CHARACTERS, Context, Output, Tool, ToolError, specs_of
from .files import admit
from .text import both_ends, without_folders

ERROR_CHARACTERS = 500
_POLL_SECONDS = 0.02
_TIDY_SECONDS = 0.2  # for a tool that heeds its cancel flag to end its process and remove its folder
_CANCELLED = Output(phrase("tools.cancelled"), failed=True)


class Toolbox:
    """Thread-safe, as far as its tools are."""

    def __init__(
        self, tools: Iterable[Tool], switched_off: Iterable[str] = (), notices: Iterable[str] = ()
    ) -> None:
        """A team may name a tool that is switched off, as the presets do, and then goes without it."""
        self.notices = tuple(notices)  # on tools that should be here, and are not
        self._tools: dict[str, Tool] = {}
        for tool in tools:
            if not isinstance(tool, Tool):
                raise InputError(f"{getattr(tool, '__name__', tool)} is not a tool. Decorate it with @tool.")
            if tool.spec.name in self._tools:
                raise InputError(f"Two tools are named {tool.spec.name}.")
            self._tools[tool.spec.name] = tool
        self.specs = specs_of(self._tools.values())
        self.names = tuple(dict.fromkeys([*self.specs, *switched_off]))

    def with_tools(self, tools: Iterable[Tool]) -> "Toolbox":
        """Return a toolbox in which these tools replace any of the same name."""
        return Toolbox((self._tools | {tool.spec.name: tool for tool in tools}).values())

    def run(self, name: str, arguments: dict[str, Any], context: Context) -> Output:
        """Call a tool. This never raises: whatever goes wrong is a failed `Output`."""
        try:
            return _fit(self._call(name, arguments, context), context)
        except Exception as error:
            return _fit(_failure(error), context)

    def _call(self, name: str, arguments: dict[str, Any], context: Context) -> Output:
        if name not in self._tools:
            raise ToolError(phrase("tools.unknown", tool=gist(name, 64)))
        if fault := argument_fault(self.specs[name].signature, arguments):
            raise ToolError(fault)
        return _CANCELLED if context.cancel.is_set() else _in_time(self._tools[name], arguments, context)


def _in_time(tool: Tool, arguments: dict[str, Any], context: Context) -> Output:
    """Run the tool in a thread. Python cannot kill one, so a late one is told to stop and left behind."""
    stop = threading.Event()
    outputs: list[Output] = []

    def work() -> None:
        try:
            outputs.append(tool.run(arguments, dataclasses.replace(context, cancel=stop)))
        except BaseException as error:  # a function may call sys.exit
            outputs.append(_failure(error))

    deadline = time.monotonic() + tool.timeout
    worker = threading.Thread(target=work, name=f"tool {tool.spec.name}", daemon=True)
    worker.start()
    while worker.is_alive() and not context.cancel.is_set() and time.monotonic() < deadline:
        worker.join(_POLL_SECONDS)
    if outputs:
        return outputs[0]
    stop.set()
    worker.join(_TIDY_SECONDS)
    late = Output(phrase("tools.timed_out", seconds=tool.timeout), failed=True)
    return _CANCELLED if context.cancel.is_set() else late


def _failure(error: BaseException) -> Output:
    message = str(error)
    if not isinstance(error, ToolError):
        message = without_folders(f"{type(error).__name__}: {message[:2000]}".removesuffix(": "))
    return Output(gist(message, ERROR_CHARACTERS), failed=True)


def _fit(output: Output, context: Context) -> Output:
    files, notes = admit(output.files, context.workspace)
    text = storable(both_ends("\n".join([output.text, *notes]), TEXT_CHARACTERS))
    sources = with_texts(tuple(output.sources), storable)
    return replace(output, text=same_or(output.text, text), files=files, sources=sources)
