"""Carrying out one tool call."""

import dataclasses
import time
from collections.abc import Callable

from msgspec.structs import replace

from ..log.events import Event, ToolCall, ToolDone, ToolStarted
from ..log.run import Run
from ..log.tool_calls import DENY
from ..phrases import phrase, with_texts
from ..text import same_or
from ..tools.base import Context, Output
from ..tools.toolbox import Toolbox

DECLINED = phrase("tools.declined")
UNKNOWN = phrase("tools.interrupted")


def call_tool(
    run: Run, toolbox: Toolbox, context: Context, record: Callable[[Event], None], call: ToolCall
) -> None:
    """Run the call and record its result. A cancelled call stays open, and resuming takes it up."""
    began, spec = time.monotonic(), run.tool_specs.get(call.tool)
    if run.choices.get(call.key) == DENY:
        output = Output(DECLINED, denied=True)
    elif call.key in run.tools.started and not (spec and spec.repeatable):
        output = Output(UNKNOWN, failed=True)
    else:
        record(ToolStarted(call.key))
        output = toolbox.run(call.tool, call.arguments, dataclasses.replace(context, agent=call.agent))
        if output.failed and context.cancel.is_set():
            return
    clean = run.input_filter
    sources = with_texts(output.sources, clean)
    stored = replace(output, text=same_or(output.text, clean(output.text)), sources=sources, detail=None)
    record(ToolDone(call.key, call.agent, call.tool, stored, time.monotonic() - began, output.detail))
