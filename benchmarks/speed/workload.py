"""What every engine is given. The chat is model-written; the passages come with Python."""

import argparse
import inspect
import shlex
from pydoc_data.topics import topics

Chat = list[dict[str, str]]

PASSAGES = [
    inspect.getsource(argparse.HelpFormatter),
    inspect.getsource(shlex.shlex),
    topics["objects"],
    topics["execmodel"],
]
PASSAGE_TOKENS = 500
ESSAY_SUBJECTS = ["Rivers", "Bridges", "Clocks", "Forests"]

_ROLES = {
    "Coder": "You are Coder. Write the Python function that the task asks for. When a check fails or "
    "Critic finds a fault, send the whole corrected function. Answer with one code block.",
    "Critic": "You are Critic. Read the code and the results of its checks. Name the most important "
    "fault and how to fix it, in two or three sentences. Do not write the code.",
    "Reviewer": "You are Reviewer. Decide whether the latest code is ready. Never approve code that "
    "fails a check. Answer APPROVE or REVISE, with a short reason.",
}
_TASK = """Write a function merge_intervals(intervals) that merges overlapping or touching intervals \
and returns them in order, without changing its argument.
assert merge_intervals([[8, 10], [1, 3], [2, 6]]) == [[1, 6], [8, 10]]
assert merge_intervals([[1, 9], [2, 3]]) == [[1, 9]]
assert merge_intervals([]) == []"""
_CODE = """```python
def merge_intervals(intervals):{guard}
    ordered = sorted(intervals, key=lambda interval: interval[0])
    merged = [list(ordered[0])]
    for start, end in ordered[1:]:
        if start <= merged[-1][1]:
            merged[-1][1] = {new_end}
        else:
            merged.append([start, end])
    return merged
```"""
_GUARD = "\n    if not intervals:\n        return []"
_EMPTY_FAILS = "merge_intervals([]) raised IndexError: list index out of range"
_SCRIPT = [
    ("Coder", _CODE.format(guard="", new_end="end")),
    ("Checks", f"1 of 3 passed.\nmerge_intervals([[1, 9], [2, 3]]) gave [[1, 3]]\n{_EMPTY_FAILS}"),
    (
        "Critic",
        "An interval that lies inside the previous one shortens it, because its end is always taken. "
        "Keep the larger of the two ends instead.",
    ),
    ("Reviewer", "REVISE: two of the three checks fail, so the code is not ready."),
    ("Coder", _CODE.format(guard="", new_end="max(merged[-1][1], end)")),
    ("Checks", f"2 of 3 passed.\n{_EMPTY_FAILS}"),
    (
        "Critic",
        "Nested intervals are right now, but the function reads the first interval before it knows "
        "that there is one. Return an empty list when the input is empty.",
    ),
    ("Reviewer", "REVISE: the empty list still raises an IndexError."),
    ("Coder", _CODE.format(guard=_GUARD, new_end="max(merged[-1][1], end)")),
    ("Checks", "3 of 3 passed."),
    (
        "Critic",
        "All checks pass. The function sorts a copy and builds new lists, so its argument is left "
        "as it was. I find no further fault.",
    ),
    ("Reviewer", "APPROVE: every check passes and the input is not changed."),
]


def asking(question: str, system: str = "You are helpful.") -> Chat:
    return [{"role": "system", "content": system}, {"role": "user", "content": question}]


def group_chat() -> list[tuple[Chat, str]]:
    """Nine turns: the prompt as its speaker sees the chat, and the scripted reply that later turns see."""
    return [(_view(speaker, turn), text) for turn, (speaker, text) in enumerate(_SCRIPT) if speaker in _ROLES]


def _view(agent: str, turn: int) -> Chat:
    chat = asking(_TASK, _ROLES[agent])
    for speaker, text in _SCRIPT[:turn]:
        if speaker == agent:
            chat.append({"role": "assistant", "content": text})
        elif chat[-1]["role"] == "user":
            chat[-1]["content"] += f"\n\n{speaker}: {text}"
        else:
            chat.append({"role": "user", "content": f"{speaker}: {text}"})
    return chat
