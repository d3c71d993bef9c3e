"""One task of a benchmark."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..coding.request import filtered_checks, filtered_files, read_request
from ..credential_files import mask_file
from ..engine.user_message import masked_note, typed
from ..errors import InputError
from ..phrases import phrase
from ..verifiers.base import Check
from ..verifiers.python.reading.checks import parse_checks
from ..workspace.files import File
from ..workspace.python.modules import is_source


class Task(Struct, frozen=True, omit_defaults=True):
    id: str
    prompt: str  # the user's whole message
    checks: tuple[Check, ...]  # all that the team may see; there may be none
    hidden: tuple[Check, ...]  # all that the result is scored on, beside a project's tests
    files: tuple[File, ...] = ()
    notes: tuple[str, ...] = ()  # for the report, such as what was masked
    project: str = ""  # a folder
    test: str = ""  # its test command, if not the usual one
    reference: str = ""  # a right program, which answers questions and reaches no prompt

    @property
    def can_be_scored(self) -> bool:
        return bool(self.checks or self.hidden or self.project)


def written_task(
    id: str,
    prompt: str,
    checks: str = "",
    hidden: str = "",
    files: Sequence[File] = (),
    project: str | Path | None = None,
    test: str | None = None,
) -> Task:
    """Read a task as a person writes it. Checks in its text are visible, and visible ones are scored too."""
    if not (prompt := typed(prompt, "message")):
        raise InputError(phrase("bench.task_empty"))
    folder = Path(project).expanduser().resolve() if project else None
    if folder and not folder.is_dir():
        raise InputError(phrase("bench.no_such_path", path=folder))
    if test and not folder:
        raise InputError(phrase("project.needed"))
    message = read_request(prompt, checks, files, has_snapshot=bool(folder))
    secret = parse_checks(typed(hidden, phrase("request.checks_box")))
    attached = (*files, *(file for file in message.pasted if not is_source(file)))  # the checks name those
    scored = message.checks + secret if secret else ()
    return Task(id, prompt, message.checks, scored, attached, project=str(folder or ""), test=test or "")


def masked(task: Task) -> Task:
    """Return the task without credentials, so that it may be stored."""
    checks, hidden = (filtered_checks(each, mask_file) for each in (task.checks, task.hidden))
    prompt, test, reference = map(mask_file, (task.prompt, task.test, task.reference))
    clean = replace(task, prompt=prompt, checks=checks, hidden=hidden, test=test, reference=reference)
    files, notes = filtered_files(task.files, mask_file)
    if clean != task:
        notes = (masked_note(phrase("request.this_message")), *notes)
    return replace(clean, files=files, notes=(*task.notes, *notes))
