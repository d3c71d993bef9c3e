"""The Gradio app: one custom HTML component, whose script calls the tabs' actions, and the HTTP API."""

from typing import Any, cast

import gradio as gr
import msgspec
from anyio import to_thread
from fastapi import Request
from gradio.context import LocalContext
from gradio.events import api

from ...core.shape_errors import in_plain_words
from ..languages.language import LANGUAGES
from . import shell
from .actions import Actions, Reply, arguments_of
from .http_api import ENDPOINTS, Endpoints

# Gradio's script puts the tag for its locale in the place of I18N("language").
I18N = gr.I18n(**{locale: {"language": tag} for locale, tag in LANGUAGES.items()})


class Page(gr.Blocks):
    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *rest: Any, **named: Any) -> Any:
        """Check an API call's arguments by name, and fill in the optional ones that it left out.

        Gradio's own step is not taken, since it would fetch an argument that is shaped like a file.
        """
        shape = arguments_of(block_fn.fn)
        given = {
            name: value
            for name, value in zip(shape.__struct_fields__, inputs, strict=False)
            if value is not None
        }
        try:
            return list(msgspec.structs.astuple(msgspec.convert(given, shape)))
        except msgspec.ValidationError as error:
            raise gr.Error(f"Wrong argument: {in_plain_words(error)}", print_exception=False) from None


def build_page(pages: dict[str, object], actions: Actions, endpoints: Endpoints) -> gr.Blocks:
    async def act(call: object, request: gr.Request) -> Reply:
        plain = cast(Request, request)  # a server function is given FastAPI's, which names no user
        if isinstance(call, dict) and isinstance(quota := call.get("quota"), str) and quota:
            LocalContext.request.set(gr.Request(headers={"x-ip-token": quota, "x-gradio-user": "app"}))
        account = await page.app.get_current_user(plain)
        return await to_thread.run_sync(actions.perform, call, account, plain, limiter=page.limiter)

    page = Page(title="Greenroom", analytics_enabled=False, fill_width=True)
    with page:
        gr.HTML(
            str(I18N("language")),
            html_template="",
            pages=pages,
            js_on_load=shell.script(),
            server_functions=[act],
            apply_default_css=False,
        )
        for name in ENDPOINTS:
            api(getattr(endpoints, name), concurrency_limit=None)
    return page
