"""A chat as a file, on its way out or in. The command line imports this, so no Gradio here."""

from collections.abc import Callable, Sequence

from ...core.engine.service import Service
from ...core.log.events import Event
from ...storage.database import Database
from ...storage.importing import Importer
from ...storage.markdown import to_markdown
from ...storage.transcripts import Transcript, describe_usage, to_json
from .events import render_record
from .markup import render, stylesheet
from .trace import timelines


def to_html(document: Transcript) -> str:
    """Render one file, which runs no script and fetches nothing."""
    styles = stylesheet("controls", "transcript", "work", "export")
    body = render("export.transcript", render_record(document.events), describe_usage(document.usage))
    return str(render("export.document", "transcript", document.title, styles, body))


FORMATS: dict[str, Callable[[Transcript], str]] = {"md": to_markdown, "json": to_json, "html": to_html}


def importer(service: Service, database: Database, owners: Sequence[str]) -> Importer:
    """Make an importer that refuses any log which the page could not show."""

    def show(events: list[Event]) -> object:
        return render_record(events), timelines(events)

    return Importer(service, database, owners, show)
