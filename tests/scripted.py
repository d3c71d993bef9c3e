"""A model that answers from a script, and the replies that most tests need."""

import json
import re
from collections import defaultdict

from msgspec.structs import replace

from greenroom.core.models.base import Completion, ModelStatus, Usage
from greenroom.core.models.calls import in_words

TASK = "Write double(n).\nassert double(2) == 4"
RIGHT = "def double(n):\n    return n * 2"
WRONG = "def double(n):\n    return n + 1"
APPROVE = '{"verdict": "approve", "reason": "It passes."}'
REVISE = '{"verdict": "revise", "reason": "Name the argument better."}'


def code(program):
    return f"```python\n{program}\n```"


def wants(mode):
    return json.dumps({"wants": mode})


def critique(*inputs, findings="Zero may be a problem."):
    return json.dumps({"inputs": inputs, "findings": findings})


def call(tool, thought="", **arguments):
    return f"{thought}<tool_call>{json.dumps({'name': tool, 'arguments': arguments})}</tool_call>"


def prompt_of(request):
    return "\n".join(message.content for message in request.messages)


def by_prompt(replies):
    """The reply of the first key that the prompt holds. Unlike a list, it does not depend on timing."""

    def reply(request):
        chosen = next(reply for words, reply in replies.items() if words in prompt_of(request))
        return json.dumps(chosen) if isinstance(chosen, dict) else chosen

    return reply


def preferring(*best_first):
    """A judge of two answers, which it knows by these words."""

    def reply(request):
        a, b = prompt_of(request).partition("Answer A:")[2].split("Answer B:")
        best = next(words for words in best_first if words in a + b)
        return json.dumps({"reason": "It is clearer.", "better": "A" if best in a else "B"})

    return reply


def speaker(system_prompt):
    name = re.match(r"(?:You are (?:the )?)?(\w+)", system_prompt)[1]
    return name[0].upper() + name[1:]


def happy_team(body):
    """For a `FakeServer`."""
    replies = {"Coder": code(RIGHT), "Critic": critique("double(0)"), "Reviewer": APPROVE}
    return replies.get(speaker(body["messages"][0]["content"]), '{"speaker": "Critic"}')


class Scripted:
    """
    Each agent's script is a reply, a function of the request, or a list of those whose last one repeats.
    A reply that is an exception is raised. One that ends in "..." hangs there until it is cancelled.
    """

    status = ModelStatus("scripted", "ready")

    def __init__(self, window=8192, **scripts):
        self.window = window
        self.scripts = {
            "Critic": critique(),
            "Reviewer": APPROVE,
            "Dispatcher": wants("change"),
        } | scripts
        self.requests = defaultdict(list)

    def load(self, cancel):
        pass

    def count(self, text):
        return len(text) // 4 + 1

    def prompts(self, agent):
        return list(map(prompt_of, self.requests[agent]))

    def complete(self, request, on_text, cancel):
        if any(message.calls for message in request.messages):
            request = replace(request, messages=in_words(request.messages))
        roles = " ".join(message.role for message in request.messages)
        size = sum(self.count(message.content) + 4 for message in request.messages)
        assert re.fullmatch("system (user assistant )*user", roles)
        assert all(message.content for message in request.messages)
        assert size + request.sampling.max_tokens <= self.window

        agent = speaker(request.messages[0].content)
        self.requests[agent].append(request)
        reply = self.scripts[agent]
        if isinstance(reply, list):
            reply = reply[min(len(self.requests[agent]), len(reply)) - 1]
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, Completion):
            return reply
        on_text(reply)
        cancelled = reply.endswith("...") and cancel.wait(20)
        return Completion(reply, Usage(size, 10), "cancelled" if cancelled else "stop")
