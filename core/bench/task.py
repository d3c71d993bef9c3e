"""One task of a benchmark."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..coding.request import filtered_checks, filtered_files
from ..engine.user_message import masked_note
from ..errors import InputError
from ..filters import mask_credentials
from ..phrases import phrase
from ..verifiers.base import Check
from ..verifiers.python.reading.checks import find_checks, parse_checks
from ..verifiers.python.reading.test_files import file_checks
from ..workspace.files import File


class Task(Struct, frozen=True, omit_defaults=True):
    id: str
    prompt: str  # the user's whole message
    checks: tuple[Check, ...]  # all that the team may see; there may be none
    hidden: tuple[Check, ...]  # all that the result is scored on, setup included
    files: tuple[File, ...] = ()
    notes: tuple[str, ...] = ()  # on what was masked
    project: str = ""  # a folder, whose tests both judge and score the result
    test: str = ""
    reference: str = ""  # a right program, which answers questions and reaches no prompt


def masked(task: Task) -> Task:
    """Without credentials, as it may be stored."""
    checks, hidden = (filtered_checks(each, mask_credentials) for each in (task.checks, task.hidden))
    prompt, reference = mask_credentials(task.prompt), mask_credentials(task.reference)
    clean = replace(task, prompt=prompt, checks=checks, hidden=hidden, reference=reference)
    files, notes = filtered_files(task.files, mask_credentials)
    if clean != task:
        notes = (masked_note(phrase("request.this_message")), *notes)
    return replace(clean, files=files, notes=(*task.notes, *notes))


def project_task(id: str, prompt: str, folder: Path, test: str) -> Task:
    if not prompt.strip():
        raise InputError(phrase("bench.task_empty"))
    if not folder.is_dir():
        raise InputError(phrase("bench.no_such_path", path=folder))
    return Task(id, prompt.strip(), (), (), project=str(folder.resolve()), test=test)


def written_task(id: str, prompt: str, checks: str, hidden: str, files: Sequence[File] = ()) -> Task:
    """A task as a person writes it. Checks in its text are visible too, and every check is scored."""
    if not prompt.strip():
        raise InputError(phrase("bench.task_empty"))
    boxed = parse_checks(checks)
    visible = (*(check for check in find_checks(prompt) if check not in boxed), *boxed, *file_checks(files))
    scored = (*visible, *parse_checks(hidden))
    if all(check.kind == "setup" for check in scored):
        raise InputError(phrase("bench.needs_check"))
    return Task(id, prompt.strip(), visible, scored, tuple(files))
