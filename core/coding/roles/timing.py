"""A turn that times the program. The model says what to time; the clock and the table are not its work."""

import ast
import re

from ...log.events import Ask, Step, ToolCall, Turn
from ...models.structured import object_schema, parse_answer
from ...phrases import phrase
from ...policies.roles.public_message import give_up, post
from ...text import gist, paragraphs
from ...workspace.python.syntax import parse
from ...workspace.workspace import Version
from ..events import Subject
from ..report_words import report_words
from ..state import CodingRun
from .stopwatch import stopwatch
from .timing_summary import summary

TOOL = "execute_code"
CALLS = 4
MAKERS = "[random.randrange(n) for _ in range(n)]", "n", "''.join(random.choices('abc', k=n))"
ARGUMENTS = r"([\w\[\]' -]{1,20}, )?(data|n)([,\[][^\"\\\n]{0,50})?"
TEXT = {"type": "string"}
TABLE = re.compile(r"^`data = .*\n\n(?:\|.*\n?)+", re.MULTILINE)


def timing_turn(run: CodingRun, turn: Turn) -> Step:
    best = run.state.versions.best
    if best and best.report and not best.report.executed:
        return give_up(turn, phrase("timing.execution_off"))
    if not (best and best.green and (names := _functions_to_time(best.code))):
        return give_up(turn, phrase("timing.no_function"))
    if TOOL not in run.team.agent(turn.agent).tools or TOOL not in run.tools.specs:
        return give_up(turn, phrase("timing.lacks_tool", agent=turn.agent, tool=TOOL))
    answer = run.answers.get(f"{turn.key}/cases")
    if answer is None:
        return [_ask(run, turn, best.version, names)]
    cases = parse_answer(answer.text, object_schema(data=TEXT, calls={"type": "array", "items": TEXT}))
    if cases is None:
        return give_up(turn, phrase("timing.unreadable"))
    calls = [gist(call, 200) for call in dict.fromkeys(cases["calls"]) if re.search(r"\b(data|n)\b", call)]
    if not calls:
        return give_up(turn, phrase("timing.no_call_uses_data"))

    done = run.tools.done.get(f"{turn.key}/run")
    if done is None:
        # Small models often write an input of a fixed size, or of the wrong type.
        own = [gist(cases["data"], 300)] if re.search(r"\bn\b", cases["data"]) else []
        script = stopwatch(program_timed(run, turn.key), [*own, *MAKERS], calls[:CALLS])
        return [ToolCall(f"{turn.key}/run", turn.agent, turn.key, TOOL, {"code": script})]
    table, shown = measured(run, turn.key)
    if not table:
        error = gist(done.output.text[-300:], 300)
        return give_up(turn, phrase("timing.failed", calls=", ".join(calls), error=error))
    return post(turn, paragraphs(table, shown))


def measured(run: CodingRun, turn_key: str) -> tuple[str, str]:
    """Return the table and its summary. Both are empty if the stopwatch did not run."""
    done = run.tools.done.get(f"{turn_key}/run")
    if done is None or done.output.failed or not (table := TABLE.search(done.output.text)):
        return "", ""
    return table[0].strip(), summary(done.output.text[table.start() :], report_words(run.task.text))


def program_timed(run: CodingRun, turn_key: str) -> str:
    """Return the code that the turn timed. Another version may have become the best since."""
    subject: Subject = run.asks[f"{turn_key}/cases"].detail or Subject()
    return run.state.workspace.listing(subject.version)


def _functions_to_time(code: str) -> list[str]:
    """Return the functions to time: those that take arguments, and are no helper or driver."""
    body = tree.body if (tree := parse(code)) else []
    functions = [node for node in body if isinstance(node, ast.FunctionDef) and node.args.args]
    uses = {f.name: {node.id for node in ast.walk(f) if isinstance(node, ast.Name)} for f in functions}
    drivers = {name for name in uses if re.search("time|bench|measure|test|main|compare|generate", name)}
    helpers = {used for name in uses.keys() - drivers for used in uses[name] - {name}}
    return ([name for name in uses if name not in drivers | helpers] or list(uses))[:CALLS]


def _ask(run: CodingRun, turn: Turn, version: Version, names: list[str]) -> Ask:
    count = len(names)
    each = [TEXT | {"pattern": rf"^{re.escape(name)}\({ARGUMENTS}\)$"} for name in names]
    calls = {"type": "array", "prefixItems": each, "items": TEXT, "minItems": count, "maxItems": count}
    examples = " or ".join(f'"{maker}"' for maker in MAKERS)
    brief = run.prompt(
        "timing.cases", brief=turn.brief, examples=examples, names=", ".join(names), name=names[0]
    )
    schema = object_schema(data=TEXT | {"maxLength": 120}, calls=calls)
    doing = phrase("doing.choosing_what_to_time")
    return turn.ask("cases", doing, brief, detail=Subject(version), schema=schema)
