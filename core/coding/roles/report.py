"""A report. The model writes the prose; the timings, the winner, the code and the sources are the log's."""

import re
from collections.abc import Iterator

from ...engine.request_language import is_chinese
from ...log.events import Answered, Said, Step, Turn
from ...phrases import phrase
from ...policies.roles.public_message import say
from ...policies.roles.tool_loop import act
from ...policies.roles.unfounded_figures import doubts, flagged
from ...text import FENCED, fenced, gist, paragraphs
from ..report_words import report_words
from ..state import CodingRun
from .speed_claims import without_speed_claims
from .timing import measured, program_timed

OWN_SOURCES = re.compile(  # up to the next heading
    rf"{FENCED}|^[#*\d. ]*(?:references|sources|bibliography|参考文献|参考资料|来源)[*:： ]*$(?:\n(?!#).*)*",
    re.IGNORECASE | re.MULTILINE,
)
OWN_EVIDENCE = re.compile(rf"{FENCED}|^ *\|.*\n?", re.MULTILINE)
TITLE = re.compile(r"(?:#+ .*|\*\*[^*\n]+\*\*$)?", re.MULTILINE)


def report_turn(run: CodingRun, turn: Turn) -> Step:
    words, timed = report_words(run.task.text), _by_method(run, "timing")
    findings = [words["finding"] + shown for said in timed if (shown := measured(run, said.key)[1])]
    chinese = is_chinese(run.task.text)
    parts = {"write": True, "with_table": timed, "no_ranking": findings, "in_chinese": chinese}
    brief = " ".join(run.prompt(f"report.{part}") for part, applies in parts.items() if applies)
    answer = act(run, turn, turn.ask("report", phrase("doing.writing_reply"), brief))
    if not isinstance(answer, Answered):
        return answer
    prose = OWN_SOURCES.sub(lambda found: found[0] if found["fence"] else "", answer.text)
    removed = []
    if timed:
        whole = OWN_EVIDENCE.sub("", prose)
        kept = without_speed_claims(whole) if findings else whole
        removed = [phrase("timing.claims_removed")] if kept != whole else []
        prose = _without_empty_sections(kept)
    elif prose.count("```") % 2:
        prose += "\n```"
    text = _under_title(flagged(run, prose.strip(), words["unfounded"]), findings)
    researched = _by_method(run, "research")
    searched = [note for said in researched for note in said.notes if note.startswith("Search")]
    notes = (*dict.fromkeys(searched), *doubts(run, prose), *removed)
    return say(run, turn, answer, text=paragraphs(text, *_evidence(run, timed, words)), notes=notes)


def _under_title(prose: str, findings: list[str]) -> str:
    end = title.end() if (title := TITLE.match(prose)) else 0
    return paragraphs(prose[:end], *findings, prose[end:].lstrip("\n")) if findings else prose


def _by_method(run: CodingRun, method: str) -> list[Said]:
    return [said for name, said in run.crew.settled.items() if run.crew.subtasks[name].method == method]


def _without_empty_sections(prose: str) -> str:
    """Remove headings with nothing under them, such as one that held only the model's own table."""
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^(#{2,}) .*\s*(?=^\1 |\Z)", "", prose))


def _evidence(run: CodingRun, timed: list[Said], words: dict[str, str]) -> Iterator[str]:
    for said in timed:
        yield f"## {words['timing']}"
        table, _ = measured(run, said.key)
        yield paragraphs(table, words["how"]) if table else f"{words['no_timing']} {said.failure}"
    if timed and run.state.versions.best:
        code = run.state.versions.best.code if timed[-1].failure else program_timed(run, timed[-1].key)
        yield f"## {words['code']}\n\n{fenced(code)}"
    if researched := _by_method(run, "research"):
        titles = {source.address: source.title for said in researched for source in said.sources}
        lines = [
            f"{number}. {gist(title, 120)}: `{address.replace('`', '%60')}`"
            for number, (address, title) in enumerate(titles.items(), 1)
        ]
        yield f"## {words['sources']}\n\n" + ("\n".join(lines) or words["no_sources"])
