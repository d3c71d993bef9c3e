"""The commands that run a team."""

from argparse import Namespace
from collections.abc import Callable

from .core.coding.accepting import accept_tests
from .core.coding.applying import apply_change, folder_of, is_applied, require_folder, undo_change
from .core.coding.events import posted
from .core.coding.modes import MODES
from .core.engine.chat import Chat
from .core.errors import GreenroomError, InputError
from .core.phrases import phrase
from .core.tools.mcp.sdk import sdk_problem
from .files import attachments, chosen_team, existing_folders
from .printing import say, warn
from .settings import Settings
from .startup import quick_imports
from .storage.transcripts import describe_usage, is_applicable, to_json, transcript
from .terminal import follow
from .wiring import opened


def run(options: Namespace, settings: Settings) -> int:
    given = {name: getattr(options, name) for name in ("mode", "project", "test", "accept", "since")}
    given["team"] = chosen_team(options.team, None if options.chat else options.project)
    given |= {"checks": "\n".join(options.check), "files": attachments(options.file)}
    return _see_through(lambda chat: chat.send(options.task, **given), options, settings)


def resume(options: Namespace, settings: Settings) -> int:
    return _see_through(lambda chat: chat.resume(options.choose), options, settings)


def accept(options: Namespace, settings: Settings) -> int:
    return _see_through(accept_tests, options, settings)


def apply(options: Namespace, settings: Settings) -> int:
    with opened(settings, runs=False) as (service, _):
        chat = service.chat(options.id)
        say(_applied(chat, apply_change(chat, tell=warn)))
    return 0


def undo(options: Namespace, settings: Settings) -> int:
    with opened(settings, runs=False) as (service, _):
        chat = service.chat(options.id)
        say(phrase("undo.done", files=", ".join(undo_change(chat)), root=folder_of(chat)))
    return 0


def mcp(options: Namespace, settings: Settings) -> int:
    if problem := sdk_problem():
        raise GreenroomError(problem)
    with quick_imports():
        from .mcp_server import serve_mcp  # the SDK takes a second to import

    projects = existing_folders(options.project)
    with opened(settings) as (service, database):
        serve_mcp(service, database.snapshots, projects)
    return 0


def _see_through(begin: Callable[[Chat], None], options: Namespace, settings: Settings) -> int:
    """Have `begin` start a run, print it as it goes, and return the exit status."""
    with opened(settings) as (service, _):
        is_new = "task" in options and not options.chat
        chat = service.new_chat(options.task) if is_new else service.chat(options.chat)
        for notice in service.resources.toolbox.notices if options.json else ():
            warn(notice)
        if options.apply:
            require_folder(getattr(options, "project", None), chat)
        start = len(chat.log.events)
        begin(chat)
        if not chat.running and start == len(chat.log.events):
            start -= 1  # a run that had ended shows its result again
        try:
            follow(chat, service, start, quiet=options.json)
        except KeyboardInterrupt:
            warn(f"Stopped. To go on: greenroom resume {chat.id}")
            raise
        return _conclude(chat, options)


def _conclude(chat: Chat, options: Namespace) -> int:
    """Apply the result if that was asked for, say what can be done next, and return the exit status."""
    as_json = options.json
    document, applied = transcript(chat), []
    try:
        if options.apply and is_applicable(document):
            applied = apply_change(chat, only_verified=True, tell=warn)
            document = transcript(chat)  # the tests may have run again
    finally:
        if as_json:
            print(to_json(document))
        else:
            say(f"Chat {chat.id}: {describe_usage(document.usage, document.dollars)}")
    if not as_json and document.result.mode and not posted(chat.log.run.task).mode:
        say(f"It ran as --mode {document.result.mode}. The modes are: {', '.join(MODES)}.")
    if chat.log.run.stopped and chat.log.run.stopped.refused:
        raise InputError(document.stop_reason)
    if chat.error or document.state == "failed":
        warn(f"{chat.error or document.stop_reason} To go on: greenroom resume {chat.id}")
        return 1
    if question := chat.log.run.question:
        how = f"resume {chat.id} --choose OPTION" if question.options else f"run MESSAGE --chat {chat.id}"
        warn(f"{document.stop_reason}. To go on: greenroom {how}")
    if document.result.proposed_tests and not (as_json or applied):
        warn(f"To make the proposed tests yours, and judge again: greenroom accept {chat.id}")
    if applied:
        (warn if as_json else say)(_applied(chat, applied))
    elif options.apply and is_applicable(document):
        raise InputError(f"Nothing was applied. To apply it all the same: greenroom apply {chat.id}")
    elif options.apply and document.result.mode == "talk" and document.result.kept and not is_applied(chat):
        warn(f"Talk changes nothing. To put the earlier change in your folder: greenroom apply {chat.id}")
    elif document.result.project and document.result.changes and (options.apply or not as_json):
        status = document.result.status
        cause = "changes tests of yours" if status == "verified" else f"is {status}"
        why = f"The result {cause}, so it" if options.apply else "It"
        warn(f"{why} is not in your folder. To put it there: greenroom apply {chat.id}")
    return 3 if options.require_verified and document.result.status != "verified" else 0


def _applied(chat: Chat, paths: list[str]) -> str:
    return phrase("project.applied", files=", ".join(paths), root=folder_of(chat))
