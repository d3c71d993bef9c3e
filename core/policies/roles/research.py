"""A turn of research: write queries, search, keep the hits that matter, and take notes from those."""

import re
from itertools import zip_longest

from ...log.events import Answered, Ask, Step, ToolCall, Turn
from ...log.run import Run
from ...log.team import Agent
from ...models.base import Schema
from ...models.structured import object_schema, parse_answer
from ...phrases import phrase, sentences
from ...text import gist
from ...tools.base import Source
from .public_message import say
from .tool_loop import as_data
from .unfounded_figures import doubts

QUERIES = 2
HITS = 6
LONGEST = 500
NOTES = {"type": "string", "maxLength": LONGEST}
NUMBERS: Schema = {"type": "array", "items": {"type": "integer"}}
ANSWER = object_schema(relevant=NUMBERS, notes=NOTES) | {"required": ["notes"]}
NO_SOURCES = phrase("research.no_sources")


def research_turn(run: Run, turn: Turn) -> Step:
    tools = _search_tools(run, run.team.agent(turn.agent))
    if tools and (searches := _searches(run, turn, tools)):
        return searches
    outputs = [done.output for done in run.tools.done_in(turn.key)]
    # Every query's best hit comes before any query's second best.
    by_rank = zip_longest(*(output.sources for output in outputs))
    hits = list(dict.fromkeys(hit for rank in by_rank for hit in rank if hit))[:HITS]

    answer = run.answers.get(f"{turn.key}/notes")
    if answer is None:
        return [_ask_for_notes(run, turn, hits)]
    parsed = parse_answer(answer.text, ANSWER) or {}
    text = _whole_sentences(parsed.get("notes", "")) or answer.text
    if not hits:
        is_down = all(output.failed for output in outputs)
        why = "research.off" if not tools else "research.down" if is_down else "research.found_nothing"
        note = phrase("research.search_failed", why=phrase(why), note=NO_SOURCES)
        return say(run, turn, answer, text=text, failure="", notes=(note,))
    picks = parsed.get("relevant")
    kept = [hit for number, hit in enumerate(hits, 1) if not isinstance(picks, list) or number in picks]
    count = phrase("research.kept_hits", kept=len(kept), total=len(hits))
    note = count if kept else sentences(count, NO_SOURCES)
    return say(run, turn, answer, text=text, sources=tuple(kept), notes=(note, *doubts(run, text)))


def _whole_sentences(notes: str) -> str:
    """Drop the unfinished last sentence of notes that the schema's limit has cut off."""
    whole = re.match(r"(?s).*(?:[.!?](?=\s|$)|[。！？])", notes)
    return whole[0] if whole and len(notes) > 0.9 * LONGEST else notes


def _search_tools(run: Run, agent: Agent) -> list[str]:
    wanted = ["search", *(["search_files"] if run.state.attachments else [])]
    return [tool for tool in wanted if tool in agent.tools and tool in run.tools.specs]


def _searches(run: Run, turn: Turn, tools: list[str]) -> Step:
    answer = run.answers.get(f"{turn.key}/queries")
    if answer is None:
        query = {"type": "string", "pattern": r'^[^{}\[\]"\\\n]{3,80}$'}  # or a small model writes JSON in it
        schema = object_schema(queries={"type": "array", "items": query, "minItems": 1, "maxItems": QUERIES})
        brief = run.prompt("research.queries", brief=turn.brief)
        return [turn.ask("queries", phrase("doing.writing_queries"), brief, schema=schema)]
    own, spare = _queries(answer), gist(run.task.text.partition("\n")[0], 200)
    outputs = [done.output for done in run.tools.done_in(turn.key)][: len(own) * len(tools)]
    # The task's first line stands in for queries that cannot be read, or that find nothing.
    in_vain = len(outputs) == len(own) * len(tools) and not any(out.sources or out.failed for out in outputs)
    calls = [
        ToolCall(f"{turn.key}/{tool}{number}", turn.agent, turn.key, tool, {"query": query})
        for number, query in enumerate([*own, spare] if in_vain else own, 1)
        for tool in tools
    ]
    return [call for call in calls if call.key not in run.tools.done]


def _queries(answer: Answered) -> list[str]:
    parsed = parse_answer(answer.text, object_schema(queries={"type": "array", "items": {"type": "string"}}))
    queries = (gist(query.lstrip(".,:; "), 200) for query in (parsed or {}).get("queries", ()))
    return list(filter(None, dict.fromkeys(queries)))[:QUERIES]


def _ask_for_notes(run: Run, turn: Turn, hits: list[Source]) -> Ask:
    if hits:
        listed = "\n\n".join(f"[{number}] {hit.title}\n{hit.excerpt}" for number, hit in enumerate(hits, 1))
        number = {"type": "integer", "minimum": 1, "maximum": len(hits)}
        schema = object_schema(relevant=NUMBERS | {"items": number, "maxItems": len(hits)}, notes=NOTES)
        brief = run.prompt("research.notes", hits=as_data(run.prompt, listed), brief=turn.brief)
    else:
        schema = object_schema(notes=NOTES)
        brief = run.prompt("research.recall", brief=turn.brief)
    return turn.ask("notes", phrase("doing.reading"), brief, schema=schema)
