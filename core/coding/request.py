"""The checks and the files that come with the user's words, taken or refused."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec.structs import replace

from ..credential_files import is_credential_file
from ..engine.user_message import masked_note, typed
from ..errors import InputError
from ..log.domain import Given
from ..log.events import Said
from ..log.functions import Filter
from ..phrases import phrase
from ..text import gist
from ..verifiers.base import Check
from ..verifiers.python.reading.checks import find_checks, label_of, parse_checks, show
from ..verifiers.python.reading.test_files import file_checks
from ..workspace.files import File
from ..workspace.workspace import Project, Version
from .chat_checks import is_unrelated, superseded
from .events import Accepted, AcceptLevel, ModeName, Posted
from .modes import MODES
from .pasted import pasted_files
from .roles.mode_inference import request_words
from .state import CodingState

MAX_CHECKS = 500
MAX_FILES = 20


class Extras(NamedTuple):
    """What `Chat.send` takes beside the words."""

    checks: str | Sequence[Check] = ""
    adds: bool = False  # `checks` join the chat's earlier ones, and are no new list
    removes: Sequence[Check] = ()
    files: Sequence[File] = ()
    mode: ModeName | None = None
    version: Version | None = None  # to be checked as it stands
    project: str | Path | Project | None = None
    test: str | None = None  # the project's test command
    since: str | None = None  # a git revision of the project
    upload: Mapping[str, bytes] | None = None  # a project's files, as `tidy_upload` leaves them
    only_checks: bool = False  # no agent is to work, however the checks come out
    accept: AcceptLevel | None = None  # the tests that the run will propose
    accepted: Accepted | None = None  # those that the last one did
    suite: tuple[Check, ...] | None = None  # the snapshot's own tests, if there is a snapshot

    @property
    def names_a_project(self) -> bool:
        return any(each is not None for each in (self.project, self.test, self.since, self.upload))


def read_extras(given: Given) -> Extras:
    extras = Extras(**given)
    if extras.mode not in (None, *MODES):
        mode = gist(str(extras.mode), 40)
        raise InputError(phrase("request.unknown_mode", mode=mode, modes=", ".join(MODES)))
    if extras.accept not in (None, *get_args(AcceptLevel)):
        raise InputError(phrase("request.unknown_accept", value=gist(str(extras.accept), 40)))
    return extras


def words_for(extras: Extras, *, follows_up: bool) -> str:
    """Return the words of a message that has none, or "" if nothing that came with it says what to do."""
    checks = extras.checks if isinstance(extras.checks, str) else "\n".join(map(show, extras.checks))
    if checks.strip() or extras.test:
        return typed(checks, "message") or phrase("speech.pass_tests")
    return phrase("speech.go_on_with_files") if follows_up and (extras.files or extras.upload) else ""


def read_request(
    text: str,
    checks: str | Sequence[Check],
    files: Sequence[File],
    known: Sequence[File] = (),
    has_snapshot: bool = False,
) -> Posted:
    """The checks and the pasted files of a message. If `checks` are parsed already, its text is not read."""
    check_count(len(files))
    names = [file.name for file in files]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(phrase("request.same_name", name=twice[0]))
    pasted: tuple[File, ...] = ()
    if isinstance(checks, str):
        pasted = pasted_files(text, files, known, has_code=has_snapshot)
        apart = parse_checks(typed(checks, phrase("request.checks_box")))
        in_text = [check for check in find_checks(text) if check not in apart]
        checks = (*in_text, *apart, *file_checks([*files, *pasted]))
    if len(checks) > MAX_CHECKS:
        raise InputError(phrase("request.too_many_checks", count=len(checks), limit=MAX_CHECKS))
    if all(check.kind == "setup" for check in checks):
        checks = ()
    return Posted(checks=tuple(checks), pasted=pasted)


def check_count(files: int) -> None:
    if files > MAX_FILES:
        raise InputError(phrase("request.too_many_files", count=files, limit=MAX_FILES))


def filtered_checks(checks: Sequence[Check], clean: Filter) -> tuple[Check, ...]:
    return tuple(replace(c, source=clean(c.source), want=c.want and clean(c.want)) for c in checks)


def filtered_files(files: Sequence[File], clean: Filter) -> tuple[tuple[File, ...], tuple[str, ...]]:
    """The files, and a note on each that changed."""
    withheld = [file for file in files if is_credential_file(file.name)]
    others = [file for file in files if file not in withheld]
    # Credential files go first, so that their values are known when the others are masked.
    cleaned = {file: replace(file, text=clean(file.text, file.name)) for file in (*withheld, *others)}
    notes = [phrase("request.credential_file", name=file.name) for file in withheld if cleaned[file] != file]
    notes += [masked_note(file.name) for file in others if cleaned[file] != file]
    return tuple(cleaned[file] for file in files), tuple(notes)


def with_request(
    said: Said, extras: Extras, clean: Filter, state: CodingState | None, *, joins: bool
) -> Said:
    """The message with its checks and its pasted code. `extras.files` are cleaned already."""
    known = state.project.attached if state else ()
    has_snapshot = extras.suite is not None or bool(state and state.project.digest)
    given = read_request(said.text, extras.checks, extras.files, known, has_snapshot)
    detail = replace(
        given, checks=filtered_checks(given.checks, clean), pasted=filtered_files(given.pasted, clean)[0]
    )
    notes = said.notes + (() if detail == given else (masked_note(phrase("request.this_message")),))
    dropped = _dropped(state, detail, extras, joins) if state else {}
    if state and len(state.checks) - len(dropped) + len(detail.checks) > MAX_CHECKS:
        raise InputError(
            phrase("request.too_many_checks", count=len(state.checks) + len(detail.checks), limit=MAX_CHECKS)
        )
    for why in dict.fromkeys(dropped.values()):
        checks = [
            show(check)
            for check in dropped
            if dropped[check] == why and check.kind not in ("setup", "command")
        ]
        notes += (phrase(why, checks=gist("; ".join(checks), 2000)),) if checks else ()
    detail = replace(
        detail,
        dropped=tuple(dropped),
        mode=extras.mode,
        replaces_checks=_is_new_list(detail, extras, joins),
        skip_agents=bool(extras.removes) or extras.only_checks,
        accepts=extras.accept,
        since=extras.since or "",
        accepted=extras.accepted,
    )
    is_follow_up = state and state.offered and not (joins or extras.files or extras.version or detail.pasted)
    if is_follow_up and detail.checks and extras.mode in (None, "change"):
        detail = replace(
            detail, try_drafts_first=not request_words(said.text, list(map(show, detail.checks)))
        )
    detail = replace(detail, checks=(*detail.checks, *(extras.suite or ())))
    return replace(said, detail=detail, notes=tuple(dict.fromkeys(notes)))


def _is_new_list(new: Posted, extras: Extras, joins: bool) -> bool:
    return bool(extras.checks and new.checks) and not (joins or extras.adds)


def _unmet(work: CodingState) -> list[Check]:
    """The checks that the run failed to pass. They must not block another task."""
    code = work.versions[work.offered] if work.offered else None
    if not (code.failing if code else not work.is_talk):
        return []
    passed = {each.label for each in code.report.outcomes if each.passed} if code and code.report else set()
    kept = [check for check in work.checks if check.kind != "setup" and label_of(check) in passed]
    return [check for check in work.checks if check not in kept and not (kept and check.kind == "setup")]


def _dropped(state: CodingState, new: Posted, extras: Extras, joins: bool) -> dict[Check, str]:
    """Each earlier check that ends here, with the id of the phrase that says why."""
    files = {file.name: file for file in state.project.attached}
    again = [files[file.name] for file in (*extras.files, *new.pasted) if file.name in files]
    outdated = set(file_checks(again))
    attached = set(file_checks(list(files.values()))) - outdated
    earlier = [check for check in state.checks if check not in new.checks or check.kind == "setup"]
    earlier = [check for check in earlier if check not in (extras.suite or ())]
    typed_in = [
        check for check in earlier if check not in attached and check.kind not in ("command", "tests")
    ]
    if extras.suite is not None:
        outdated |= {check for check in earlier if check not in attached and check not in typed_in}
    dropped = dict.fromkeys(superseded(typed_in, new.checks), "checks.superseded")
    dropped |= {check: "checks.set_aside" for check in earlier if check in outdated}
    if _is_new_list(new, extras, joins):
        dropped |= {check: "checks.set_aside" for check in typed_in if check not in dropped}
    elif not joins and is_unrelated(typed_in, new.checks):
        dropped |= {check: "checks.unrelated" for check in _unmet(state.last_work) if check in typed_in}
    return dropped | {check: "checks.removed" for check in extras.removes if check in state.checks}
