"""python -m benchmarks.modes REQUESTS.toml RESULTS.jsonl [--skip N] [--limit N] [--model NAME]

Asks a model for the mode of each request, as a run does. Finished requests are kept, so it resumes; give a
new prompt or model a new RESULTS file. Change the prompt by its score on tuning.toml and talk_tuning.toml,
and only then measure it on held_out.toml and talk_held_out.toml. All are beside this file.
"""

import json
import tomllib
from collections import Counter
from pathlib import Path
from threading import Event
from typing import NamedTuple

from greenroom.core.bench.benchmark import AT_ONCE
from greenroom.core.bench.stats import wilson
from greenroom.core.coding.roles import mode_inference
from greenroom.core.coding.roles.mode_inference import ModeQuestion, read_kind, request_words
from greenroom.core.log.prompts import Prompts, prompts_beside
from greenroom.core.models.base import Model, Request, Sampling
from greenroom.core.prose import split_reasoning
from greenroom.settings import Settings
from greenroom.wiring import Models

from ..resumable import Row, read_options, rows_of

PROMPTS = Prompts(prompts_beside(mode_inference.__file__))
IN_WORDS = "talk", "explain"  # the modes that are no work


class Task(NamedTuple):
    id: str  # the request itself
    group: str  # its language, and whether the chat has no code
    mode: str

    @property
    def has_code(self) -> bool:
        return not self.group.endswith("_without_code")


def read_tasks(file: Path) -> list[Task]:
    return [
        Task(request, group, mode)
        for group, modes in tomllib.loads(file.read_text(encoding="utf-8")).items()
        for mode, requests in modes.items()
        for request in requests
    ]


def attempt(task: Task, model: Model) -> Row:
    question = ModeQuestion(PROMPTS, request_words(task.id), task.has_code, model.status.small)
    if len(question.kinds) == 1:
        return {"task": task.id, "kind": question.kinds[0], "prompt_tokens": 0}
    request = Request(question.messages, Sampling(temperature=0), schema=question.schema)
    completion = model.complete(request, lambda _: None, Event())
    kind = read_kind(split_reasoning(completion.text)[1], task.has_code)
    return {"task": task.id, "kind": kind, "prompt_tokens": completion.usage.prompt_tokens}


def summary(tasks: list[Task], rows: dict[str, Row]) -> Row:
    inferred = {task: rows[task.id]["kind"].replace("greeting", "talk") for task in tasks}
    right = [task for task in tasks if inferred[task] == task.mode]
    sizes = [rows[task.id]["prompt_tokens"] for task in tasks]
    return {
        "requests": Counter(task.group for task in tasks),
        "right": Counter(task.group for task in right),
        "interval": wilson(len(right), len(tasks)),
        "talk_told_from_work": sum((inferred[task] in IN_WORDS) == (task.mode in IN_WORDS) for task in tasks),
        "without_a_call": sizes.count(0),
        "longest_prompt": max(sizes),
        "wrong": {task.id: f"{task.mode} taken for {inferred[task]}" for task in tasks if task not in right},
    }


def main() -> None:
    options = read_options(__doc__, "requests")
    tasks = read_tasks(options.requests)[options.skip :][: options.limit]
    model = Models(Settings.load(model=options.model))(None)
    model.load(Event())
    rows = rows_of(tasks, lambda task: attempt(task, model), options.results, AT_ONCE)
    print(json.dumps(summary(tasks, rows), ensure_ascii=False, indent=2))


if __name__ == "__main__":
    main()
