"""A scripted OpenAI-compatible server on loopback, as strict about roles as the strictest real one.

with FakeServer(lambda body: "Hello there") as server:
    run("--base-url", server.url)
    assert server.requests[0]["messages"][-1]["role"] == "user"
"""

import json
import re
import select
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response sent as it stands. A number among the parts is a silence of that many seconds."""

    parts: Iterable[str | bytes | float]
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})
    wait: float = 0.0  # silence before the headers


@dataclass
class Call:
    """A native tool call, streamed in fragments after the thought."""

    name: str
    arguments: dict
    thought: str = ""


def refusal(status, message, headers=None, **details):
    body = json.dumps({"error": {"message": message, **details}})
    return Raw([body], status, {"Content-Type": "application/json", **(headers or {})})


def event(finish=None, **delta):
    return _data({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


def prompt_tokens(body):
    return sum(len(message["content"].encode()) // 4 + 4 for message in body["messages"])


class FakeServer:
    """
    reply     takes the request's body; returns text to stream word by word, a `Call`, `Raw` or `refusal`
    delay     seconds before each word
    window    announced in /v1/models, and enforced on the prompt and `max_tokens` together
    pages     what other paths answer, in place of that list of models; a function gets the body

    requests  the body of every chat request; `headers` holds their headers
    rejected  why requests were refused for their roles or their size
    hung_up   set once a client has closed its connection in the middle of a reply
    """

    def __init__(self, reply, delay=0.0, *, window=None, pages=None, port=0):
        self.reply, self.delay, self.window = reply, delay, window
        listing = {"data": [{"id": "scripted", "max_model_len": window}]}
        self.pages = {"/v1/models": listing} if pages is None else pages
        self.requests, self.headers, self.rejected = [], [], []
        self.hung_up = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, body):
        messages = body["messages"]
        if re.search("llamacpp|vllm", str(self.pages)) and messages[-1]["role"] == "assistant":
            messages = messages[:-1]
        if fault := _role_fault(messages) or self._size_fault(body):
            self.rejected.append(fault)
            return refusal(400, fault)
        reply = self.reply(body)
        if isinstance(reply, Call):
            return Raw(self._stream_call(reply, body))
        return reply if isinstance(reply, Raw) else Raw(self._stream(reply, body))

    def _size_fault(self, body):
        prompt = prompt_tokens(body)
        if self.window and prompt + body.get("max_tokens", 0) > self.window:
            return f"The maximum context length is {self.window} tokens ({prompt} in the messages)."
        return None

    def _stream(self, text, body):
        words = re.findall(r"\s*\S+|\s+", text)
        for word in words:
            yield self.delay
            yield event(content=word)
        yield event("stop")
        if body.get("stream_options", {}).get("include_usage"):
            usage = {"prompt_tokens": prompt_tokens(body), "completion_tokens": len(words)}
            yield _data({"choices": [], "usage": usage})
        yield "data: [DONE]\n\n"

    def _stream_call(self, call, body):
        yield event(content=call.thought)
        yield event(tool_calls=[{"index": 0, "id": "call_1", "function": {"name": call.name}}])
        pieces = re.findall(".{1,8}", json.dumps(call.arguments, ensure_ascii=False))
        for piece in pieces:
            yield self.delay
            yield event(tool_calls=[{"index": 0, "function": {"arguments": piece}}])
        yield event("tool_calls")
        usage = {"prompt_tokens": prompt_tokens(body), "completion_tokens": len(pieces)}
        yield _data({"choices": [], "usage": usage})
        yield "data: [DONE]\n\n"


def _data(document):
    return f"data: {json.dumps(document, ensure_ascii=False)}\n\n"


def _role_fault(messages):
    calls = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    if calls != [message["tool_call_id"] for message in messages if message["role"] == "tool"]:
        return "Each tool call needs one result."
    # The results of one reply's calls, and what follows them, stand where a user's message would.
    before = ["", *(message["role"] for message in messages)]
    messages = [
        message | {"role": "user"} if message["role"] == "tool" else message
        for message, last in zip(messages, before, strict=False)
        if last != "tool" or message["role"] == "assistant"
    ]
    messages = [message | {"content": "call"} if "tool_calls" in message else message for message in messages]
    roles = " ".join(message["role"] for message in messages)
    if not re.fullmatch(r"(system )?(user assistant )*user", roles):
        return f"Roles must alternate and end on the user, after at most one system message: {roles}"
    if not all(message["content"].strip() for message in messages):
        return "A message is empty."
    return None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self, body=None):
        page = self.server.fake.pages.get(self.path, refusal(404, "Not found"))
        page = page(body) if callable(page) else page
        self._send(page if isinstance(page, Raw) else Raw([json.dumps(page)], headers={}))

    def do_POST(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/chat/completions":
            self.do_GET(body)
            return
        fake.requests.append(body)
        fake.headers.append(dict(self.headers))
        self._send(fake.answer(body))

    def _send(self, raw):
        try:
            self._pause(raw.wait)
            self.send_response(raw.status)
            for name, value in raw.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in raw.parts:
                if isinstance(part, int | float):
                    self._pause(part)
                else:
                    self.wfile.write(part.encode() if isinstance(part, str) else part)
        except ConnectionError:
            self.server.fake.hung_up.set()

    def _pause(self, seconds):
        # The request has been read, so the socket turns readable only when the client closes it.
        if seconds and select.select([self.connection], [], [], seconds)[0]:
            raise ConnectionResetError

    def handle(self):
        with suppress(ConnectionError):  # tests kill clients
            super().handle()

    def log_message(self, *_):
        pass
