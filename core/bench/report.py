"""What a benchmark shows, and how sure one can be of it."""

import csv
import io
from collections.abc import Iterator
from itertools import combinations
from typing import get_args

from msgspec import Struct

from ..coding.trust.records import Grade
from ..models.base import Usage
from ..phrases import joined, phrase, word
from ..teams.files import DEFAULT_TEAM
from .benchmark import Benchmark
from .plan import Score
from .stats import exact_p, mean_interval, wilson

SIGNIFICANT = 0.05
COLUMNS = (
    *("bench.arm", "bench.solved", "bench.interval", "bench.verified_but_wrong"),
    *("bench.generated_tokens_solved", "bench.prompt_tokens_solved", "bench.seconds_solved"),
)


class Graded(Struct, frozen=True):
    verified: int
    wrong: int


class ArmReport(Struct, frozen=True):
    tasks: int  # scored so far
    solved: int
    interval: tuple[float, float]  # 95%, of the share solved
    verified: int
    verified_but_wrong: int  # passed the visible checks and failed a hidden one
    prompt_tokens: int
    completion_tokens: int
    estimated: bool
    calls: int
    seconds: float
    prompt_tokens_per_solved: float | None
    completion_tokens_per_solved: float | None
    seconds_per_solved: float | None
    grades: dict[Grade, Graded]  # of the verified results
    answers: int
    models: list[str]
    refused: int  # tasks that the server would not take, which count as unsolved
    tokens_interval: tuple[float, float]  # 95%, of the mean generated for a task


class Pair(Struct, frozen=True):
    """On the tasks that both have finished: how many only `arm` solved, and how many only `rival`."""

    arm: str
    rival: str
    wins: int
    losses: int
    p: float


class BenchmarkReport(Struct, frozen=True):
    id: str
    title: str
    finished: bool
    arms: dict[str, ArmReport]
    pairs: list[Pair]
    conclusion: str
    notes: list[str]


def report(benchmark: Benchmark) -> BenchmarkReport:
    plan = benchmark.plan
    scores = {team.name: benchmark.scores(arm) for arm, team in enumerate(plan.arms)}
    arms = {name: _arm(list(found.values())) for name, found in scores.items()}
    names = sorted(scores, key=lambda name: name == DEFAULT_TEAM)[::-1]  # the one on trial first
    pairs = [_pair(arm, rival, scores) for arm, rival in combinations(names, 2)]
    conclusion = _conclusion(names[0], arms[names[0]], [pair for pair in pairs if pair.arm == names[0]])
    if not benchmark.finished:
        scored, total = benchmark.progress
        conclusion = phrase("bench.not_finished", scored=scored, total=total)
    notes = [*dict.fromkeys(note for task in plan.tasks for note in task.notes), *_notes(arms)]
    for place, task in enumerate(plan.tasks):
        if len({found[place].snapshot for found in scores.values() if place in found} - {""}) > 1:
            notes.append(phrase("bench.project_changed", id=task.id))
    info = benchmark.info
    return BenchmarkReport(info.id, info.title, benchmark.finished, arms, pairs, conclusion, notes)


def _notes(arms: dict[str, ArmReport]) -> Iterator[str]:
    models = {name: ", ".join(arm.models) for name, arm in arms.items() if arm.models}
    if len(shared := set(models.values())) == 1:
        yield phrase("bench.model", model=shared.pop())
    else:
        yield from (phrase("bench.arm_model", arm=name, model=model) for name, model in models.items())
    for name, arm in arms.items():
        if arm.refused:
            yield phrase("bench.refused", arm=name, count=arm.refused)


def summary_table(found: BenchmarkReport) -> list[list[str]]:
    """Return a header, and a row for each arm."""
    rows = [list(map(phrase, COLUMNS))]
    for name, arm in found.arms.items():
        costs = arm.completion_tokens_per_solved, arm.prompt_tokens_per_solved, arm.seconds_per_solved
        label = phrase("bench.arm_estimated", arm=name) if arm.estimated else name
        solved = phrase("bench.share", part=arm.solved, whole=arm.tasks)
        interval = phrase("bench.range", low=100 * arm.interval[0], high=100 * arm.interval[1])
        wrong = phrase("bench.share", part=arm.verified_but_wrong, whole=arm.verified)
        rows.append([label, solved, interval, wrong, *("-" if x is None else f"{x:,.0f}" for x in costs)])
    return rows


