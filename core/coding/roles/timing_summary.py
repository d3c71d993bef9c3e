"""Says in words what the stopwatch's table shows."""

import re
from collections import defaultdict
from collections.abc import Iterator

# Times within this factor, or within this many milliseconds, may change places in another run.
CLOSE, NOISE = 1.2, 0.001
TIMED_OUT, LIMIT_MS = "> 1 s", 1000.0

Rows = dict[str, dict[str, str]]  # the cells, by size and then by call


def summary(printed: str, words: dict[str, str]) -> str:
    """Return who was fastest, what failed, and whether the results agree."""
    header, *lines = (line.strip("| ").split(" | ") for line in re.findall(r"(?m)^\|.*", printed))
    rows = {n: dict(zip(header[1:], cells, strict=False)) for n, *cells in lines if n.isdigit()}
    parts = [*_ranking(rows, words), *_failures(rows, words)]
    if differ := re.search(r"results differ at n = (\d+)", printed):
        parts.append(words["differ"].format(n=differ[1]))
    elif "results agree" in printed:
        parts.append(words["agree"])
    return words["between_sentences"].join(parts)


def _times(row: dict[str, str]) -> dict[str, float]:
    """Return the milliseconds of each call that finished."""
    return {call: float(cell[:-3]) for call, cell in row.items() if re.fullmatch(r"\d+\.\d+ ms", cell)}


def _leaders(row: dict[str, str]) -> list[str]:
    """Return the fastest calls, if one finished and had a rival. A time-out is a rival; an error is not."""
    times = _times(row) | {call: LIMIT_MS for call, cell in row.items() if cell == TIMED_OUT}
    if not _times(row) or len(times) < 2:
        return []
    best = min(times.values())
    return [call for call, took in times.items() if took <= max(best * CLOSE, best + NOISE)]


def _ranking(rows: Rows, words: dict[str, str]) -> Iterator[str]:
    leads = {n: leaders for n, row in rows.items() if (leaders := _leaders(row))}
    if not leads:
        yield words["unranked"]
        return
    largest, top = leads.popitem()
    yield words["tie" if top[1:] else "fastest"].format(n=largest, calls=words["and"].join(top))
    times = _times(rows[largest])
    best = max(min(times.values()), 0.0001)  # the table's last digit
    for call, took in times.items():
        if call not in top:
            yield words["behind"].format(call=call, ratio=took / best)
    other_leads = defaultdict(list)
    for n, leaders in leads.items():
        if set(top) - set(leaders):
            other_leads[words["and"].join(leaders)].append(n)
    for calls, sizes in other_leads.items():
        yield words["other_lead"].format(calls=calls, sizes=", ".join(sizes))


def _failures(rows: Rows, words: dict[str, str]) -> Iterator[str]:
    failures = defaultdict(list)
    for n, row in rows.items():
        for call in sorted(row.keys() - _times(row).keys()):
            failures[call, row[call]].append(n)
    for (call, cell), sizes in failures.items():
        sentence = words["timed_out" if cell == TIMED_OUT else "failed"]
        yield sentence.format(call=call, error=cell, sizes=", ".join(sizes))
