"""A turn that times the program. The model says what to time; the clock and the table are not its work."""

import re

from ..checks.code import defined_functions
from ..engine.events import Ask, Step, ToolCall, Turn
from ..engine.run import Run
from ..engine.wording import fenced, object_schema, parse_answer
from ..models.base import Schema
from ..text import gist
from .saying import give_up, post

TOOL = "execute_code"
CALLS = 4
INPUTS = [
    "[random.randrange(n) for _ in range(n)]",
    "list(range(n))",
    "''.join(random.choices('abc', k=n))",
    "n",
]
SCRIPT = """\
import contextlib, copy, io, random, signal, time

def too_slow(*_):
    raise TimeoutError

def measure(call, n):
    '''The best of up to five runs, in milliseconds, and what the call gave.'''
    random.seed(n)
    data, times = eval(DATA, space | {"n": n}), []
    call = compile(call, "call", "eval")
    while len(times) < 5 and sum(times) < 200:
        names = space | {"n": n, "data": copy.deepcopy(data)}
        signal.setitimer(signal.ITIMER_REAL, 1)
        try:
            start = time.perf_counter()
            result = eval(call, names)
            result = list(result) if hasattr(result, "__next__") else result
            times.append((time.perf_counter() - start) * 1000)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times), names["data"] if result is None else result

signal.signal(signal.SIGALRM, too_slow)
space, rows, points, differ = {"__name__": "program", "random": random}, [], {}, []
with contextlib.redirect_stdout(io.StringIO()):
    exec(PROGRAM, space)
    for n in 10, 100, 1000, 10000:
        cells, results = [], []
        for call in CALLS:
            try:
                took, result = measure(call, n)
            except Exception as error:
                problem = error
                cells.append("over 1 s" if isinstance(error, TimeoutError) else type(error).__name__)
            else:
                cells.append(f"{took:.4f} ms" if took < 1 else f"{took:.2f} ms")
                results.append(result)
                points.setdefault(call, []).append((n, took))
        rows.append([str(n), *cells])
        differ += [n] * any(result != results[0] for result in results[1:])
if not points:
    raise problem
for row in ["n", *(f"`{call}`" for call in CALLS)], ["---"] * (len(CALLS) + 1), *rows:
    print("|", " | ".join(cell.replace("|", "¦") for cell in row), "|")
if len(points) > 1:
    print(f"\\nThe results differ at n = {differ[0]}." if differ else "\\nThe results that came back agree.")

with contextlib.suppress(ImportError):
    import matplotlib.pyplot as plt
    for call, line in points.items():
        plt.loglog(*zip(*line), marker="o", label=call)
    plt.xlabel("n"), plt.ylabel("ms"), plt.legend(), plt.savefig("timing.png", dpi=80)
"""


def timing_turn(run: Run, turn: Turn) -> Step:
    best = run.versions.best
    names = defined_functions(best.code) if best and best.green else []
    if best and best.report and not best.report.executed:
        return give_up(turn, "Execution is off.")
    if not (best and names):
        return give_up(turn, "There is no working function to time.")
    if TOOL not in run.team.agent(turn.agent).tools or TOOL not in run.tools.specs:
        return give_up(turn, f"{turn.agent} does not have the tool {TOOL}.")
    answer = run.answers.get(f"{turn.key}/cases")
    if answer is None:
        return [_ask(run, turn, best.code, names)]
    cases = parse_answer(answer.text, _schema({"type": "string"}, {"type": "string"}))
    data, calls = (cases["data"], list(dict.fromkeys(cases["calls"]))[:CALLS]) if cases else ("", [])
    if not calls:
        return give_up(turn, "The reply did not give `data` and `calls` in JSON.")
    if not all(_grows(call, data) for call in calls):
        return give_up(turn, "Each call must use `n`, or `data` that is built from `n`.")

    done = run.tools.done.get(f"{turn.key}/run")
    if done is None:
        script = f"PROGRAM = {program_timed(run, turn.key)!r}\nDATA = {data!r}\nCALLS = {calls!r}\n\n{SCRIPT}"
        return [ToolCall(f"{turn.key}/run", turn.agent, turn.key, TOOL, {"code": script})]
    table = re.search(r"(?m)^\| n \|.*\n(?:\|.*\n?)+(?:\nThe results .*)?", done.output.text)
    if done.output.failed or not table:
        return give_up(turn, f"Timing {', '.join(calls)} failed: {gist(done.output.text[-300:], 300)}")
    return post(turn, f"{fenced(f'data = {data}')}\n\n{table[0].strip()}")


def program_timed(run: Run, turn_key: str) -> str:
    """Another version may have become the best since."""
    return str(run.asks[f"{turn_key}/cases"].code)


def _grows(call: str, data: str) -> bool:
    return bool(re.search(r"\bn\b", re.sub(r"\bdata\b", lambda _: f"({data})", call)))


def _schema(data: Schema, call: Schema, most: int = CALLS) -> Schema:
    return object_schema(data=data, calls={"type": "array", "items": call, "minItems": 1, "maxItems": most})


def _ask(run: Run, turn: Turn, code: str, names: list[str]) -> Ask:
    """After a failure, the data must be one of the examples."""
    retry = turn.subtask in run.crew.setbacks
    data = {"type": "string"} | ({"enum": INPUTS} if retry else {"maxLength": 120})
    arguments = r"([\w\[\]' -]{1,20}, )?(data|n)([,\[][^\"\\\n]{0,50})?"
    call = {"type": "string", "pattern": rf"^({'|'.join(map(re.escape, names))})\({arguments}\)$"}
    examples = " or ".join(f'"{example}"' for example in INPUTS)
    brief = (
        f'{turn.brief}\n\nAnswer in JSON. "data": a Python expression for an input of size n, such as '
        f'{examples}. "calls": one call on data for each function to compare, such as "{names[0]}(data)".'
    )
    schema = _schema(data, call, min(CALLS, len(names)))
    return Ask(
        f"{turn.key}/cases", turn.agent, turn.key, "choosing what to time", brief, code=code, schema=schema
    )
