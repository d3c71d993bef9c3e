"""The agents and tools of the presets beyond the code teams. Words in the task steer them."""

import json

from greenroom.core.tools.base import Output, Source
from greenroom.core.tools.builtin import builtin_tools
from greenroom.core.tools.define import tool

CHART = """\
from PIL import Image, ImageDraw
chart = Image.new("RGB", (420, 220), "white")
for n in range(1, 7):
    ImageDraw.Draw(chart).rectangle((n * 60 - 40, 210 - 5 * n * n, n * 60, 210), "teal")
chart.save("squares.png")"""
REPORT = """\
# Why there are tides

The Moon pulls the sea into two bulges. The Earth turns beneath them, so that most coasts see high water \
twice a day. The Sun adds a weaker pull of its own.

## Kinds

| Tide | Sun and Moon | Range |
|---|---|---|
| Spring | In line | Wide |
| Neap | At right angles | Narrow |

The shape of a coast matters more than either: a funnel can heap the water up."""
STEPS = [
    {"step": 1, "do": "Describe the spring tide.", "agent": "Worker", "needs": []},
    {"step": 2, "do": "Describe the neap tide.", "agent": "Worker", "needs": []},
]
VIEWS = {
    "Coder": "A Counter: it counts in one line, and `most_common` comes free.",
    "Critic": "It would count The and the apart, so fold the case first.",
    "Reviewer": "PASS",
}
# By what the prompt asks for.
ANSWERS = {
    '"agreed"': {"agreed": ["Use a Counter.", "Fold the case first."], "open": ["Do hyphens split words?"]},
    '"queries"': {"queries": ["why the tide is high"]},
    '"relevant"': {"relevant": [1], "notes": "Tides follow the pull of the Moon."},
    '"steps"': {"steps": STEPS},
    "Answer A:\n```text\n# Why there are tides": {"better": "A"},
    '"better"': {"better": "B"},
    "Which one of these": {"needs": "general knowledge", "reason": "It is a plain question."},
    "To whom do you hand": {"to": "user", "message": "Which coast do you mean?"},
}


def tools(checker):
    """Nothing here uses the network."""

    @tool(sends_to="Findall")
    def search(query: str) -> Output:
        """Search the web."""
        hit = Source("Tides", "https://tides.example/moon", "Tides follow the pull of the Moon.")
        return Output(hit.excerpt, sources=(hit,))

    @tool(approval=True)
    def write_file(path: str, content: str) -> Output:
        """Save a file."""
        return Output(f"Saved {path}.", files={path: content.encode()})

    offline = builtin_tools(checker, "off", allow_private=False)
    return [search, write_file, *(each for each in offline if each.spec.name != "write_file")]


def reply(agent, prompt, results):
    """None leaves it to the code team's script."""
    if answer := next((answer for cue, answer in ANSWERS.items() if cue in prompt), None):
        return json.dumps(answer)
    if "This is a conversation" in prompt:
        return "PASS" if VIEWS[agent] in prompt and "PASS" in prompt else VIEWS[agent]
    if agent == "Agent":
        return _react(prompt, results)
    if agent in ("Synthesiser", "Orchestrator", "Planner"):
        return REPORT
    return "The water rises and falls twice a day." if agent in ("Worker", "Host", "Assistant") else None


def _react(prompt, results):
    calls = []
    if "chart" in prompt:
        calls = [
            ("I will scale the bars first.", "calculate", {"expression": "1 / 0"}),
            ("A script can draw it.", "execute_code", {"code": CHART}),
        ]
    elif "Keep a note" in prompt and "You called" not in prompt:
        calls = [
            ("The note belongs in a file.", "write_file", {"path": "note.md", "content": "Mind\nthe tide."})
        ]
    if left := calls[results:]:
        thought, name, arguments = left[0]
        return f"{thought}\n<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"
    return "That is done. The Sun adds a weaker pull of its own."
