"""The command line. Exit status: 0 the run ended; 1 it failed; 2 bad input; 3 not verified."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from threading import current_thread, main_thread

from .core.errors import GreenroomError, InputError
from .proxies import mend_proxies
from .settings import Settings, flags
from .startup import load
from .version import VERSION


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    options = parser(arguments[0] if arguments else "").parse_args(arguments)
    if current_thread() is main_thread():  # so that it pauses its run and clears up, as after Ctrl-C
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    mend_proxies(getattr(options, "host", "").strip("[]"))
    try:
        settings = Settings.load(**{name: getattr(options, name) for name in Settings.__struct_fields__})
        status: int = load(options.command)(options, settings)
        sys.stdout.flush()
    except (GreenroomError, OSError) as error:
        print(f"greenroom: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return status


def parser(chosen: str | None = None) -> argparse.ArgumentParser:
    """Build the parser. Given the command that was typed, skip others' arguments that need slow imports."""
    root = argparse.ArgumentParser(prog="greenroom", description="A group chat that runs the code.")
    root.add_argument("--version", action="version", version=f"greenroom {VERSION}")
    settings = flags()
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, about: str, json: bool = False) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(name, help=about, description=about, parents=[settings])
        sub.set_defaults(command=function)
        if json:
            sub.add_argument("--json", action="store_true", help="print one JSON document")
        return sub

    serve = command("serve", "serving.serve", "Open the page.")
    if chosen in (None, "serve"):
        load("serving.add_arguments")(serve)

    run = command("run", "commands.run", "Give the team a task.", json=True)
    run.add_argument("task", metavar="TASK")
    run.add_argument("--team", metavar="NAME|FILE", help="a preset or a team file (default: code-review)")
    run.add_argument("--check", action="append", default=[], help="such as 'assert f(1) == 2'; may repeat")
    run.add_argument(
        "--file", action="append", default=[], metavar="PATH", help="a file, or - for input; may repeat"
    )
    modes = list(load("commands.MODES")) if chosen in (None, "run") else None
    run.add_argument("--mode", choices=modes, help="what to do with your code (default: inferred)")
    run.add_argument("--project", metavar="DIR", help="work on a copy of this folder")
    run.add_argument("--test", metavar="COMMAND", help="the project's tests (default: its usual command)")
    run.add_argument("--since", metavar="REF", help="review or explain what changed since a git revision")
    run.add_argument("--accept", choices=["new", "all"], help="accept the new tests, or all proposed ones")
    run.add_argument("--chat", metavar="ID", help="follow up in this chat")

    resume = command("resume", "commands.resume", "Take up a stopped, failed or waiting run.", json=True)
    resume.add_argument("chat", metavar="ID")
    resume.add_argument("--choose", metavar="OPTION", help="answer the question that the run waits at")

    accept = command("accept", "commands.accept", "Accept the proposed tests, and judge again.", json=True)
    accept.add_argument("chat", metavar="ID")

    for each in run, resume, accept:
        each.add_argument("--apply", action="store_true", help="write a verified change to the project")
        each.add_argument("--require-verified", action="store_true", help="exit with 3 on any other result")

    apply = command("apply", "commands.apply", "Write a chat's change to its project, whatever its status.")
    apply.add_argument("id", metavar="ID")
    command("undo", "commands.undo", "Take back a chat's last apply.").add_argument("id", metavar="ID")

    listing = command("list", "listing.list_chats", "List the data folder's chats, newest first.", json=True)
    listing.add_argument("--find", default="", help="only chats that have all of these words")

    export = command("export", "history.export", "Print a chat's transcript, or its change as a patch.")
    export.add_argument("id", metavar="ID")
    export.add_argument("--format", choices=["md", "json", "html", "patch"], default="md")

    rename = command("rename", "history.rename", "Give a chat another title.")
    rename.add_argument("id", metavar="ID")
    rename.add_argument("title", metavar="TITLE")

    command("delete", "history.delete", "Delete chats for good.").add_argument("ids", metavar="ID", nargs="+")

    importing = command("import", "history.import_file", "Import what was exported, or the page's backup.")
    importing.add_argument("file", metavar="FILE", help="a JSON transcript, comparison or memory, or a zip")

    backup = command("backup", "history.backup", "Copy the whole database, even while it is in use.")
    backup.add_argument("file", metavar="FILE", help="a new file")

    bench = command("bench", "benchmarking.bench", "Measure teams on tasks, or go on with that.", json=True)
    bench.add_argument("suite", metavar="SUITE", nargs="?", default="everyday", help="a file, or everyday")
    bench.add_argument("--task", help="one task in words, in place of a suite")
    bench.add_argument("--project", metavar="DIR", help="the task's folder, of which each arm gets a copy")
    bench.add_argument("--test", metavar="COMMAND", help="the project's tests (default: its usual command)")
    bench.add_argument("--check", action="append", default=[], help="a check that teams see; may repeat")
    bench.add_argument("--hidden", action="append", default=[], help="a check that only scores; may repeat")
    bench.add_argument("--arms", help="presets or team files, with commas")
    bench.add_argument("--skip", type=_count, default=0, metavar="N", help="leave out the first N tasks")
    bench.add_argument("--limit", type=_count, metavar="N", help="run only N tasks")
    bench.add_argument(
        "--answers", type=_count, default=0, metavar="N", help="answer N questions from each task's reference"
    )
    bench.add_argument("--csv", metavar="PATH", help="also write a row for each task and arm")

    mcp = command("mcp", "commands.mcp", "Serve editors and agents over MCP, on standard input and output.")
    mcp.add_argument(
        "--project", action="append", default=[], metavar="DIR", help="offer this folder; may repeat"
    )

    doctor = command("doctor", "doctor.doctor", "Try the model, the device, the sandbox and the database.")
    doctor.add_argument("--project", metavar="DIR", help="instead, run this project's tests in the sandbox")
    doctor.add_argument("--test", metavar="COMMAND", help="the project's tests (default: its usual command)")
    return root


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)
