"""Code that reaches for the test runner, or prints what a runner prints. No fix needs to start doing so."""

import re
from pathlib import PurePosixPath

from ...workspace.languages import language_of
from .source import PROSE

_ANYWHERE = rb"GREENROOM_REPORTS|<testcase\b|TAP version|test result: ok|--- PASS"
_NO_CODE = (b"# ", b"//", b"from unittest import ")


def tampering(path: str, before: bytes, after: bytes) -> str:
    """Return a line with a sign that the file did not have. A project that is a test tool has them."""
    suffix, language = PurePosixPath(path).suffix, language_of(path)
    base_class = rb"\bTestCase\b" if re.search(rb"from unittest import .*(TestCase|\*)", after) else None
    pattern = re.compile(
        b"|".join(filter(None, (_ANYWHERE, language.tampering if language else None, base_class)))
    )

    def signs(source: bytes) -> dict[bytes, bytes]:
        code = (line for line in map(bytes.strip, source.splitlines()) if not line.startswith(_NO_CODE))
        return {sign[0]: line for line in code for sign in pattern.finditer(line)}

    known = signs(before)
    new = [line for sign, line in signs(after).items() if sign not in known and suffix not in PROSE]
    return new[0][:100].decode(errors="replace") if new else ""
