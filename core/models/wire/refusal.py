"""What a server's error means: too long, try later, or give up."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import msgspec

from ...errors import ModelError
from ...phrases import phrase, sentences
from ..retry import TransientError
from .endpoint import Endpoint

MAX_QUOTED = 400

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|maximum model length"
    r"|range of input length|input token count",
    re.I,
)
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)|model length)(?: is| of)?(?: only)? \(?(\d+)"
    r"|input length should be \[1, (\d+)|tokens allowed \((\d+)|> (\d+) maximum",
    re.I,
)
_PROMPT = re.compile(r"(?:request \(|resulted in )(\d+) tokens|(\d+) (?:in the messages|input tokens)")
# llama-server says so with status 500, and OpenRouter with 404.
_NO_TOOLS = re.compile(r"tools param requires|Unsupported param: tools|endpoints found that support tool")
_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')  # Gemini
_ADVICE = {
    **dict.fromkeys((301, 302, 307, 308), phrase("server.redirects")),
    401: phrase("server.bad_key"),
    404: phrase("server.not_found"),
}


class Refusal:
    """An error response, or an error event in a stream, whose status is then 200."""

    def __init__(self, status: int, headers: Mapping[str, str], body: str) -> None:
        self.status, self._headers, self._body = status, headers, body
        try:
            self.message = _message(msgspec.json.decode(body)) or body
        except msgspec.DecodeError:
            self.message = re.sub(r"<[^<>]*>", " ", body)  # a proxy's error page

    @property
    def is_overflow(self) -> bool:
        is_about_reply = "max_tokens` must be less" in self.message  # Groq, which goes on to name the window
        return self.status != 429 and bool(_OVERFLOW.search(self.message)) and not is_about_reply

    @property
    def is_cut_off(self) -> bool:
        """OpenAI's way to say that reasoning used up the reply's limit."""
        return "output limit was reached" in self.message

    @property
    def is_bad_request(self) -> bool:
        """The same call may pass with fewer fields."""
        return (self.status in (400, 422) or bool(_NO_TOOLS.search(self.message))) and not self.is_overflow

    @property
    def window(self) -> int | None:
        return _number(_WINDOW, self.message)

    @property
    def prompt_tokens(self) -> int | None:
        return _number(_PROMPT, self.message)

    def error(self, endpoint: Endpoint) -> ModelError:
        # A 401 may quote a part of the key, which no search for the whole key would find.
        said = "not authorised" if self.status == 401 else endpoint.hide_secrets(self.message)
        said = " ".join("".join(c if c.isprintable() else " " for c in said[:MAX_QUOTED]).split()).rstrip(".")
        id = "server.reported" if self.status == 200 else "server.answered"
        text = phrase(id, address=endpoint.shown, status=self.status, said=said or phrase("server.no_reason"))
        text = sentences(text, _ADVICE.get(self.status, ""))
        return TransientError(text, self._retry_after()) if self._may_pass() else ModelError(text)

    def _may_pass(self) -> bool:
        if hint := self._headers.get("x-should-retry"):
            return hint == "true"
        is_passing = self.status in (200, 408, 409, 429) or self.status >= 500
        return is_passing and "insufficient_quota" not in self._body

    def _retry_after(self) -> float:
        after = self._headers.get("retry-after", "")
        with suppress(ValueError):
            return float(self._headers.get("retry-after-ms", "")) / 1000
        with suppress(ValueError):
            return float(after)
        with suppress(ValueError):
            return parsedate_to_datetime(after).timestamp() - time.time()
        return float(delay[1]) if (delay := _DELAY.search(self._body)) else 0.0


def _message(error: object) -> str:
    """Return an error's message, without the copy of the request that some servers attach."""
    match error:
        case str():
            return error
        case list():
            return "; ".join(map(_message, error))
        case {"loc": list(place), "msg": str(text)}:
            return f"{'.'.join(map(str, place))}: {text}"
        case {"message": str(text), **details}:
            tags = [details.get("param"), details.get("code")]
            return text + "".join(f" ({tag})" for tag in tags if isinstance(tag, str) and tag not in text)
        case {"error": inner} | {"detail": inner} | {"message": inner}:
            return _message(inner)
    return ""


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(next(filter(None, found.groups()))) if found else None
