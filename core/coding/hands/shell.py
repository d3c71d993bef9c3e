"""An agent's command, run in a copy of the project that holds masks and no credential files."""

from threading import Event as Flag
from typing import NamedTuple

from ...errors import InputError
from ...text import paragraphs
from ...tools.base import ToolError
from ...verifiers.subject import changed_bytes, command_of
from ...workspace.files import decoded
from ...workspace.workspace import Version
from ..folder import Folder
from ..jobs import built_in_verifier, masked_output
from ..state import CodingRun


class Ran(NamedTuple):
    output: str
    files: Version  # the text files that it changed
    left_out: list[str]  # other changes, which no version can hold


def run_in_copy(run: CodingRun, folder: Folder, command: str, cancel: Flag) -> Ran:
    state, snapshot = run.state, folder.snapshot
    if snapshot is None:
        raise ToolError(run.prompt("tools.unknown", tool="run_command"))
    overrides = folder.without_credentials() | changed_bytes(state.workspace, state.current or {})
    shell = built_in_verifier(run).shell
    result = shell.run(snapshot, overrides, command, cancel, command_of(state.checks) or "true")
    files: Version = {}
    left_out = list(result.left_out)
    for path, data in result.changed.items():
        try:
            text = None if data is None else folder.mask(decoded(path, data).text, path)
        except InputError:
            left_out.append(path)
            continue
        if folder.is_hidden(path):
            left_out.append(path)
        elif text != folder.get(path):
            files[path] = text
    ending = result.stopped or (run.prompt("hands.exit", status=result.status) if result.status else "")
    return Ran(paragraphs(masked_output(run, result.output.rstrip()), ending), files, left_out)
