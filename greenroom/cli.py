"""The command line. Exit status: 0 the run ended; 1 it failed; 2 bad input; 3 not verified."""

import argparse
import io
import signal
import sys
from collections.abc import Callable, Sequence
from threading import current_thread, main_thread

from . import commands, history, serving
from .benchmarking import EVERYDAY
from .core.bench.benchmarks import DEFAULT_ARMS
from .core.coding.modes import MODES
from .core.errors import GreenroomError, InputError
from .proxies import mend_proxies
from .settings import Settings, flags
from .version import VERSION


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = parser().parse_args(arguments)
    if current_thread() is main_thread():  # so that it pauses its run and clears up, as after Ctrl-C
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    mend_proxies(getattr(options, "host", "").strip("[]"))
    try:
        settings = Settings.load(**{name: getattr(options, name) for name in Settings.__struct_fields__})
        status: int = options.command(options, settings)
        sys.stdout.flush()
    except (GreenroomError, OSError) as error:
        print(f"greenroom: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return status


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="greenroom", description="A group chat that runs the code.")
    root.add_argument("--version", action="version", version=f"greenroom {VERSION}")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace, Settings], int], json: bool = False
    ) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(name, help=run.__doc__, description=run.__doc__, parents=[flags()])
        sub.set_defaults(command=run)
        if json:
            sub.add_argument("--json", action="store_true", help="print one JSON document")
        return sub

    serving.add_arguments(command("serve", serving.serve))

    run = command("run", commands.run, json=True)
    run.add_argument("task", metavar="TASK")
    run.add_argument("--team", metavar="NAME|FILE", help="a preset or a team file (default: code-review)")
    run.add_argument("--check", action="append", default=[], help="such as 'assert f(1) == 2'; may repeat")
    run.add_argument(
        "--file", action="append", default=[], metavar="PATH", help="a file, or - for input; may repeat"
    )
    run.add_argument("--mode", choices=list(MODES), help="what to do with your code (default: inferred)")
    run.add_argument("--project", metavar="DIR", help="work on a copy of this folder")
    run.add_argument("--test", metavar="COMMAND", help="the project's tests (default: its usual command)")
    run.add_argument("--chat", metavar="ID", help="follow up in this chat")

    resume = command("resume", commands.resume, json=True)
    resume.add_argument("id", metavar="ID")
    resume.add_argument("--choose", metavar="OPTION", help="answer the question that the run waits at")

    for each in run, resume:
        each.add_argument("--apply", action="store_true", help="write a verified change to the project")
        each.add_argument("--require-verified", action="store_true", help="exit with 3 on any other result")

    command("apply", commands.apply).add_argument("id", metavar="ID")
    command("undo", commands.undo).add_argument("id", metavar="ID")

    listing = command("list", history.list_chats, json=True)
    listing.add_argument("--find", default="", help="only chats that have all of these words")

    export = command("export", history.export)
    export.add_argument("id", metavar="ID")
    export.add_argument("--format", choices=["md", "json", "html", "patch"], default="md")

    rename = command("rename", history.rename)
    rename.add_argument("id", metavar="ID")
    rename.add_argument("title", metavar="TITLE")

    command("delete", history.delete).add_argument("ids", metavar="ID", nargs="+")
    command("import", history.import_file).add_argument("file", metavar="FILE")
    command("backup", history.backup).add_argument("file", metavar="FILE")

    bench = command("bench", commands.bench, json=True)
    bench.add_argument("suite", metavar="SUITE", nargs="?", default=EVERYDAY, help="a file, or everyday")
    bench.add_argument("--arms", default=",".join(DEFAULT_ARMS), help="presets or team files, with commas")
    bench.add_argument("--skip", type=_count, default=0, metavar="N", help="leave out the first N tasks")
    bench.add_argument("--limit", type=_count, metavar="N", help="run only N tasks")
    bench.add_argument(
        "--answers", type=_count, default=0, metavar="N", help="answer N questions from each task's reference"
    )
    bench.add_argument("--csv", metavar="PATH", help="also write a row for each task and arm")

    mcp = command("mcp", commands.mcp)
    mcp.add_argument(
        "--project", action="append", default=[], metavar="DIR", help="offer this folder; may repeat"
    )

    command("doctor", commands.doctor)
    return root


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)
