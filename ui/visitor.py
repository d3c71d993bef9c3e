"""Who is asking, and whose things they may see."""

import hashlib
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..core.engine.store import LOCAL
from ..core.errors import InputError

TOKEN = re.compile(r"[0-9a-f]{64}")
PROXY_HEADER = re.compile(r"forwarded|via|x-forwarded-.*|x-real-ip|.*-(connecting|client)-ip")


@dataclass(frozen=True)
class Visitor:
    owner: str
    local: bool  # at the keyboard of the machine that serves the page

    @property
    def owners(self) -> tuple[str, ...]:
        return (self.owner, LOCAL) if self.local else (self.owner,)


def identify(token: str, address: str, headers: Mapping[str, str], *, public: bool) -> Visitor:
    """Only the token's hash is stored, so the database lets nobody pass for a browser."""
    if not TOKEN.fullmatch(token):
        raise InputError("This browser has no valid identity. Reload the page.")
    owner = hashlib.sha256(token.encode()).hexdigest()[:32]
    return Visitor(owner, local=not public and _is_direct(address, headers))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _is_direct(address: str, headers: Mapping[str, str]) -> bool:
    """A proxy on this machine connects from loopback too, and so does a page that rebinds its own name."""
    host = headers.get("host", "")
    origin = headers.get("origin", f"http://{host}")
    return (
        is_loopback(address)
        and is_loopback(re.sub(r":\d+$", "", host))
        and origin == f"http://{host}"
        and not any(PROXY_HEADER.fullmatch(name.lower()) for name in headers)
    )
