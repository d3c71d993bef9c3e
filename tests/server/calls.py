import json
from pathlib import Path
from threading import Event

from greenroom.core.models.base import Message, Request
from tests.fake_server import Raw

LLAMA, OLLAMA = "llama-server-b9222", "ollama-0.24.0"


def ask(model, text="hi", *, on_text=lambda piece: None, cancel=None, **fields):
    return model.complete(Request((Message("user", text),), **fields), on_text, cancel or Event())


def in_turn(*replies):
    """A script that gives these replies in order and then repeats the last."""
    left = list(replies)
    return lambda body: left.pop(0) if len(left) > 1 else left[0]


def recorded(server, name):
    cases = json.loads((Path(__file__).parent / "recordings" / f"{server}.json").read_bytes())
    case = next(case for case in cases if case["case"] == name)
    return Raw([case["body"]], case["status"], {"Content-Type": case["content_type"]})
