"""Tests a sandbox: a confined program tries a file and a socket that were made for the purpose."""

import socket
import tempfile
from collections.abc import Callable, Mapping

from ..errors import GreenroomError, cause_of
from ..phrases import phrase
from ..text import same_or

_FINISHED = "The test reached its end"
_SCRIPT = """
import os, socket
open("proof", "w").close()
for what, attempt in {attempts!r}.items():
    try:
        eval(attempt)
    except (PermissionError, FileNotFoundError, ConnectionRefusedError):
        continue
    except OSError:
        pass
    print(what)
print({finished!r})
"""


def flaw_of(run: Callable[[str], str], forbidden: Mapping[str, str]) -> str:
    """What is wrong with a sandbox, or "" if nothing is.

    `run` runs a script in it and returns the output. `forbidden` has further expressions that must fail, by
    their descriptions; `{canary}` in one stands for the path of a file outside.
    """
    try:
        with tempfile.NamedTemporaryFile() as canary, socket.create_server(("127.0.0.1", 0)) as server:
            attempts = {
                phrase("confinement.read_outside"): "open({canary})",
                phrase("confinement.write_outside"): "os.open({canary}, os.O_WRONLY)",
                phrase("confinement.connect"): f"socket.create_connection({server.getsockname()!r}, 5)",
                **forbidden,
            }
            code = {what: text.replace("{canary}", repr(canary.name)) for what, text in attempts.items()}
            output = run(_SCRIPT.format(attempts=code, finished=_FINISHED))
    except (OSError, GreenroomError) as error:
        return same_or(str(error), cause_of(error))
    if _FINISHED not in output:
        return phrase("confinement.did_not_start", cause=output.strip()[-300:])
    escapes = [what for what in attempts if what in output]
    return phrase("confinement.escaped", attempt=escapes[0]) if escapes else ""
