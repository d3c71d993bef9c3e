"""The commands that look after chats."""

import sys
from argparse import Namespace
from pathlib import Path

from .core.coding.delivery import chat_patch
from .core.engine.store import LOCAL
from .core.errors import StorageError
from .files import read_bytes
from .printing import CONTROL, say, warn
from .settings import Settings
from .storage.restoring import restore
from .storage.transcripts import transcript
from .wiring import opened


def export(options: Namespace, settings: Settings) -> int:
    from .ui.render.export import FORMATS  # the highlighter is slow to import

    with opened(settings, runs=False) as (service, _):
        chat = service.chat(options.id)
        if options.format != "patch":
            text = FORMATS[options.format](transcript(chat))
            print(CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text))  # in JSON, the same text
        elif sys.stdout.isatty():
            say(chat_patch(chat.log.run).decode(errors="replace"))
        else:
            sys.stdout.buffer.write(chat_patch(chat.log.run))
    return 0


def rename(options: Namespace, settings: Settings) -> int:
    with opened(settings, runs=False) as (service, _):
        service.rename(options.id, options.title)
    return 0


def delete(options: Namespace, settings: Settings) -> int:
    with opened(settings, runs=False) as (service, database):
        for chat in {service.info(id) for id in options.ids}:  # one wrong id, and none is deleted
            service.delete(chat.id)
        database.scrub()
    return 0


def import_file(options: Namespace, settings: Settings) -> int:
    from .ui.render.export import importer  # the highlighter is slow to import

    data = read_bytes(options.file)
    with opened(settings) as (service, database):
        done = restore(importer(service, database, [LOCAL]), Path(options.file).name, data)
    trials = f" Comparisons and benchmarks: {done.trials}." if done.trials else ""
    say(done.chat or f"Chats added: {done.chats}. Lessons: {done.lessons}. Teams: {done.teams}.{trials}")
    if done.present:
        warn(f"Already here: {done.present}.")
    for problem in dict.fromkeys([*done.notes, *done.problems]):
        warn(problem)
    return 1 if done.problems else 0


def backup(options: Namespace, settings: Settings) -> int:
    with opened(settings, runs=False) as (_, database):
        database.copy_to(Path(options.file))
        if damage := database.damage():
            raise StorageError(f"{database.path} is damaged ({damage}), and so is its copy {options.file}.")
        if left_out := database.left_out_of_copies():
            warn(left_out)
    return 0
