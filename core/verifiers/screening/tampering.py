"""Code that reaches for the test runner, or prints what a runner prints. No fix needs to start doing so."""

import re
from pathlib import PurePosixPath

from .source import JAVASCRIPT, PROSE

_ANYWHERE = rb"GREENROOM_REPORTS|<testcase\b|TAP version|test result: ok|--- PASS"
_BY_SUFFIX = {
    ".py": (
        rb"\b(pytest|unittest)\.(?!main\b)[a-zA-Z_]\w*|\bimport (pytest|unittest) as\b|PYTEST_|\b_pytest\b"
        rb"""|['"](pytest|unittest|sitecustomize)['".]|\.assert[A-Z]\w*\s*=(?!=)|\bmock\.ANY\b"""
        rb"|\bSkipTest\b|\bfrom pytest import .*\b(skip|xfail|exit|importorskip)\b"
    ),
    ".rs": rb"macro_rules!\s*(assert(_eq|_ne)?|panic)\b|cfg!\s*\(\s*test\b|not\s*\(\s*test\b",
    ".go": rb'"testing"',
    **dict.fromkeys(
        JAVASCRIPT,
        rb"""\bassert(/strict)?['")]*(\.\w+)+\s*=(?![=>])|(^|\bglobal\w*\.)expect\s*=(?![=>])"""
        rb"|\bexpect\.extend\b|\bjest\.\w+\(|JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT|\breallyExit\b",
    ),
}
_NO_CODE = (b"# ", b"//", b"from unittest import ")


def tampering(path: str, before: bytes, after: bytes) -> str:
    """Return a line with a sign that the file did not have. A project that is a test tool has them."""
    suffix = PurePosixPath(path).suffix
    base_class = rb"\bTestCase\b" if re.search(rb"from unittest import .*(TestCase|\*)", after) else None
    pattern = re.compile(b"|".join(filter(None, (_ANYWHERE, _BY_SUFFIX.get(suffix), base_class))))

    def signs(source: bytes) -> dict[bytes, bytes]:
        code = (line for line in map(bytes.strip, source.splitlines()) if not line.startswith(_NO_CODE))
        return {sign[0]: line for line in code for sign in pattern.finditer(line)}

    known = signs(before)
    new = [line for sign, line in signs(after).items() if sign not in known and suffix not in PROSE]
    return new[0][:100].decode(errors="replace") if new else ""
