"""A page served from this process, with a scripted model behind it."""

import json
import re
import secrets
import threading
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

import requests

from greenroom.core.coding.domain import sandbox_of
from greenroom.core.engine.service import Service
from greenroom.core.memory.memory import Memory
from greenroom.core.tools.builtin import ONLINE
from greenroom.core.tools.toolbox import Toolbox
from greenroom.serving import hidden_settings
from greenroom.settings import Settings
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore
from greenroom.ui.hosting.terms import Terms
from greenroom.ui.server.serving import running
from greenroom.wiring import build_service
from tests.fake_server import FakeServer, Raw, event
from tests.scripted import speaker
from tests.ui import cast

TASK = "Write double(n).\nassert double(2) == 4"
RIGHT = "def double(n):\n    return n * 2"
WRONG = "def double(n):\n    return n + 1"
HOSTILE = "<img src=x onerror=window.hit=1> <script>window.hit=1</script> ![x](/x.png) ${window.hit=1} {{x}}"
KINDS = {"Review": "review", "Counter": "talk", "Thanks": "greeting"}  # by a word of the message


class Script:
    """Words in the task steer it: `slowly` holds Coder in mid-reply until `gate` opens, `stumble` spoils
    its first draft, and `hostile` makes every agent write markup. `cast` plays the other presets."""

    def __init__(self):
        self.gate = threading.Event()

    def __call__(self, body):
        system = body["messages"][0]["content"]
        prompt = "\n".join(message["content"] for message in body["messages"][1:])
        results = sum(message["role"] == "tool" for message in body["messages"])
        remark = HOSTILE if "hostile" in prompt else "It holds for zero and for negative numbers."
        if reply := cast.reply(speaker(system), prompt, results):
            return Raw(self._held(reply)) if "slowly" in prompt and "Describe the neap" in prompt else reply
        if "dispatcher" in system:
            request = body["messages"][-1]["content"]  # after the examples
            return json.dumps({"wants": next((KINDS[cue] for cue in KINDS if cue in request), "change")})
        if "selector" in system:
            return json.dumps({"speaker": "Critic"})
        if "You are Critic" in system:
            return json.dumps({"inputs": ["double(0)", "double(-3)", "double(10)"], "findings": remark})
        if "You are Reviewer" in system:
            return json.dumps({"verdict": "approve", "reason": remark})
        code = WRONG if "stumble" in prompt and not body["temperature"] else RIGHT
        reply = f"```python\n{code}" + f"  # {HOSTILE}" * ("hostile" in prompt) + "\n```"
        return Raw(self._held(reply)) if "slowly" in prompt else reply

    def _held(self, reply):
        *words, last, fence = re.findall(r"\s*\S+", reply)
        yield from (event(content=word) for word in words)
        while not self.gate.is_set():
            yield 0.02
        yield from (event(content=last + fence), event("stop"), "data: [DONE]\n\n")


class NoEmbedder:
    problem = ""

    def embed(self, texts):
        return None


@dataclass
class Stage:
    url: str
    service: Service
    script: Script
    model: FakeServer

    def client(self, language="en", token=None, **headers):
        """A new visitor who speaks to the HTTP API, as the page's script does."""
        token = token or secrets.token_hex(32)
        component, *_ = requests.get(f"{self.url}/config", headers=headers).json()["components"]

        def call(action, **arguments):
            data = {"token": token, "language": language, "action": action, "arguments": arguments}
            body = {"data": data, "component_id": component["id"], "fn_name": "act", "session_hash": "test"}
            return requests.post(f"{self.url}/gradio_api/component_server", json=body, headers=headers).json()

        return call


@contextmanager
def staged(folder, *, public=False, models=(), window=None, **terms):
    script = Script()
    with ExitStack() as stack:
        model = stack.enter_context(FakeServer(script, window=window))
        menu = folder / "models.toml"
        menu.parent.mkdir(exist_ok=True)
        menu.write_text("".join(f'[[model]]\nname = "{name}"\nbase_url = "{model.url}"\n' for name in models))
        settings = Settings(
            base_url=model.url, model_menu=str(menu) if models else None, data_dir=str(folder), no_memory=True
        )
        database = stack.enter_context(closing(Database(settings.database)))
        service = stack.enter_context(closing(build_service(settings, database)))
        memory, toolbox = (
            Memory(LessonStore(database), NoEmbedder()),
            Toolbox(cast.tools(sandbox_of(service.resources.registry)), ONLINE),
        )
        service.resources = replace(service.resources, memory=memory, toolbox=toolbox)
        service.resources.model(None).load(threading.Event())
        terms = Terms(hidden=hidden_settings(settings), **terms)
        url = stack.enter_context(running(service, database, "127.0.0.1", 0, public=public, terms=terms))
        yield Stage(url, service, script, model)
