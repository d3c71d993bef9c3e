"""Does everything that Greenroom needs work on this machine?"""

from collections.abc import Callable, Iterator
from contextlib import closing
from threading import Event

from .core.checks.run import Checker
from .core.errors import GreenroomError, StorageError
from .core.models.base import Message, Request, Sampling
from .settings import Settings
from .storage.database import Database
from .wiring import Models


def examine(settings: Settings) -> Iterator[tuple[str, bool, str]]:
    """Each part, whether it works, and what was found. The model is last, as it may have to download."""
    parts: dict[str, Callable[[Settings], str]] = {
        "database": _database,
        "sandbox": _sandbox,
        "device": _device,
        "model": _model,
    }
    for name, test in parts.items():
        try:
            yield name, True, test(settings)
        except GreenroomError as error:
            yield name, False, str(error)


def _database(settings: Settings) -> str:
    with closing(Database(settings.database)) as database, database.transaction() as db:
        (verdict,) = db.execute("PRAGMA quick_check").fetchone()
        if verdict != "ok":
            raise StorageError(f"{database.path} is damaged: {verdict}")
        return f"{database.path}, {db.table('chats').count} chats"


def _sandbox(settings: Settings) -> str:
    status = Checker(settings.unsandboxed).status
    if status.mode == "off":
        raise GreenroomError(status.warning)
    return status.warning or status.detail


def _device(settings: Settings) -> str:
    if settings.base_url:
        return "none needed: the server runs the model"
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return f"{accelerator or 'cpu'}, {torch.get_num_threads()} threads, torch {torch.__version__}"


def _model(settings: Settings) -> str:
    model, never = Models(settings)(None), Event()
    model.load(never)
    greeting = Message("system", "You are brief."), Message("user", "Say hello.")
    model.complete(Request(greeting, Sampling(max_tokens=4)), lambda _: None, never)
    status = model.status
    return (
        f"{status.name} answers ({status.detail}; window of {model.window:,} tokens). {status.notice}".strip()
    )
