"""Fix real bugs from their reports. Finished ones are kept, so it resumes.

python -m benchmarks.projects.reports FOLDER RESULTS.jsonl [--team NAME | --mini PATH] [--with-tests]

FOLDER keeps the downloaded releases. The model is the one that the GREENROOM_ variables name.
Each transcript is saved beside RESULTS.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from benchmarks.projects.past_bugs import PastBug, Releases
from benchmarks.resumable import Row, rows_of
from greenroom import Greenroom, Team, Timeout, load_team
from greenroom.core.log.events import Called, Said

Solver = Callable[[PastBug, Path], Row]  # it leaves its change in the project


def by_team(room: Greenroom, team: Team, releases: Releases, logs: Path, bug: PastBug, project: Path) -> Row:
    done = room.run(bug.report, project=project, test=releases.test_command(project, bug.suite), team=team)
    (logs / f"{bug.id}.json").write_text(room.export(done.id, "json"))
    row = {
        "status": done.result.status,
        "own_test_passes": any(
            each.before == "failed" and each.after == "passed" for each in done.result.proposed_tests
        ),
        "calls": sum(isinstance(event, Called) for event in done.events),
        "prompt_tokens": done.usage.prompt_tokens,
    }
    first = next((each for each in done.events if isinstance(each, Said) and each.source != "user"), None)
    if first and first.source == "Critic":
        row["reproduced"] = reproduces(releases, bug, project, first.detail and first.detail.version)
    if done.result.patch:
        subprocess.run(["git", "apply"], input=done.result.patch, cwd=project, check=True)
    return row


def reproduces(releases: Releases, bug: PastBug, project: Path, tests: dict[str, str] | None) -> bool:
    """Whether the suite, with Critic's tests, fails on the bug and passes after the package's own fix."""
    for path, text in (tests or {}).items():
        (project / path).write_text(text)
    fails = not releases.passes(project, bug.suite)
    shown = fails and releases.passes_with(bug, project, {bug.path}, bug.suite)
    subprocess.run("git checkout -q . && git clean -fdq", shell=True, cwd=project, check=True)
    return shown


def by_mini(mini: Path, releases: Releases, logs: Path, bug: PastBug, project: Path) -> Row:
    """mini-swe-agent, on the same server, and told the same test command."""
    task = f"{bug.report}\n\nThe tests run with: {releases.test_command(project, bug.suite)}"
    log = project / ".git/trajectory.json"
    settings = {
        "OPENAI_API_BASE": os.environ["GREENROOM_BASE_URL"],
        "OPENAI_API_KEY": os.environ.get("GREENROOM_API_KEY", "none"),
        "MSWEA_CONFIGURED": "1",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "MSWEA_GLOBAL_CONFIG_DIR": "/tmp/mini",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    options = [
        "-m",
        f"openai/{os.environ['GREENROOM_MODEL']}",
        "-t",
        task,
        "-y",
        "--exit-immediately",
        "-o",
        log,
    ]
    command = [*releases.confined(project, mini.parent.parent), mini, *options]
    subprocess.run(
        command, env=os.environ | settings, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    (logs / f"{bug.id}.json").write_text(log.read_text())
    replies = [each.get("extra", {}).get("response") for each in json.loads(log.read_text())["messages"]]
    tokens = [reply["usage"]["prompt_tokens"] for reply in replies if reply]
    return {"calls": len(tokens), "prompt_tokens": sum(tokens)}


def attempt(releases: Releases, solve: Solver, with_tests: bool, bug: PastBug) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        releases.build(bug, project := Path(scratch, bug.package), with_tests=with_tests)
        began, row = time.monotonic(), solve(bug, project)
        row |= {"seconds": round(time.monotonic() - began), "fixed": releases.is_fixed(bug, project)}
    print(bug.id, row, flush=True)
    return {"task": bug.id} | row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--bugs", type=Path, nargs="+", default=[Path(__file__).with_name("past_bugs.json")])
    parser.add_argument("--team", default="code-review")
    parser.add_argument("--mini", type=Path, help="the `mini` program of mini-swe-agent, in place of a team")
    parser.add_argument("--with-tests", action="store_true", help="leave in the tests that show each bug")
    parser.add_argument("--seconds", type=float, default=1800)
    parser.add_argument("--at-once", type=int, default=1)
    options = parser.parse_args()
    bugs = [
        bug for file in options.bugs for bug in msgspec.json.decode(file.read_bytes(), type=list[PastBug])
    ]
    releases, logs, team = Releases(options.folder.resolve()), options.results.parent, load_team(options.team)
    team = team.replace(termination=team.termination | Timeout(options.seconds))
    with tempfile.TemporaryDirectory() as data, Greenroom(data_dir=data, no_memory=True) as room:
        solve = partial(by_mini, options.mini.absolute()) if options.mini else partial(by_team, room, team)
        work = partial(attempt, releases, partial(solve, releases, logs), options.with_tests)
        rows = list(rows_of(bugs, work, options.results, options.at_once).values())
    print(f"Of {len(rows)} bugs:")
    for name in "fixed", "reproduced", "own_test_passes", "calls", "prompt_tokens":
        print(f"  {name}: {sum(row.get(name, 0) for row in rows):,}")
    wrong = [row for row in rows if row.get("own_test_passes") and not row["fixed"]]
    print(f"  wrong, though its own test passes: {len(wrong)}")


if __name__ == "__main__":
    main()
