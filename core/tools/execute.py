"""Runs a model's script in the sandbox, among the workspace's files."""

import re

from ..phrases import phrase
from ..sandbox.sandbox import Sandbox
from ..sandbox.script import SCRIPT_SECONDS, run_script
from .base import Context, Output, Tool, ToolError
from .define import tool
from .files import admit
from .text import without_folders

_SPARE_SECONDS = 15  # the sandbox's own limit comes first, since it keeps what was printed
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)


def execute_tool(sandbox: Sandbox) -> Tool:
    @tool(repeatable=True, timeout=SCRIPT_SECONDS + _SPARE_SECONDS)
    def execute_code(code: str, context: Context) -> Output:
        """Run a Python script and see what it prints."""
        if sandbox.status.mode == "off":
            raise ToolError(sandbox.status.warning)
        if fenced := _FENCED.fullmatch(code.strip()):
            code = fenced[1]
        ran = run_script(sandbox, code, context.workspace, context.cancel)
        files, notes = admit(ran.files, context.workspace)
        saved = f"Saved {', '.join(files)}." if files else ""
        lines = [ran.printed.rstrip(), saved, *notes, without_folders(ran.error)]
        text = "\n".join(filter(None, lines)) or phrase("tools.printed_nothing")
        return Output(text, failed=bool(ran.error), files=files)

    return execute_code
