"""The script that times a program in the sandbox. It prints a Markdown table and saves a chart."""

from collections.abc import Sequence

_SCRIPT = """\
import contextlib, copy, io, random, signal, time

def too_slow(*_):
    raise TimeoutError

def measure(call, maker, n):
    '''The best of up to five runs, in milliseconds, and what the call gave.'''
    random.seed(n)
    data, times = eval(maker, space | {"n": n}), []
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

def calls_that_work(maker):
    count = 0
    for call in CALLS:
        with contextlib.suppress(Exception):
            measure(call, maker, 10)
            count += 1
    return count

signal.signal(signal.SIGALRM, too_slow)
space, rows, points, alike = {"__name__": "program", "random": random}, [], {}, {}
with contextlib.redirect_stdout(io.StringIO()):
    exec(PROGRAM, space)
    maker = max(MAKERS, key=calls_that_work)
    for n in 10, 100, 1000, 10000:
        cells, results = [], []
        for call in CALLS:
            try:
                took, result = measure(call, maker, n)
            except Exception as error:
                problem = error
                cells.append("> 1 s" if isinstance(error, TimeoutError) else type(error).__name__)
            else:
                cells.append(f"{took:.4f} ms" if took < 1 else f"{took:.2f} ms")
                results.append(result)
                points.setdefault(call, []).append((n, took))
        rows.append([str(n), *cells])
        if results[1:]:
            alike[n] = not any(result != results[0] for result in results[1:])
if not points:
    raise problem
print(f"`data = {maker}`\\n")
for row in ["n", *(f"`{call}`" for call in CALLS)], ["---"] * (len(CALLS) + 1), *rows:
    print("|", " | ".join(cell.replace("|", "¦") for cell in row), "|")
if differ := [n for n in alike if not alike[n]]:
    print(f"\\nTheir results differ at n = {differ[0]}.")
elif alike:
    print("\\nThe results agree.")

with contextlib.suppress(ImportError):
    import matplotlib.pyplot as plt
    for call, line in points.items():
        plt.loglog(*zip(*line), marker="o", label=call)
    plt.xlabel("n"), plt.ylabel("ms"), plt.legend(), plt.savefig("timing.png", dpi=80)
"""


def stopwatch(program: str, makers: Sequence[str], calls: Sequence[str]) -> str:
    """Return the script. `makers` build `data` from `n`, and the first on which most calls work is used."""
    return f"PROGRAM = {program!r}\nMAKERS = {list(makers)!r}\nCALLS = {list(calls)!r}\n\n{_SCRIPT}"
