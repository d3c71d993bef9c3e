"""Serving the page until the process is told to stop."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread, current_thread, main_thread
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from ...core.engine.service import Service
from ...core.engine.store import ChatInfo
from ...core.errors import GreenroomError
from ...core.log.events import Event as Stored
from ...core.models.base import Model
from ...storage.database import Database
from ...storage.retention import expiring
from ..hosting.gate import FairGate
from ..hosting.limited import LimitedBenchmarks, LimitedChats
from ..hosting.logins import LoginLimit
from ..hosting.logs import note, note_event
from ..hosting.metrics import Metrics
from ..hosting.probes import probes
from ..hosting.quotas import Quotas
from ..hosting.redaction import Redaction, hidden_folders
from ..hosting.terms import Terms
from ..render.markup import STATIC
from ..tabs import chat, code, compare, history, memory, status, teams, trace
from ..tabs.tab import Site
from . import shell
from .actions import Actions
from .app import I18N, build_page
from .guard import Guard
from .http_api import Endpoints, Following
from .streams import OwnStreams

THREADS = 128  # for actions. A call of the API takes one of as many slots, and a stream keeps its slot
SESSIONS = 256  # Gradio keeps the last input of each, which nothing here reads again
GLANCE = 0.25  # seconds between looks at the model's status
TABS: dict[str, type] = {
    "chat": chat.ChatTab,
    "code": code.CodeView,
    "trace": trace.TraceView,
    "history": history.History,
    "teams": teams.TeamsTab,
    "compare": compare.CompareTab,
    "status": status.Status,
    "api": Following,
}


def serve(service: Service, database: Database, host: str, port: int, *, public: bool, terms: Terms) -> None:
    """Return on SIGINT or SIGTERM. The page opens at once; the model loads behind it."""
    stop, model = Event(), service.resources.model(None)
    _on_sigterm(signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        running(service, database, host, port, public=public, terms=terms) as address,
    ):
        gc.freeze()  # or every full collection would walk all of Gradio, while visitors wait
        note("serving", address=address, public=public)
        print(f"Greenroom is at {address}" + " (public mode)" * public, flush=True)
        Thread(target=_load, args=(model, stop), daemon=True).start()
        try:
            _report_on(model, stop)
        finally:
            _on_sigterm(signal.SIG_IGN)  # a second one must not cut the pausing short
            note("stopping")
            stop.set()


@contextmanager
def running(
    service: Service, database: Database, host: str, port: int, *, public: bool, terms: Terms | None = None
) -> Iterator[str]:
    """The page, served from a thread. Yields its address."""
    host, port = host.strip("[]"), _free_port(host.strip("[]"), port)
    name = f"[{host}]" if ":" in host else host
    terms = terms or Terms()
    quotas = Quotas(terms.limits, database)
    gate = FairGate(service, quotas, terms)
    metrics = _put_under(gate, service)
    service.store = LimitedChats(database, quotas, gate)
    benchmarks = LimitedBenchmarks(database, service, quotas, gate)
    own_files = {str(database.path): database.path.name} | hidden_folders(database.path.parent)
    redaction = Redaction({**own_files, **terms.hidden}, service.resources)
    tabs = TABS | ({"memory": memory.MemoryTab} if service.resources.memory else {})
    site = Site(service, database, benchmarks, quotas, terms)
    actions = Actions(tabs, site, quotas, redaction, public=public)
    page = build_page(shell.pages(service.resources, redaction), actions, Endpoints(actions, quotas))
    guard = Middleware(Guard, public=public, stranger_megabytes=terms.limits.call_megabytes)
    logins = Middleware(LoginLimit, allowed=terms.limits.failed_logins)
    page.launch(
        server_name=name,
        server_port=port,
        prevent_thread_lock=True,
        quiet=True,
        share=False,
        ssr_mode=False,
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
        footer_links=[],
        theme=gr.themes.Base(primary_hue="green", font=["system-ui"], font_mono=["monospace"]),
        i18n=I18N,
        head=shell.styles(),
        favicon_path=STATIC / "icon.svg",
        auth=list(terms.users.items()) or None,
        auth_message="Greenroom",
        state_session_capacity=SESSIONS,
        max_threads=THREADS + terms.limits.total_streams,
        app_kwargs={
            "middleware": [guard, *[logins] * bool(terms.users), Middleware(OwnStreams)],
            "routes": probes(service, metrics, terms.metrics_token, public=public),
        },
    )
    try:
        with expiring(service, database, terms.retention_days):
            yield f"http://{name}:{port}"
    finally:
        page.close(verbose=False)
        benchmarks.close()


def _on_sigterm(handler: Any) -> None:
    if current_thread() is main_thread():
        signal.signal(signal.SIGTERM, handler)


def _put_under(gate: FairGate, service: Service) -> Metrics:
    """From here on the service's chats pass the gate, and their events are counted and logged."""
    metrics = Metrics(gate.queue, service.resources.toolbox.specs)

    def observe(chat: ChatInfo, event: Stored) -> None:
        metrics.count(event)
        note_event(chat, event)

    service.resources = replace(service.resources, gate=gate, observe=observe)
    return metrics


def _free_port(host: str, port: int) -> int:
    """Try the port, or pick one for port 0. Gradio cannot, and blames the port for every failure."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.socket(family) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            trial.bind((host, port))
            return int(trial.getsockname()[1])
    except (OSError, OverflowError) as error:
        cause = error.strerror if isinstance(error, OSError) else "a port runs from 0 to 65535"
        raise GreenroomError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another with --port or --host."
        ) from error


def _load(model: Model, stop: Event) -> None:
    with suppress(GreenroomError):  # the model's status tells of it, and the next run tries again
        model.load(stop)


def _report_on(model: Model, stop: Event) -> None:
    told = {""}
    while not stop.wait(GLANCE):
        status = model.status
        outcome = {"ready": f"{status.name} is ready.", "failed": status.detail}.get(status.state, "")
        for news in (status.notice, outcome):
            if news not in told:
                told.add(news)
                note("model", news=news)
                print(f"greenroom: {news}", file=sys.stderr, flush=True)