def grade_table(found: BenchmarkReport) -> list[list[str]]:
    """Return how many verified results of each grade were wrong, or no rows if none has a grade."""
    rows = [
        [name, *(phrase("bench.share", part=each.wrong, whole=each.verified) for each in arm.grades.values())]
        for name, arm in found.arms.items()
        if any(each.verified for each in arm.grades.values())
    ]
    return [[phrase("bench.wrong_by_grade"), *map(word, get_args(Grade))], *rows] if rows else []


def describe_pair(pair: Pair) -> str:
    return phrase(
        "bench.pair", arm=pair.arm, rival=pair.rival, wins=pair.wins, losses=pair.losses, p=_p(pair)
    )


def to_csv(benchmark: Benchmark) -> str:
    """Return a row for each task and arm that is scored."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    opinion = ["model_opinion_preferred"] if benchmark.info.kind == "comparison" else []
    costs = "prompt_tokens", "completion_tokens", "calls", "seconds"
    header = ["task", "arm", "status", "solved", *costs, "chat", *opinion, "grade", "answers", "model"]
    writer.writerow(header)
    for (task, arm), cell in sorted(benchmark.cells.copy().items()):
        if score := cell.score:
            names = map(_as_text, (benchmark.plan.tasks[task].id, benchmark.plan.arms[arm].name))
            usage, preferred = score.usage, [score.preferred] if opinion else []
            cost = usage.prompt_tokens, usage.completion_tokens, score.calls, round(score.seconds, 1)
            trust = _grade_of(score), score.answers, _as_text(", ".join(score.models))
            writer.writerow([*names, score.result.status, score.solved, *cost, cell.chat, *preferred, *trust])
    return sheet.getvalue()


def _arm(scores: list[Score]) -> ArmReport:
    solved = sum(bool(score.solved) for score in scores)
    verified = [score for score in scores if score.result.status == "verified"]
    usage, seconds = sum((score.usage for score in scores), Usage()), sum(score.seconds for score in scores)
    return ArmReport(
        tasks=len(scores),
        solved=solved,
        interval=wilson(solved, len(scores)),
        verified=len(verified),
        verified_but_wrong=sum(not score.solved for score in verified),
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        estimated=usage.estimated,
        calls=sum(score.calls for score in scores),
        seconds=seconds,
        prompt_tokens_per_solved=usage.prompt_tokens / solved if solved else None,
        completion_tokens_per_solved=usage.completion_tokens / solved if solved else None,
        seconds_per_solved=seconds / solved if solved else None,
        grades={grade: _graded(verified, grade) for grade in get_args(Grade)},
        answers=sum(score.answers for score in scores),
        models=sorted({name for score in scores for name in score.models}),
        refused=sum(bool(score.refusal) for score in scores),
        tokens_interval=mean_interval([score.usage.completion_tokens for score in scores]),
    )


def _graded(verified: list[Score], grade: Grade) -> Graded:
    scores = [score for score in verified if _grade_of(score) == grade]
    return Graded(len(scores), sum(not score.solved for score in scores))


def _grade_of(score: Score) -> str:
    return score.result.evidence.grade if score.result.evidence else ""


def _pair(arm: str, rival: str, scores: dict[str, dict[int, Score]]) -> Pair:
    shared = scores[arm].keys() & scores[rival].keys()
    leads = [bool(scores[arm][task].solved) - bool(scores[rival][task].solved) for task in shared]
    wins, losses = leads.count(1), leads.count(-1)
    return Pair(arm, rival, wins, losses, exact_p(wins, losses))


def _conclusion(name: str, arm: ArmReport, pairs: list[Pair]) -> str:
    def against(pair: Pair) -> str:
        if pair.p >= SIGNIFICANT:
            return phrase("bench.no_measurable_difference", rival=pair.rival, p=_p(pair))
        way = word("more" if pair.wins > pair.losses else "fewer")
        return phrase("bench.lead", lead=abs(pair.wins - pair.losses), way=way, rival=pair.rival, p=_p(pair))

    sentence = "bench.arm_solved_against" if pairs else "bench.arm_solved"
    verdicts = joined("join.and", map(against, pairs))
    return phrase(sentence, arm=name, solved=arm.solved, total=arm.tasks, verdicts=verdicts)


def _p(pair: Pair) -> str:
    return "p < 0.001" if pair.p < 0.001 else f"p = {pair.p:.2g}"


def _as_text(cell: str) -> str:
    """Quote a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
