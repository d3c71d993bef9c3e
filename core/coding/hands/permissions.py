"""Which tools an agent gets, and which files it may change with them."""

from collections.abc import Iterable

from ...phrases import phrase
from ...policies.roles.tool_loop import FINISH
from ...verifiers.commands.file_names import is_test
from ...workspace.edits.outcome import EditError
from ..events import Subject, Written
from ..replies import written
from ..state import CodingRun

READING = "read_file", "search_files", "list_files"
TRYING = *READING, "run_command"
EDITING = "edit_file", "write_file"
WRITING = *TRYING, *EDITING, FINISH
ALL = *WRITING, "run_checks"


def may_change(run: CodingRun, agent: str, path: str) -> bool:
    """A critic changes only tests. So does a coder, when tests are what the user asked for."""
    if run.state.only_tests(agent) or run.state.mode.reply_is == "tests":
        return is_test(path)
    return run.state.mode.changes


def written_with_tools(run: CodingRun, agent: str, answer: str, *, cut_off: bool) -> Written | None:
    """The version that an agent ends on: what its calls have made, with any edits in its answer.

    After calls, or from a critic, a block under no path is a quotation.
    """
    state = run.state
    is_prose = bool(state.working) or state.only_tests(agent) or not state.mode.changes
    made = written(run, answer, Subject(), cut_off=cut_off, named_only=is_prose)
    if made is None:
        return Written(state.working) if state.working else None
    before = state.workspace.opening(made.opened).all_texts(state.current)
    try:
        changed = [path for path, text in (made.version or {}).items() if text != before.get(path)]
        refuse_forbidden(run, agent, changed)
        calls = (done for turn in run.open_turns for done in run.tools.done_in(turn))
        if changed and any(done.output.denied and done.tool in EDITING for done in calls):
            raise EditError(phrase("edit.denied"))
    except EditError as error:
        return Written(refusal=str(error))
    return made


def refuse_forbidden(run: CodingRun, agent: str, paths: Iterable[str]) -> None:
    for path in paths:
        if not may_change(run, agent, path):
            raise EditError(phrase("edit.not_allowed", path=path))
