"""Where a server is and how to sign in to it, kept so that no secret reaches a message."""

import re
from base64 import b64encode
from urllib.parse import parse_qsl, unquote, urlsplit

from requests import PreparedRequest

from ...errors import InputError

CHAT = "/chat/completions"
LONG_SECRET = 8  # a shorter one is hidden only as a whole word, or the key "x" would garble every message


class Endpoint:
    def __init__(self, base_url: str, api_key: str | None = None) -> None:
        try:
            parts = urlsplit(base_url.strip())
            if parts.scheme not in ("http", "https") or parts.port == 0 or re.search(r"\s", base_url.strip()):
                raise ValueError
            PreparedRequest().prepare_url(base_url.strip(), None)
        except ValueError:
            # The URL may hold a password, so it is not repeated.
            raise InputError("The base URL is malformed. Write it like http://127.0.0.1:8080/v1") from None
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("The API key holds a line break or a character that is not ASCII.")

        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        path = parts.path.rstrip("/").removesuffix(CHAT)
        query = f"?{parts.query}" if parts.query else ""
        self.host = parts.hostname or ""
        self.shown = origin + path
        self.root = self.shown.removesuffix("/v1")
        # People leave out the /v1, and some servers do without it.
        self.chat_urls = [origin + base + CHAT + query for base in ([path] if path else ["/v1", ""])]
        self.models_url = f"{origin}{path or '/v1'}/models{query}"

        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        login = b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.authorization = f"Basic {login}" if login else f"Bearer {key}" if key else ""
        secrets = {key, login, user, password, parts.password or "", *dict(parse_qsl(parts.query)).values()}
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)

    def hide_secrets(self, text: str) -> str:
        """Replace each credential in a text that a server or a library wrote."""
        for secret in self._secrets:
            edge = "" if len(secret) >= LONG_SECRET else r"\b"
            text = re.sub(edge + re.escape(secret) + edge, "***", text)
        return text
