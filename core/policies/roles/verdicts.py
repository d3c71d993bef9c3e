"""Reading a verdict, whether it comes as JSON or in words."""

import re

from ...log.events import Verdict
from ...models.base import Schema
from ...models.structured import object_schema, parse_answer
from ...phrases import phrase
from ...prose import mentions

APPROVALS = "APPROVE", "APPROVED", "Approved", "LGTM", "批准"
ABOUT_A_VERDICT = re.compile(r'approv|批准|revis|reject|\{\s*"', re.IGNORECASE)
BARE = {"approve": phrase("speech.approve"), "revise": phrase("speech.revise")}


def verdict_schema(*verdicts: Verdict) -> Schema:
    return object_schema(
        verdict={"type": "string", "enum": list(verdicts)}, reason={"type": "string", "maxLength": 600}
    )


def read_verdict(reply: str) -> tuple[Verdict | None, str]:
    """Return the verdict and its reason, from JSON or plain words. Broken JSON approves nothing."""
    if answer := parse_answer(reply, verdict_schema("approve", "revise") | {"required": ["verdict"]}):
        return answer["verdict"], answer.get("reason") or BARE[answer["verdict"]]
    doubts = '{"' in "".join(reply.split()) or any(mentions(reply, word) for word in ("REVISE", "REJECTED"))
    if not doubts and any(mentions(reply, word) for word in APPROVALS):
        return "approve", reply
    return "revise" if ABOUT_A_VERDICT.search(reply) else None, reply
