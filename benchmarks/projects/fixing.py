"""Fix planted bugs on the real model. Finished ones are kept, so it resumes.

python -m benchmarks.projects.fixing FOLDER RESULTS.jsonl [--set tuning] [--limit N] [--seconds N]

FOLDER is what benchmarks.projects.bugs prepared. Each transcript is saved beside RESULTS.
--model names a model other than the default.
"""

import argparse
import shlex
import statistics
import subprocess
import tempfile
import time
from functools import partial
from itertools import zip_longest
from pathlib import Path

from benchmarks.projects.bugs import SETS, Bug, bugs, project_with
from benchmarks.projects.finding import TASK
from benchmarks.resumable import Row, rows_of
from greenroom import Greenroom, Timeout, Transcript, load_team
from greenroom.core.log.events import Called
from greenroom.core.workspace.python.program import fingerprint


def in_turn(folder: Path, which: str) -> list[Bug]:
    """The first bug of each package, then the second of each, and so on."""
    by_package = ([bug for bug in bugs(folder, which) if bug.package == each.name] for each in SETS[which])
    return [bug for row in zip_longest(*by_package) for bug in row if bug]


def test_command(project: Path) -> str:
    """The package's own pytest, confined by other means than Greenroom's."""
    walls = "--unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp"
    root = shlex.quote(str(project))
    pytest = ".venv/bin/python -B -m pytest -q --tb=short --maxfail=3 -pno:cacheprovider"
    return f"timeout 120 bwrap {walls} --bind {root} {root} --chdir {root} {pytest}"


def passes(project: Path) -> bool:
    return subprocess.run(test_command(project), shell=True, capture_output=True).returncode == 0


def was_shown(bug: Bug, project: Path, done: Transcript) -> bool:
    """Whether a prompt of Coder's held the faulty line between its neighbours."""
    lines = (project / bug.mutation.path).read_text().split("\n")
    before, line, after = lines[bug.mutation.line - 2 : bug.mutation.line + 1]
    calls = (event for event in done.events if isinstance(event, Called) and event.key.startswith("Coder"))
    prompts = [message.content for call in calls for message in call.request.messages]
    return any(f"{before}\n{line}\n{after if after.strip() else ''}" in prompt for prompt in prompts)


def attempt(room: Greenroom, folder: Path, transcripts: Path, limit: float, bug: Bug) -> Row:
    project, team = project_with(folder, bug), load_team("best-of-n")
    began = time.monotonic()
    team = team.replace(termination=team.termination | Timeout(limit))
    done = room.run(TASK, project=project, team=team, mode="change")
    seconds, shown = time.monotonic() - began, was_shown(bug, project, done)
    (transcripts / f"{bug.id}.json").write_text(room.export(done.id, "json"))
    if done.result.patch:
        subprocess.run(["git", "apply"], input=done.result.patch, cwd=project, check=True)
    row = {"task": bug.id, "status": done.result.status, "shown": shown, "fixed": passes(project)}
    row["restored"] = fingerprint((project / bug.mutation.path).read_text()) == fingerprint(
        (folder / "clean" / bug.package / bug.mutation.path).read_text()
    )
    print(row, flush=True)
    return row | {"seconds": seconds, "tokens": done.usage.completion_tokens}


def options_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--set", choices=SETS, default="reported")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=120, help="for the work on one bug")
    parser.add_argument("--model")
    return parser


def main() -> None:
    options = options_parser(__doc__).parse_args()
    chosen = in_turn(options.folder, options.set)[: options.limit]
    with (
        tempfile.TemporaryDirectory() as data,
        Greenroom(data_dir=data, no_memory=True, model=options.model) as room,
    ):
        work = partial(attempt, room, options.folder, options.results.parent, options.seconds)
        rows = list(rows_of(chosen, work, options.results, 1).values())
    print(f"Of {len(rows)} bugs, the faulty line was in a prompt for {sum(row['shown'] for row in rows)}.")
    print(
        f"Fixed: {sum(row['fixed'] for row in rows)}, {sum(row['restored'] for row in rows)} as the code was."
    )
    print(
        f"Verified though failing: {sum(row['status'] == 'verified' and not row['fixed'] for row in rows)}."
    )
    print(f"Median: {statistics.median(row['seconds'] for row in rows):.0f} s.")


if __name__ == "__main__":
    main()
