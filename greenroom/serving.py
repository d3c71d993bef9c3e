"""The `serve` command."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

import msgspec

from .core.engine.service import Service
from .core.errors import InputError
from .core.loopback import is_loopback
from .core.models.wire.endpoint import LONG_SECRET, Endpoint
from .core.tools.search import search_service
from .files import existing_folders
from .mirror import mirrored
from .model_menu import Entry, read_menu
from .printing import warn
from .proxies import mend_proxies
from .settings import Settings, variable
from .startup import quick_imports
from .storage.database import Database
from .ui.hosting.logs import json_logs
from .ui.hosting.terms import AT_ONCE_LOCALLY, AT_ONCE_ON_A_SERVER, PUBLIC_RETENTION_DAYS, Limits, Terms
from .ui.hosting.users import parse_users, read_users
from .wiring import opened

SECRETS = "GREENROOM_API_KEY", "OPENAI_API_KEY", "ANYSEARCH_API_KEY", "HF_TOKEN", "GREENROOM_METRICS_TOKEN"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("serving (each also a GREENROOM_* variable)").add_argument
    host = variable("host") or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    port = variable("port") or os.environ.get("GRADIO_SERVER_PORT", "7860")
    add("--host", default=host)
    add("--port", type=int, default=port)
    add("--project", action="append", default=[], metavar="DIR", help="offer this folder; may repeat")
    for name, about in {
        "public": "treat every visitor as a stranger",
        "json-logs": "log in JSON lines, as a public server always does",
    }.items():
        is_on = (variable(name) or "0").lower() not in ("0", "false", "no", "off")
        add(f"--{name}", action="store_true", default=is_on, help=about)

    def value(name: str, metavar: str, kind: Callable[[str], object], about: str) -> None:
        add(f"--{name}", metavar=metavar, type=kind, default=variable(name), help=about)

    value("limits", "NAME=N,...", str, "change strangers' limits, as in chats=50,run_seconds=300")
    value("runs-at-once", "N", _at_least(1), "further runs wait in the queue")
    value("retention-days", "N", _at_least(0), "delete what visitors leave unused so long; 0 keeps it")
    value("users-file", "FILE", Path, "ask for a login; each line is name:password")
    value("mirror", "FILE", Path, "keep a copy of the database there, and restore a lost one from it")


def serve(options: Namespace, settings: Settings) -> int:
    options.public |= is_public(options.host)
    if options.public:
        settings = msgspec.structs.replace(settings, unsandboxed=False, allow_private=False)
    terms = _terms(options, settings)  # a wrong option is refused before anything is opened
    with (
        json_logs() if options.public or options.json_logs else nullcontext(),
        mirrored(settings.database, options.mirror) if options.mirror else nullcontext(),
        opened(settings) as (service, database),
    ):
        _serve(service, database, options, terms)
    return 0


def serve_own(service: Service, database: Database, settings: Settings, arguments: Sequence[str]) -> None:
    """Open the page for a program that has built its own service. `arguments` are those of the command."""
    add_arguments(parser := ArgumentParser())
    options = parser.parse_args(arguments)
    options.public |= is_public(options.host)
    mend_proxies(options.host.strip("[]"))
    _serve(service, database, options, _terms(options, settings))


def _serve(service: Service, database: Database, options: Namespace, terms: Terms) -> None:
    with quick_imports("mcp"):  # Gradio would load it for a server that we do not use
        from .ui.server.serving import serve  # Gradio is slow to import, and reads the proxy variables then

    for notice in service.resources.toolbox.notices:
        warn(notice)
    serve(service, database, options.host, options.port, public=options.public, terms=terms)


def is_public(host: str) -> bool:
    return not is_loopback(host) or bool(os.environ.get("SPACE_ID"))


def _terms(options: Namespace, settings: Settings) -> Terms:
    public, days, users = options.public, options.retention_days, _users(options.users_file)
    all_remote = all(model.base_url for model in _models(settings))
    projects = options.project or list(filter(None, [variable("project")]))
    if public and projects:
        raise InputError("--project is for a visitor on this machine, and a public server has none.")
    if public and settings.mcp_config and not users:
        raise InputError(
            "A visitor allows their own tool calls, so a public server with --mcp-config needs a login."
        )
    return Terms(
        limits=Limits.parse(options.limits or ""),
        runs_at_once=options.runs_at_once or (AT_ONCE_ON_A_SERVER if all_remote else AT_ONCE_LOCALLY),
        retention_days=PUBLIC_RETENTION_DAYS * public if days is None else days,
        browses_private=settings.allow_private,
        projects=existing_folders(projects),
        users=users,
        metrics_token=variable("metrics-token") or "",
        hidden=hidden_settings(settings),
    )


def _users(file: Path | None) -> dict[str, str]:
    listed = variable("users")
    if listed and file:
        raise InputError("Give users in GREENROOM_USERS or in --users-file, not in both.")
    return read_users(file) if file else parse_users(listed, "GREENROOM_USERS") if listed else {}


def hidden_settings(settings: Settings) -> dict[str, str]:
    """Map the operator's keys, addresses and model folders to what a stranger reads in their place."""
    models = _models(settings)
    keys = [*map(os.environ.get, SECRETS), *(model.api_key for model in models)]
    hidden = {key.strip(): "***" for key in keys if key and len(key.strip()) >= LONG_SECRET}
    urls = filter(None, (settings.base_url, *(model.base_url for model in models)))
    hidden |= {Endpoint(url).shown: "(address hidden)" for url in urls}
    if settings.search not in ("off", "anysearch"):
        hidden[search_service(settings.search).name] = "SearXNG"
    for name in filter(None, (settings.model, *(model.id for model in models))):
        if os.sep in name and (folder := Path(name).expanduser().resolve()).exists():
            hidden |= dict.fromkeys((name, str(folder)), folder.name)
    return hidden


def _models(settings: Settings) -> list[Entry]:
    if settings.model_menu:
        return list(read_menu(settings.model_menu).values())
    return [Entry("default", settings.model, settings.base_url)]


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
        return int(text)

    return number
