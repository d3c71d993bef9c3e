"""The `doctor` command, which tries everything that Greenroom needs on this machine."""

from argparse import Namespace
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from msgspec.structs import replace

from .core.errors import GreenroomError, InputError, StorageError
from .core.models.base import GREETING, Model
from .core.models.local.choice import (
    INSTALL_GGUF,
    advised,
    gpu_advice,
    has_llama_cpp,
    is_gguf,
    memory_gigabytes,
)
from .core.models.retry import Retrying
from .core.sandbox.commands.sandbox import CommandSandbox
from .core.sandbox.commands.scratch import Scratches
from .core.sandbox.sandbox import Sandbox
from .core.verifiers.commands.environment import usual_command
from .core.verifiers.commands.project import ProjectCommand
from .core.verifiers.commands.runner import CommandRunner
from .core.workspace.languages.tree import bytes_of
from .core.workspace.project.preferences import preferences
from .core.workspace.project.snapshots import Snapshots
from .printing import say
from .settings import Settings
from .storage.database import Database
from .toolbox import open_toolbox
from .wiring import Models

Findings = Iterator[tuple[str, bool, str]]  # a part, whether it works, and what was found


def doctor(options: Namespace, settings: Settings) -> int:
    if options.test is not None and options.project is None:
        raise InputError("--test needs --project.")
    has_project, healthy = options.project is not None, True
    findings = examine_project(settings, options.project, options.test) if has_project else examine(settings)
    for part, works, detail in findings:
        say(f"{'ok  ' if works else 'FAIL'}  {part:<9}{detail}")
        healthy &= works
    return 0 if healthy else 1


def examine(settings: Settings) -> Findings:
    """Try each part. The models come last, as they may have to be downloaded."""
    models = Models(settings)
    named = {f"model {name}": models(name) for name in models.menu} or {"model": models(None)}
    parts: dict[str, Callable[[], str]] = {
        "database": partial(_database, settings),
        "sandbox": partial(_sandbox, Sandbox(settings.unsandboxed)),
        "commands": partial(_sandbox, CommandSandbox(settings.unsandboxed)),
        **({"mcp": partial(_mcp, settings)} if settings.mcp_config else {}),
        "device": partial(_device, named.values()),
        **{name: partial(_greet, model) for name, model in named.items()},
    }
    for name, test in parts.items():
        try:
            yield name, True, test()
        except GreenroomError as error:
            yield name, False, str(error)


def examine_project(settings: Settings, folder: str, test: str | None) -> Findings:
    """Try a project's tests as a run would start them, with no model."""
    sandbox = CommandSandbox(settings.unsandboxed)
    yield "commands", sandbox.status.mode != "off", sandbox.status.warning or sandbox.status.detail
    with TemporaryDirectory() as data:
        snapshot = Snapshots(Path(data, "snapshots")).take(Path(folder))
        yield "project", True, " ".join([f"{snapshot.root}, {len(snapshot.paths):,} files.", *snapshot.notes])
        if not (command := test or preferences(partial(bytes_of, snapshot)).test or usual_command(snapshot)):
            yield "tests", False, "No test command is known. Give one with --test, or in greenroom.toml."
            return
        project = ProjectCommand(snapshot, command, sandbox, Scratches())
        for toolchain in project.environment.found:
            yield "uses", True, toolchain
        loan = project.stage.loan
        around = [f"the rest of {project.environment.top}"] if loan.inside else []
        if lent := [*around, *map(str, loan.listable), *loan.names()]:
            yield "lent", True, _some(lent)
        try:
            report = CommandRunner(sandbox).run(snapshot, {}, command, Event())
        except InputError as error:
            yield "tests", False, str(error)
            return
    counts = f"{report.passed} passed, {report.failed} failed, {report.skipped} skipped"
    failures = _some([failure.label for failure in report.failures])
    sentences = [f"`{command}`: {counts}.", failures and f"Failed: {failures}.", report.error, *report.notes]
    yield "tests", report.executed and not report.failing, " ".join(filter(None, sentences))
    if report.error and report.output.strip():
        yield "output", False, "\n".join(["It ends:", *report.output.strip().splitlines()[-15:]])


def _some(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _database(settings: Settings) -> str:
    with closing(Database(settings.database)) as database, database.transaction() as db:
        if damage := database.damage():
            raise StorageError(f"{database.path} is damaged: {damage}")
        return f"{database.path}, {db.table('chats').count} chats"


def _sandbox(sandbox: Sandbox | CommandSandbox) -> str:
    status = sandbox.status
    if status.mode == "off":
        raise GreenroomError(status.warning)
    return status.warning or status.detail


def _mcp(settings: Settings) -> str:
    with open_toolbox(replace(settings, approve=()), ()) as toolbox:
        if toolbox.notices:
            raise GreenroomError(" ".join(toolbox.notices))
        return f"{len(toolbox.specs)} tools: {', '.join(toolbox.specs)}"


def _device(models: Collection[Model]) -> str:
    if not (local := [model.status.name for model in models if not isinstance(model, Retrying)]):
        return "none needed: the server runs the model"
    gigabytes = memory_gigabytes()
    advice = f"For {gigabytes:.0f} GB of memory we advise --model {advised(gigabytes)}"
    advice += "" if has_llama_cpp() else f", after {INSTALL_GGUF}"
    advice += f". {warning}" if (warning := gpu_advice()) else ""
    if all(map(is_gguf, local)) or not find_spec("torch"):
        return f"llama.cpp chooses it. {advice}"
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return f"{accelerator or 'cpu'}, {torch.get_num_threads()} threads, torch {torch.__version__}. {advice}"


def _greet(model: Model) -> str:
    never = Event()
    model.load(never)
    model.complete(GREETING, lambda _: None, never)
    status = model.status
    facts = f"{status.detail}; window of {model.window:,} tokens"
    return f"{status.name} answers ({facts}). {status.notice}".strip()
