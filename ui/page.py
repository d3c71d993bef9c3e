"""The Gradio app: one custom HTML component, whose script calls the tabs' actions."""

import tomllib
from pathlib import Path

import gradio as gr

from ..core.bench.benchmark import DEFAULT_ARMS, Benchmarks
from ..core.bench.suites import MAX_BYTES
from ..core.checks.files import MAX_FILE_BYTES
from ..core.engine.service import Service
from .actions import Actions, Reply
from .markup import render, static
from .menu import menu
from .tabs.chat import ChatTab
from .tabs.compare import CompareTab
from .tabs.memory import MemoryTab
from .tabs.status import Status

STYLES = "controls", "transcript", "work", "page", "chat", "compare", "memory"
SCRIPTS = "common", "feed", "composer", "chat", "compare", "memory", "page"  # the last starts the page


def build_page(service: Service, benchmarks: Benchmarks, *, public: bool) -> gr.Blocks:
    memory = service.resources.memory
    tabs: dict[str, object] = {
        "status": Status(service.resources),
        "chat": ChatTab(service),
        "compare": CompareTab(benchmarks, service.resources),
    }
    if memory:
        tabs["memory"] = MemoryTab(memory)
    actions = Actions(tabs, public=public)

    def act(call: object, request: gr.Request) -> Reply:
        return actions.perform(call, request.client.host, request.headers)

    teams = menu(service.resources.toolbox)
    examples = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
    limits = {"file": MAX_FILE_BYTES, "suite": MAX_BYTES}
    page = gr.Blocks(title="Greenroom", analytics_enabled=False, fill_width=True)
    with page:
        gr.HTML(
            str(
                render(
                    "page.shell", teams, examples, list(DEFAULT_ARMS), limits, remembers=memory is not None
                )
            ),
            js_on_load="\n".join(static(f"{name}.js") for name in SCRIPTS),
            server_functions=[act],
            apply_default_css=False,
        )
    return page
