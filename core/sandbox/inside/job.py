"""The start of every launched process: it reads its job, and gives up its rights."""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def read_job() -> tuple[dict[str, Any], Callable[..., None]]:
    """Return the job from standard input, and a function that sends some texts as one message."""
    job = marshal.loads(sys.stdin.buffer.read())
    write, getpid, leave, pid = os.write, os.getpid, os._exit, os.getpid()  # before a program can patch them
    os.set_inheritable(job["channel"], False)
    sys.path += job.get("packages", [])

    def send(*fields: str) -> None:
        if getpid() != pid:  # a fork of the program would report every check a second time
            leave(0)
        # The program can write to this descriptor too, but it is not told the token.
        words = [job["token"], *(field.encode(errors="replace").hex() for field in fields)]
        data = f"\n{' '.join(words)}\n".encode()
        while data:
            data = data[write(job["channel"], data) :]

    return job, send


def give_up_rights(job: dict[str, Any], send: Callable[..., None]) -> None:
    """Confine this process, unless a supervisor has, and let imports find its folder and not Greenroom."""
    os.ftruncate(0, 0)  # the job, with its token
    if "limits" in job:
        from .confine import confine_script

        try:
            confine_script(job["means"], job["readable"], *job["limits"])
        except OSError as error:
            send("broken", str(error))
            os._exit(1)
        os.write(job["channel"], b"\n")  # raises if Greenroom died before this process was set to die with it
    ours = __name__.partition(".")[0]
    for name in [name for name in sys.modules if name.partition(".")[0] == ours]:
        del sys.modules[name]
    sys.dont_write_bytecode = True
    sys.argv = ["program"]
    sys.path.insert(0, os.getcwd())  # noqa: PTH109


def main() -> None:
    """Run the script of the sandbox's self-test."""
    job, send = read_job()
    give_up_rights(job, send)
    exec(job["script"], {})
    os._exit(0)
