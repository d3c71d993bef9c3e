"""Following a run or a benchmark: in colour on a terminal, and as plain text in a pipe."""

import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from markdown_it import MarkdownIt

from .core.engine.chat import Chat
from .core.engine.service import Service
from .core.models.base import ModelStatus
from .core.text import CODE_SPAN
from .printing import CONTROL, say, warn
from .storage.markdown import live_markdown_of

ESCAPE = re.compile(r"\\([\\`*_\[\]<&#])")


def say_markdown(markdown: str) -> None:
    markdown = CONTROL.sub("", markdown)
    if sys.stdout.isatty():
        from .styled import print_markdown  # rich is slow to import

        print_markdown(markdown)
    else:
        say(unescaped(markdown) + "\n")


def unescaped(markdown: str) -> str:
    """Remove Markdown's backslash escapes, except in code."""
    blocks = (token.map for token in MarkdownIt().parse(markdown) if token.type in ("fence", "code_block"))
    code, lines = {row for rows in blocks if rows for row in range(*rows)}, markdown.split("\n")
    for row in set(range(len(lines))) - code:
        parts = CODE_SPAN.split(lines[row])
        parts[::2] = [ESCAPE.sub(r"\1", words) for words in parts[::2]]
        lines[row] = "`".join(parts)
    return "\n".join(lines)


def status_line() -> AbstractContextManager[tuple[Callable[[str], None], Callable[[], None]]]:
    if not sys.stderr.isatty():
        return nullcontext((lambda text: None, lambda: None))
    from . import styled

    return styled.status_line()


def describe_model(status: ModelStatus) -> str:
    return f"{status.name}: {status.state}" + (f" ({status.detail})" if status.detail else "")


def doing(chat: Chat, service: Service) -> str:
    with chat.log.lock:
        run = chat.log.run
        tools, is_asking = [call.tool for call in run.tools.open.values()], bool(run.asks.open)
    if live := chat.live:
        speed = sum(each.tokens_per_second for each in live)
        latest = live[0].text.replace("`", "")[-60:]
        return f"{live[0].ask.agent} {live[0].ask.label} ({speed:.0f} tokens/s): {latest}"
    status = service.resources.model(run.team.agents[0].model).status
    if status.state in ("downloading", "loading"):
        return describe_model(status)
    return f"Using {tools[0]}" if tools else "Starting" if is_asking else "Running the checks"


def follow(chat: Chat, service: Service, start: int, *, quiet: bool) -> None:
    """Print the events from `start` on, until the chat comes to rest."""
    model, notice, resting = service.resources.model(chat.log.run.team.agents[0].model), "", False
    with status_line() as (show, hide):
        while not resting:
            resting = chat.wait(0.1)
            if model.status.notice != notice:
                hide()
                warn(notice := model.status.notice)
            events = chat.log.events[start:]
            start += len(events)
            blocks = (live_markdown_of(event, chat.log.run.tools.unapproved) for event in events)
            for block in () if quiet else filter(None, blocks):
                hide()
                say_markdown(block)
            if not resting:
                show(doing(chat, service))
