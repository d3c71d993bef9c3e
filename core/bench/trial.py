"""One team on one task, through the ordinary runner. Hidden checks meet only the finished result, here."""

from threading import Event

from msgspec.structs import replace

from ..coding.domain import sandbox_of
from ..coding.jobs import verify
from ..coding.state import CodingRun
from ..coding.trust.values import is_checkable, value_of
from ..engine.resources import Resources
from ..errors import ModelError
from ..log.events import Called
from ..log.log import Log
from ..models.base import GREETING, Message
from ..verifiers.base import Check
from ..workspace.python.modules import UNNAMED
from ..workspace.workspace import Workspace
from .plan import Score
from .task import Task


def score_of(task: Task, log: Log) -> Score:
    """Run the hidden checks on the result, with the project's own tests, and add up what the chat cost."""
    run: CodingRun = log.run
    result, best = run.state.result(), run.state.versions.best or run.state.versions.baseline
    suite = [check for check in run.state.checks if check.kind == "command"]
    hidden, solved = None, None
    wrote_tests = result.report and result.report.model_written  # they would run in place of any check
    can_run = sandbox_of(run.registry).status.mode != "off"
    if (task.checks or task.hidden or suite) and can_run and not wrote_tests:
        solved = result.status == "verified"
        if best and result.code and task.hidden:
            hidden = verify(run, best.version, [*task.hidden, *suite], Event())
            solved = hidden.executed and not hidden.error and hidden.failed == hidden.old_failures
        elif result.status == "unverified" and not (task.checks or task.hidden):
            solved = None  # the project's tests passed before too, so they decide nothing
    models = [event.model for event in log.events if isinstance(event, Called)]
    return Score(
        result,
        hidden,
        solved,
        log.usage,
        calls=len(models),
        seconds=sum(log.earlier_seconds) + run.seconds,
        question=run.question.text if run.question else "",
        answers=len(log.earlier_seconds),
        models=tuple(sorted(set(models))),
        refusal=run.stopped.reason if run.stopped and run.stopped.state == "failed" else "",
        snapshot=run.state.project.digest,
    )


def reference_answer(task: Task, run: CodingRun) -> dict[str, str]:
    """Answer the first of the result's questions on which the task's reference solution gives a value."""
    if not (calls := [question.call for question in run.state.result().questions]):
        return {}
    setup = [check for check in task.checks if check.kind == "setup"]
    probes = [Check(call, "probe") for call in calls]
    report = verify(run, {UNNAMED: task.reference}, [*setup, *probes], Event(), Workspace())
    known = (each for each in report.outcomes if each.label in calls and each.passed)
    return next(({each.label: value_of(each)} for each in known if is_checkable(value_of(each))), {})


def failed_on_a_working_server(run: CodingRun, resources: Resources, cancel: Event) -> bool:
    """Return whether a model call failed the run, though the server answers the same agent's greeting."""
    agents = [run.team.agent(ask.agent) for ask in run.asks.interrupted.values()]
    if not (run.stopped and run.stopped.state == "failed" and agents):
        return False
    greeting = replace(GREETING, messages=(Message("system", agents[0].prompt), GREETING.messages[-1]))
    try:
        reply = resources.model(agents[0].model).complete(greeting, lambda _: None, cancel)
    except ModelError:
        return False
    return reply.finish != "cancelled"
