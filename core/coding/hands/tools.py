"""The tools that work on a project. Each is a function of the current version, so any can be repeated."""

from msgspec.structs import replace

from ...phrases import phrase
from ...text import paragraphs
from ...tools.base import Context, Output, Tool
from ...tools.define import tool
from ...tools.files import reading_tools
from ...workspace.edits.apply import apply_edit
from ...workspace.edits.kinds import Edit, Replace, WriteFile
from ...workspace.edits.outcome import Edited, EditError
from ...workspace.workspace import Version
from ..candidates import Candidate
from ..events import Checked, Written
from ..evidence import evidence
from ..folder import Folder, current_folder
from ..jobs import report_on
from ..replies import as_version
from ..state import CodingRun
from .permissions import may_change, refuse_forbidden
from .shell import run_in_copy

LONGEST_RUN = 3600  # seconds on the clock. The sandbox ends a command much sooner, by its processor time


@tool(repeatable=True)
def edit_file(path: str, old: str, new: str, context: Context) -> Output:
    """Replace old, which must be in the file exactly once, with new."""
    return _edit(context, Replace(path, old, new))


@tool(repeatable=True)
def write_file(path: str, content: str, context: Context) -> Output:
    """Create a file, or replace all of it."""
    return _edit(context, WriteFile(path, content))


@tool(repeatable=True, timeout=LONGEST_RUN)
def run_command(command: str, context: Context) -> Output:
    """Run a shell command at the project's root, offline and without ignored files. Its changes are kept."""
    run: CodingRun = context.run
    folder = current_folder(run)
    output, files, left_out = run_in_copy(run, folder, command, context.cancel)
    if context.cancel.is_set():
        return Output(phrase("tools.cancelled"), failed=True)
    kept = {path: text for path, text in files.items() if may_change(run, context.agent, path)}
    if left_out := [*left_out, *sorted(files.keys() - kept.keys())]:
        output = paragraphs(output, run.prompt("hands.not_kept", paths=", ".join(left_out)))
    saved = _save(run, folder, Edited(kept, (), ())) if kept else Output("")
    return Output(paragraphs(output, saved.text), detail=saved.detail)


@tool(repeatable=True, timeout=LONGEST_RUN)
def run_checks(context: Context) -> Output:
    """Run the user's checks and all the tests."""
    return _checked(context, context.run.state.current)


@tool(repeatable=True, timeout=LONGEST_RUN)
def finish(message: str, context: Context) -> Output:
    """End your turn with a message to the team. Call it in the same reply as your last edits."""
    checked = _checked(context, context.run.state.working)
    # The agent reads this only if its turn goes on.
    return checked if checked.failed else replace(checked, text=context.run.prompt("hands.not_finished"))


def _checked(context: Context, version: Version | None) -> Output:
    run: CodingRun = context.run
    checks_given = run.state.checks_given
    if not version:
        return Output(run.prompt("evidence.not_run"))
    report = run.state.versions[version].report or report_on(run, version, context.cancel)
    if context.cancel.is_set():
        return Output(phrase("tools.cancelled"), failed=True)
    checked = Written(version, checked=Checked(version, report, checks_given))
    return Output(evidence(run, Candidate(version, "", report)), detail=checked)


_ON_ANY_PROJECT = (
    *reading_tools(current_folder),
    edit_file,
    write_file,
    run_checks,
    finish,
)


def project_tools(run: CodingRun) -> tuple[Tool, ...]:
    """Only the owner of a folder may run commands."""
    if run.state.project.root:
        return *_ON_ANY_PROJECT, run_command
    return _ON_ANY_PROJECT if run.state.project.digest or run.state.has_hands or run.state.is_talk else ()


def _edit(context: Context, edit: Edit) -> Output:
    run: CodingRun = context.run
    folder = current_folder(run)
    try:
        edited = apply_edit(edit, folder)
        refuse_forbidden(run, context.agent, edited.files)
    except EditError as error:
        return _refused(run, error)
    return _save(run, folder, edited) if edited.files else Output(run.prompt("hands.no_change"))


def _save(run: CodingRun, folder: Folder, edited: Edited) -> Output:
    try:
        made = as_version(run, folder, run.state.current or {}, edited)
    except EditError as error:
        return _refused(run, error)
    return Output(run.prompt("hands.changed", paths=", ".join(edited.files)), detail=made)


def _refused(run: CodingRun, error: EditError) -> Output:
    """A refusal is an answer. The tool itself is not broken."""
    return Output(run.prompt("hands.refused", why=error))
