"""What only a real terminal shows: Markdown in colour, and a status line."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, MarkdownElement
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.syntax import Syntax
from rich.table import Column
from rich.text import Text

from .core.text import gist
from .printing import CONTROL


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Draw the code without padding or wrapping, so that it can be copied."""
        code = str(self.text).rstrip("\n")
        lines = Syntax(code, self.lexer_name, theme="ansi_dark").highlight(code).split()
        yield from (Text.assemble(line, no_wrap=True, overflow="ignore") for line in lines)


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {"fence": _Code}


def print_markdown(markdown: str) -> None:
    Console().print(_Markdown(markdown, hyperlinks=False), "", crop=False)


@contextmanager
def status_line() -> Iterator[tuple[Callable[[str], None], Callable[[], None]]]:
    """Yield a function that shows the line, and one that hides it so that something can be printed."""
    words = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    line = Progress(
        *(SpinnerColumn(), TimeElapsedColumn(), words),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        expand=True,
    )
    task = line.add_task("", total=None)

    def show(text: str) -> None:
        line.update(task, description=gist(CONTROL.sub("", text), 300))
        line.start()

    def hide() -> None:
        if line.live.is_started:
            line.stop()

    try:
        yield show, hide
    finally:
        hide()
