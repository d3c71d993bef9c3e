"""A review as one text: what was reproduced, and then what the agents think."""

from collections.abc import Mapping

from ...log.events import Said
from ...text import bullets, fenced, paragraphs
from ..events import Result, posted
from ..evidence import describe
from ..report_words import report_words

SHOWN = 5


def review_text(result: Result, spoken: Mapping[str, Said], request: str) -> str:
    words = report_words(request)
    failures = result.report.failures[:SHOWN] if result.report else []
    reproduced = [fenced("\n".join(map(describe, failures)), "text")] if failures else []
    for finding in (each for each in result.findings if each.status == "confirmed"):
        reproduced += [fenced(f"{finding.call} -> {finding.got}", "text"), finding.claim]
    parts = [f"**{words['reproduced']}**", *(reproduced or [words["nothing_reproduced"]])]
    if crashes := result.evidence.crashes[:SHOWN] if result.evidence else ():
        parts += [words["variations"], fenced("\n".join(map(describe, crashes)), "text")]
    for agent, said in spoken.items():
        findings = posted(said).findings
        claims = (each.claim for each in findings if each.status == "opinion")
        if opinions := bullets(claims) if findings else said.text:
            parts += [f"**{words['opinion'].format(agent=agent)}**", opinions]
    return paragraphs(*parts)
