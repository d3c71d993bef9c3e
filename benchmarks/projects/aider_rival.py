"""aider on the bugs and the model of benchmarks.projects.fixing, with as much time. It resumes.

python -m benchmarks.projects.aider_rival FOLDER RESULTS.jsonl --aider PATH [--limit N] [--model NAME]
"""

import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread

from benchmarks.projects.bugs import Bug, is_test, project_with
from benchmarks.projects.fixing import in_turn, options_parser, passes, test_command
from benchmarks.resumable import Row, rows_of
from greenroom.core.errors import GreenroomError
from greenroom.core.models.base import Message, Model, Request, Sampling
from greenroom.settings import Settings
from greenroom.wiring import Models

NAME = "openai/local"
START_SECONDS = 20  # beside the model's time, for aider to start and run the tests
QUIET = (
    "--yes-always --no-stream --no-pretty --no-auto-commits --no-gitignore --no-check-update --no-analytics "
    "--no-show-model-warnings --no-show-release-notes --no-suggest-shell-commands --no-detect-urls"
)


class Server(ThreadingHTTPServer):
    def __init__(self, model: Model) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.model, self.cancel, self.replies = model, Event(), 0


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = tuple(Message(each["role"], each["content"]) for each in body["messages"])
        request = Request(messages, Sampling(temperature=body.get("temperature", 0), max_tokens=2048))
        try:
            text = self.server.model.complete(request, lambda _: None, self.server.cancel).text
            self.server.replies += not self.server.cancel.is_set()
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
            status, reply = 200, {"object": "chat.completion", "model": NAME, "choices": [choice]}
        except GreenroomError as error:
            status, reply = 400, {"error": {"message": f"maximum context length: {error}"}}
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: object) -> None:
        pass


def attempt(aider: str, server: Server, folder: Path, logs: Path, limit: float, bug: Bug) -> Row:
    project, began = project_with(folder, bug), time.monotonic()
    server.cancel, server.replies = Event(), 0
    with tempfile.TemporaryDirectory() as home, (logs / f"{bug.id}.aider.txt").open("w") as log:
        facts = {
            "max_input_tokens": server.model.window,
            "max_output_tokens": 2048,
            "litellm_provider": "openai",
        }
        (metadata := Path(home, "model.json")).write_text(json.dumps({NAME: facts}))
        command = [aider, *QUIET.split(), "--model", NAME, "--model-metadata-file", str(metadata)]
        command += ["--message", "/test", "--auto-test", "--test-cmd", test_command(project)]
        variables = {
            "HOME": home,
            "PATH": os.environ["PATH"],
            "OPENAI_API_BASE": f"http://127.0.0.1:{server.server_port}/v1",
            "OPENAI_API_KEY": "none",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        with subprocess.Popen(
            command,
            cwd=project,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        ) as process:
            try:
                process.wait(limit + START_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
    server.cancel.set()
    seconds = time.monotonic() - began
    changed = subprocess.check_output(["git", "diff", "--name-only"], cwd=project, text=True).split("\n")
    fixed = not any(map(is_test, changed)) and passes(project)
    return {"task": bug.id, "fixed": fixed, "replies": server.replies, "seconds": seconds}


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--aider", required=True, help="the program, from an environment of its own")
    parser.set_defaults(limit=10)
    options = parser.parse_args()
    model = Models(Settings.load(model=options.model))(None)
    model.load(Event())
    with Server(model) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        work = partial(
            attempt, options.aider, server, options.folder, options.results.parent, options.seconds
        )
        rows = rows_of(in_turn(options.folder, options.set)[: options.limit], work, options.results, 1)
    print(f"aider fixed {sum(row['fixed'] for row in rows.values())} of {len(rows)}.")


if __name__ == "__main__":
    main()
