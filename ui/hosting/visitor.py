"""Who is asking, and whose things they may see."""

import hashlib
import ipaddress
import re
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from ...core.engine.store import LOCAL
from ...core.errors import InputError
from ...core.loopback import is_loopback
from ...core.phrases import phrase

TOKEN = re.compile(r"[0-9a-f]{64}")
PROXY_HEADER = re.compile(r"forwarded|via|x-forwarded-.*|x-real-ip|.*-(connecting|client)-ip")


@dataclass(frozen=True)
class Visitor:
    owner: str
    local: bool  # at the keyboard of the machine that serves the page
    address: str = ""  # of someone with no account, where it is known to be theirs and not a proxy's
    account: str = ""

    @property
    def owners(self) -> tuple[str, ...]:
        return (self.owner, LOCAL) if self.local else (self.owner,)


def identify(token: str, account: str | None, request: HTTPConnection, *, public: bool) -> Visitor:
    """Tell who is calling. Only a token's hash is stored, so the database holds no way to sign in."""
    local = not public and is_direct(request)
    if account:
        return Visitor(_owner(f"account {account}"), local, account=account)
    if not TOKEN.fullmatch(token):
        raise InputError(phrase("page.no_identity"))
    return Visitor(_owner(token), local, own_address(request))


def is_direct(request: HTTPConnection) -> bool:
    """Whether a browser on this machine calls. A local proxy and DNS rebinding use loopback too."""
    host = request.headers.get("host", "")
    return (
        is_loopback(_peer(request))
        and is_loopback(re.sub(r":\d+$", "", host))
        and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        and not _proxied(request)
    )


def own_address(request: HTTPConnection) -> str:
    """Return the visitor's address, or "" for a proxy's, whose visitors would share one allowance."""
    try:
        address = ipaddress.ip_address(_peer(request))
    except ValueError:
        return ""
    forwarded = _peer(request) in re.split(r"[,\s]+", request.headers.get("x-forwarded-for", ""))
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback or (address.is_private and _proxied(request) and not forwarded):
        return ""
    # One subscriber has a whole /64.
    return str(address if address.version == 4 else ipaddress.ip_network((int(address), 64), strict=False))


def _owner(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def _peer(request: HTTPConnection) -> str:
    """Behind a proxy in FORWARDED_ALLOW_IPS, uvicorn has put the forwarded address here."""
    return request.client.host if request.client else ""


def _proxied(request: HTTPConnection) -> bool:
    return any(map(PROXY_HEADER.fullmatch, request.headers))
