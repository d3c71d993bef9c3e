"""The routes that the operator's machines call: /healthz and /metrics."""

from hmac import compare_digest

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...core.engine.service import Service
from ...core.errors import StorageError
from .metrics import Metrics
from .visitor import is_direct


def probes(service: Service, metrics: Metrics, token: str, *, public: bool) -> list[Route]:
    def health(request: Request) -> Response:
        """Fail only without a database. A model that is down is reported, as a restart is no cure."""
        try:
            service.store.info("healthz")
        except StorageError:
            return JSONResponse({"status": "no database"}, 503)
        return JSONResponse({"status": "ok", "model": service.resources.model(None).status.state})

    def figures(request: Request) -> Response:
        if token:
            shown = request.headers.get("authorization", "")
            allowed = compare_digest(shown.encode(), f"Bearer {token}".encode())
        else:
            allowed = not public and is_direct(request)
        if not allowed:
            return PlainTextResponse("Send GREENROOM_METRICS_TOKEN as a bearer token.", 403)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return [Route("/healthz", health), Route("/metrics", figures)]
