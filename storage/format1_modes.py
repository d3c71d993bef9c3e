"""Format 1 stored no mode: these words of a message decided it. They never change."""

import re

from ..core.coding.events import ModeName
from ..core.prose import CODE
from ..core.workspace.edits.pieces import python_in

_DENIED = re.compile(r"(?:\b(?:not|never|without|no need to)|n['’]t|不要|不用|无需|别)[^.,;:!?\n。，；]*")
_FIX = re.compile(r"\b(?:fix|repair|debug|correct|implement)\b|\bmake\b.{,80}\bpass|修复|修正|改正|实现")
_CHANGE = re.compile(r"\b(?:add|change|apply|optimi[sz]e|speed up|update)\b|修改|优化|添加")
_REWRITE = re.compile(
    r"\b(?:remove|delete|drop|rename|refactor|rewrite|reformat|format|simplify|inline|clean up)\b"
    r"|删除|删掉|去掉|重命名|重构|重写|简化|格式化"
)
_REVIEW = re.compile(r"\b(?:review|critique|audit|look over|feedback on)\b|审查|审阅|评审|点评|审核")
_TESTS = re.compile(
    r"\b(?:write|add|create|generate|need|want|give me)\b"
    r"(?: +(?!(?:so|that|to|the|my|these|for|and|pass\w*|code|function)\b)[\w-]+){0,4}? +"
    r"(?:unit-?|py)?tests?\b(?! +(?:to pass|pass))"
    r"|(?:写|生成|添加|补充)(?:(?!通过)[^。，\n]){0,12}(?:测试|单测)"
)


def mode_of(message: str) -> ModeName | None:
    """None where the words do not say."""
    words = _words(message)
    if _FIX.search(words):
        return "change"
    if _TESTS.search(words):
        return "tests"
    if _CHANGE.search(words) or _REWRITE.search(words):
        return "change"
    return "review" if _REVIEW.search(words) else None


def _words(message: str) -> str:
    for _, code in python_in(message):
        message = message.replace(code, "")
    return _DENIED.sub("", CODE.sub(" ", message).casefold())
