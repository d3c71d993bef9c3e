"""A chat as Markdown, in which nobody's text can pass for Greenroom's."""

import json
import re
from collections.abc import Container, Iterator

from markdown_it import MarkdownIt

from ..core.coding.events import posted
from ..core.coding.evidence import describe
from ..core.coding.trust.records import CallQuestion
from ..core.coding.trust.values import as_check
from ..core.log.conclusion import EARLIER, KEPT
from ..core.log.events import Event, Failed, Progress, Said, Started, Stopped, ToolCall, ToolDone
from ..core.log.team import USER
from ..core.models.structured import readable
from ..core.policies.roles.tool_loop import FINISH
from ..core.prose import split_reasoning
from ..core.text import CODE_SPAN, bullets, fenced, gist
from ..core.tools.base import Output
from ..core.tools.pictures import picture
from ..core.verifiers.base import Outcome, Report
from ..core.verifiers.python.reading.checks import show
from ..core.workspace.workspace import NO_PROJECT, fence_tag
from .transcripts import Transcript, describe_usage, remark_on, subject_of


def to_markdown(document: Transcript) -> str:
    blocks, shown = [f"# {_plain(document.title)}"], set()
    for event in document.events:
        blocks.append(markdown_of(event))
        if isinstance(event, Started) and event.detail:
            new = [file for file in event.detail.attached if file not in shown]
            blocks += [
                f"### {_plain(file.name)}\n\n{fenced(file.text, fence_tag([file.name]))}" for file in new
            ]
            shown |= set(new)
        if isinstance(event, ToolDone):
            pictures = {name: picture(data) for name, data in event.output.files.items()}
            blocks += [f"![{_plain(name)}]({address})" for name, address in pictures.items() if address]
    blocks.append(f"*{describe_usage(document.usage, document.dollars)}*")
    return "\n\n".join(filter(None, blocks)) + "\n"


def markdown_of(event: Event) -> str:
    """Describe an event, or return "" for one that a reader does not need."""
    match event:
        case Started():
            return f"> {_plain(_beginning(event))}"
        case Said():
            return "\n\n".join(_message(event))
        case Failed() if event.partial:
            words = readable(split_reasoning(event.partial)[1])
            return f"## {_plain(event.agent)} (interrupted)\n\n{fenced(words, 'text')}"
        case ToolCall():
            head = f"**{_plain(event.agent)} calls {_plain(event.tool)}.** {_plain(event.thought)}".strip()
            return f"{head}\n\n{fenced(json.dumps(event.arguments, ensure_ascii=False), 'json')}"
        case ToolDone():
            return f"**{_plain(event.tool)} {_ended(event.output)}:**\n\n{fenced(event.output.text, 'text')}"
        case Progress():
            return "\n".join(
                f"- [{'x' if item.state == 'done' else ' '}] "
                + _plain(f"{item.subtask.name} ({item.subtask.agent}): {item.state}")
                for item in event.items
            )
        case Stopped():
            return "\n\n".join(_ending(event))
    return f"> {_plain(remark)}" if (remark := remark_on(event)) else ""


def live_markdown_of(event: Event, to_approve: Container[str]) -> str:
    """Like `markdown_of`, but a tool call takes one line, unless the user has to approve it."""
    match event:
        case ToolCall() if event.tool == FINISH and event.key not in to_approve:
            return ""  # its message follows
        case ToolCall() if event.key not in to_approve:
            return "> " + _plain(f"{event.agent}: {event.tool} {subject_of(event)}")
        case ToolDone() if event.output.failed or event.output.denied:
            return "> " + _plain(f"{event.tool} {_ended(event.output)}: {gist(event.output.text, 200)}")
    return "" if isinstance(event, ToolDone) else markdown_of(event)


def _ended(output: Output) -> str:
    return "was denied" if output.denied else "failed" if output.failed else "returned"


def _beginning(started: Started) -> str:
    team = f"Team: {started.team.name} ({', '.join(started.team.names)})."
    project = started.detail or NO_PROJECT
    folder = f" Project: {project.root or 'uploaded'}" if project.digest else ""
    attached = f" Attached: {', '.join(file.name for file in project.attached)}" if project.attached else ""
    return team + folder + attached


