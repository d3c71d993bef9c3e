"""One HTTP exchange that can be abandoned at any moment.

requests blocks while a server is silent, so a thread does the waiting. Leaving the exchange shuts its
socket, which frees that thread and tells the server to stop generating.
"""

import socket
from collections.abc import Iterator, Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, Self

import requests
from requests.adapters import HTTPAdapter

from ...loopback import is_loopback
from ...phrases import phrase
from ..retry import TransientError
from .endpoint import Endpoint

CONNECT_SECONDS = 4.0
POLL_SECONDS = 0.2  # for the cancel flag, while nothing arrives
MAX_BODY_BYTES = 64 * 2**20


class Cancelled(Exception):
    """The caller's flag was set."""


class UnreachableError(TransientError):
    """No connection was made."""


class Exchange:
    """A POST of `body`, or a GET without one. Entering waits for the status and the headers."""

    status: int
    headers: Mapping[str, str]

    def __init__(
        self, endpoint: Endpoint, url: str, cancel: Event, silence: float, body: object = None
    ) -> None:
        self._endpoint, self._cancel, self._silence = endpoint, cancel, silence
        self._adapter = _ClosableAdapter()
        self._arrivals: SimpleQueue[bytes | Exception] = SimpleQueue()
        self._reader = Thread(target=self._receive, args=(url, body), name="greenroom-http", daemon=True)

    def __enter__(self) -> Self:
        if self._cancel.is_set():
            raise Cancelled
        self._reader.start()
        try:
            self._next()
        except BaseException:
            self._adapter.hang_up()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._adapter.hang_up()

    def chunks(self) -> Iterator[bytes]:
        return iter(self._next, b"")

    def text(self) -> str:
        return b"".join(self.chunks()).decode(errors="replace")

    def _next(self) -> bytes:
        while not self._cancel.is_set():
            with suppress(Empty):
                arrival = self._arrivals.get(timeout=POLL_SECONDS)
                if isinstance(arrival, Exception):
                    raise self._explain(arrival) from None
                return arrival
        raise Cancelled

    def _receive(self, url: str, body: object) -> None:
        """Queue an empty chunk after the headers, then the body, then another empty chunk."""
        try:
            with requests.Session() as session:
                session.mount(url.partition("//")[0] + "//", self._adapter)
                with session.request(
                    "GET" if body is None else "POST",
                    url,
                    json=body,
                    auth=self._sign,
                    stream=True,
                    allow_redirects=False,
                    proxies={"no_proxy": host} if is_loopback(host := self._endpoint.host) else None,
                    timeout=(CONNECT_SECONDS, self._silence),
                ) as response:
                    self.status, self.headers = response.status_code, response.headers
                    self._arrivals.put(b"")
                    size = 0
                    while chunk := response.raw.read1(2**16, decode_content=True):
                        if (size := size + len(chunk)) > MAX_BODY_BYTES:
                            raise OverflowError(f"the response is over {MAX_BODY_BYTES >> 20} MB")
                        self._arrivals.put(chunk)
            self._arrivals.put(b"")
        except Exception as error:
            self._arrivals.put(error)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # As `auth`, not as a header: requests would let ~/.netrc replace a header.
        if self._endpoint.authorization:
            request.headers["Authorization"] = self._endpoint.authorization
        return request

    def _explain(self, error: BaseException) -> TransientError:
        while cause := error.__cause__ or error.__context__:
            error = cause
        reason = self._endpoint.hide_secrets(getattr(error, "strerror", None) or str(error))
        address = self._endpoint.shown
        if self._adapter.socket is None:
            return UnreachableError(phrase("server.unreachable", address=address, reason=reason))
        if isinstance(error, TimeoutError):
            return TransientError(phrase("server.silent", address=address, seconds=self._silence))
        return TransientError(phrase("server.broke", address=address, reason=reason))


class _ClosableAdapter(HTTPAdapter):
    """Keeps hold of its socket, which requests does not give out before the headers have come."""

    def __init__(self) -> None:
        super().__init__()
        self.socket: socket.socket | None = None
        self._hung_up = False

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        plain = pool.ConnectionCls

        def connect(connection: Any) -> None:
            plain.connect(connection)
            self.socket = connection.sock
            if self._hung_up:
                self.hang_up()

        pool.ConnectionCls = type(plain.__name__, (plain,), {"connect": connect})
        return pool

    def hang_up(self) -> None:
        self._hung_up = True
        if self.socket:
            with suppress(OSError):  # already closed
                self.socket.shutdown(socket.SHUT_RDWR)
