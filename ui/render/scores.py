"""What a comparison or a benchmark found, for the page and to take away."""

from markupsafe import Markup
from msgspec.structs import replace

from ...core.bench.benchmark import Benchmark
from ...core.bench.comparison import diff, is_prose, winner
from ...core.bench.plan import Score
from ...core.bench.report import describe_pair, grade_table, report, summary_table
from ...core.json_files import indented
from ...storage.transcripts import transcript
from .events import render_record
from .markup import render, stylesheet

GRID_ROWS = 200  # shown at a time
OPINIONS = {"preferred": "A model's opinion, in both orders", "rubric": "A model's opinion, from 1 to 5"}


def render_scores(benchmark: Benchmark, task: int) -> Markup:
    arms = benchmark.plan.arms
    scores = [_without_repeats(benchmark.score(task, arm)) for arm in range(len(arms))]
    changes = diff(benchmark) if benchmark.info.kind == "comparison" and all(scores) else None
    prose = benchmark.info.kind == "comparison" and is_prose(benchmark)
    return render("scores.figures", benchmark.plan.tasks[task], arms, scores, changes, prose)


def failed_hidden(benchmark: Benchmark, task: int) -> list[bool]:
    """For each arm, whether its result is verified and yet wrong."""
    scores = (benchmark.score(task, arm) for arm in range(len(benchmark.plan.arms)))
    return [bool(score and score.result.status == "verified" and score.solved is False) for score in scores]


def render_report(benchmark: Benchmark, first_row: int) -> Markup:
    found = report(benchmark)
    rows = range(len(benchmark.plan.tasks))[first_row : first_row + GRID_ROWS]
    grid = render("scores.grid", benchmark, rows, GRID_ROWS)
    if not any(arm.tasks for arm in found.arms.values()):
        return grid
    pairs = [describe_pair(pair) for pair in found.pairs]
    tables = summary_table(found), grade_table(found)
    return render("scores.report", found, tables, pairs) + grid


def comparison_html(comparison: Benchmark) -> str:
    arms = comparison.plan.arms
    chats = [comparison.chat(0, arm) for arm in range(len(arms))]
    feeds = [render_record(list(chat.log.events) if chat else ()) for chat in chats]
    styles = stylesheet("controls", "transcript", "work", "compare", "export")
    sides = render("compare.sides", arms, feeds, failed_hidden(comparison, 0))
    body = render("compare.lead", winner(comparison)) + sides + render_scores(comparison, 0)
    return str(render("export.document", "comparison", comparison.info.title, styles, body))


def comparison_json(comparison: Benchmark) -> str:
    sides = [
        {
            "team": team.name,
            "score": comparison.score(0, arm),
            "transcript": transcript(chat) if (chat := comparison.chat(0, arm)) else None,
        }
        for arm, team in enumerate(comparison.plan.arms)
    ]
    task = comparison.plan.tasks[0]
    document = {"id": comparison.info.id, "task": task, "sides": sides, "diff": diff(comparison)}
    return indented(document | (OPINIONS if is_prose(comparison) else {}))


def _without_repeats(score: Score | None) -> Score | None:
    """Take the visible checks out of a score's hidden ones, among which they would flatter it."""
    if not (score and score.hidden and score.result.report):
        return score
    unseen = tuple(each for each in score.hidden.outcomes if each not in score.result.report.outcomes)
    return replace(score, hidden=replace(score.hidden, outcomes=unseen) if unseen else None)