def _message(said: Said) -> Iterator[str]:
    tags = "".join(f" ({_plain(tag)})" for tag in (said.subtask, said.verdict) if tag)
    yield f"## {_plain(said.source)}{tags}"
    work = posted(said)
    if said.source == USER:
        unseen = [show(c) for c in work.checks if c.kind != "command" and show(c) not in said.text]
        yield fenced("\n".join([said.text, *unseen]), "text")
        yield from (
            f"The test command:\n{fenced(c.source, 'sh')}" for c in work.checks if c.kind == "command"
        )
    else:
        yield _inert(said.text)
    if work.drafts:
        yield f"> The best of {len(work.drafts) + 1} drafts."
    if work.report and (work.report.total or work.report.error):
        yield _checks(work.report)
    if work.probes:
        yield "Model-written inputs, as run:\n" + fenced("\n".join(map(describe, work.probes)), "text")
    if said.sources:
        yield "Retrieved:\n" + fenced("\n".join(dict.fromkeys(hit.address for hit in said.sources)), "text")
    remarks = [
        said.failure and f"Failed: {said.failure}",
        said.sends_back and f"Step {said.sends_back} is sent back.",
    ]
    yield from (f"> {_plain(note)}" for note in (*remarks, *said.notes) if note)


def _checks(report: Report) -> str:
    failures_first = sorted(report.outcomes, key=lambda outcome: outcome.passed or outcome.skipped)
    lines = [report.error] if report.error else list(map(_outcome, failures_first))
    kind = "Model-written tests" if report.model_written else "Checks"
    tally = f"{kind}: {report.passed} of {report.total - report.skipped} passed."
    return f"{tally}\n" + fenced("\n".join(lines), "text") if lines else tally


def _outcome(outcome: Outcome) -> str:
    if outcome.skipped:
        return f"skipped {outcome.label}"
    return f"passed  {outcome.label}" if outcome.passed else f"FAILED  {describe(outcome)}"


def _ending(stopped: Stopped) -> Iterator[str]:
    result = stopped.result
    if question := stopped.question:
        yield f"> {_plain(question.text)} " + _plain(" | ".join(question.options))
        return
    if stopped.state != "ended" or result is None:
        yield f"> The run {stopped.state}: {_plain(stopped.reason)}"
        return
    if result.mode == "talk":
        yield "> " + _plain(f"{result.summary} ({stopped.reason})")
        return
    yield f"## Result: {result.status}"
    yield _plain(f"{result.summary} ({stopped.reason})")
    if result.objection:
        yield f"**An objection stands:** {_plain(result.objection)}"
    if result.text and {EARLIER, KEPT} & set(result.notes):
        yield _inert(result.text)
    if result.changes:
        yield fenced("".join(change.diff for change in result.changes), "diff")
    for change in (change for change in result.changes if not (change.deleted or result.before)):
        yield f"### {_plain(change.name)}\n\n{fenced(change.text, fence_tag([change.name]))}"
    if result.code and not (result.changes or result.unchanged):
        yield fenced(result.code)
    yield from (f"> {_plain(note)}" for note in result.notes)
    for test in result.proposed_tests:
        kind = "A proposed change to your tests" if test.changes_yours else "A proposed test"
        yield _plain(f"{kind}, `{test.name}`: {test.before} before, {test.after} after. {test.error}")
    if result.kept:
        yield _plain(f"The code stays as it was, {result.kept.status}. {result.kept.summary}")
    for suspect in result.possible_bugs:
        yield f"A possible bug. This test fails on your code:\n{fenced(suspect.source)}"
        yield fenced(describe(suspect.failure), "text")
    if result.evidence and result.evidence.facts and result.status != "failing":
        yield f"Evidence: {result.evidence.grade}\n" + bullets(map(_plain, result.evidence.facts))
    if result.questions:
        yield "Is this right? Send the true ones as your next message, and they become checks:"
        yield fenced("\n".join(map(_as_checks, result.questions)))
    elif result.proposals:
        yield "Model-written checks, for you to accept or correct:\n" + fenced("\n".join(result.proposals))


def _as_checks(question: CallQuestion) -> str:
    return "\n# or\n".join(as_check(question.call, option) for option in question.options)


def _plain(text: str) -> str:
    """Escape Markdown's markup, except in backticks, where the text stays exact."""
    parts = CODE_SPAN.split(text.strip())
    parts[::2] = [re.sub(r"([\\`*_\[\]<&#])", r"\\\1", re.sub(r"\s+", " ", words)) for words in parts[::2]]
    return "`".join(parts)


def _inert(markdown: str) -> str:
    """A model's Markdown, fenced whole if it has HTML, an image, a heading, or a block left open."""
    *own, after = MarkdownIt().parse(f"{markdown}\n\n***")  # an open block would swallow this rule
    kinds = {token.type for block in own for token in (block, *(block.children or ()))}
    live = kinds & {"html_block", "html_inline", "image", "heading_open"}
    return fenced(markdown, "markdown") if live or after.type != "hr" else markdown
