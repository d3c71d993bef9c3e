"""Real AutoGen's round-robin on Greenroom's model and scoring. Finished tasks are kept, so it resumes.

python -m benchmarks.autogen_rival SUITE RESULTS.jsonl [--skip N] [--limit N] [--model NAME]
"""

import asyncio
import json
from collections.abc import Sequence
from threading import Event
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_core.models import CreateResult, LLMMessage, RequestUsage
from autogen_ext.models.replay import ReplayChatCompletionClient

from greenroom.core.bench.benchmark import AT_ONCE
from greenroom.core.bench.stats import wilson
from greenroom.core.bench.suites import read_suite
from greenroom.core.bench.task import Task
from greenroom.core.models.base import Message, Model, Request, Sampling, Usage
from greenroom.core.verifiers.python.called_names import called_names
from greenroom.core.workspace.edits.new_program import extract_code
from greenroom.settings import Settings
from greenroom.wiring import Models
from tests.checker import Checker

from .resumable import read_options, rows_of

# They ask for brevity, so that AutoGen does not lose on tokens for want of asking.
PROMPTS = {
    "Coder": "You are Coder. Reply with only the Python function, no explanation. Revise it on feedback.",
    "Critic": "You are Critic. In at most two sentences, and without code, point out faults in the code.",
    "Reviewer": "You are Reviewer. Reply APPROVE if the code is right; else say in one sentence what to fix.",
}
ROLES: dict[str, Any] = {"SystemMessage": "system", "UserMessage": "user", "AssistantMessage": "assistant"}
GREEDY = Sampling(temperature=0, max_tokens=512)


class Client(ReplayChatCompletionClient):
    """Hands AutoGen's messages to the model as they stand. The base class supplies only the bookkeeping."""

    def __init__(self, model: Model) -> None:
        super().__init__([])
        self.model, self.usage = model, Usage()

    async def create(self, messages: Sequence[LLMMessage], **_: Any) -> CreateResult:
        request = Request(tuple(Message(ROLES[m.type], str(m.content)) for m in messages), GREEDY)
        completion = self.model.complete(request, lambda _: None, Event())
        self.usage += completion.usage
        usage = RequestUsage(completion.usage.prompt_tokens, completion.usage.completion_tokens)
        return CreateResult(finish_reason="stop", content=completion.text, usage=usage, cached=False)


def attempt(task: Task, model: Model, checker: Checker) -> dict[str, Any]:
    client = Client(model)
    team = RoundRobinGroupChat(
        [AssistantAgent(name, client, system_message=prompt) for name, prompt in PROMPTS.items()],
        termination_condition=TextMentionTermination("APPROVE") | MaxMessageTermination(5),
    )
    messages = [(said.source, said.to_text()) for said in asyncio.run(team.run(task=task.prompt)).messages]
    programs = [
        extract_code(text, called_names(task.checks)) for source, text in messages if source == "Coder"
    ]
    code = next(filter(None, reversed(programs)), None)
    return {
        "task": task.id,
        "solved": code is not None and not checker.check(code, task.hidden).failing,
        "prompt_tokens": client.usage.prompt_tokens,
        "completion_tokens": client.usage.completion_tokens,
        "messages": messages,
    }


def main() -> None:
    options = read_options(__doc__, "suite")
    tasks = read_suite(options.suite.name, options.suite.read_bytes())[options.skip :][: options.limit]
    model, checker = Models(Settings.load(model=options.model))(None), Checker()
    model.load(Event())
    rows = rows_of(tasks, lambda task: attempt(task, model, checker), options.results, AT_ONCE)
    figures = "solved", "prompt_tokens", "completion_tokens"
    totals = {figure: sum(rows[task.id][figure] for task in tasks) for figure in figures}
    print(json.dumps({"tasks": len(tasks), **totals, "interval": wilson(totals["solved"], len(tasks))}))


if __name__ == "__main__":
    main()
