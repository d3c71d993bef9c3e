"""An agent's turn in a discussion: look things up, and say something new or pass."""

from msgspec.structs import replace

from ...log.events import Answered, Ask, Said, Step, ToolCall, Turn
from ...log.team import USER
from ...policies.roles.public_message import pass_turn, say
from ...policies.roles.tool_loop import act, as_data
from ...prose import sentences_in
from ...text import bare_words, gist, paragraphs
from ..events import Subject
from ..hands.permissions import READING
from ..state import CodingRun, too_large_to_show
from .agreement import last_message

SMALL_REPLY = 160  # tokens; a small model does not keep to "a few sentences"
LOOKUP = "talk/lookup"
FOUND = 1500  # characters of a search's result


def talk_turn(run: CodingRun, turn: Turn) -> Step:
    if lookup := _lookup(run, turn):
        return lookup
    answer = act(run, turn, _ask(run, turn), READING if run.state.has_hands else ())
    if not isinstance(answer, Answered):
        return answer
    sentences = sentences_in(answer.text)
    if run.small_model and answer.finish == "length" and len(sentences) > 1:
        sentences, answer = sentences[:-1], replace(answer, finish="stop")
    heard = [*run.state.earlier_talk, *run.messages]
    new = _new(sentences, heard)
    if not new and _must_answer(run, turn):  # its own old answer may hold, and so may the user's greeting
        new = _new(sentences, [said for said in heard if said.source not in (USER, turn.agent)])
    if not new:
        return pass_turn(turn) if answer.text or run.turns else say(run, turn, answer)
    # A small model pads its reply with what it has read. A capable one repeats only what it means to.
    return say(run, turn, replace(answer, text="".join(new if run.small_model else sentences).strip()))


def _lookup(run: CodingRun, turn: Turn) -> Step:
    """Search a large project for the user's words, once, on behalf of agents who have no tools."""
    state = run.state
    is_large = state.project.digest or too_large_to_show(state.workspace.code)
    if not is_large or state.has_hands or state.is_greeting or LOOKUP in run.tools.done:
        return []
    return [ToolCall(LOOKUP, turn.agent, turn.key, "search_files", {"query": gist(run.task.text, 300)})]


def _must_answer(run: CodingRun, turn: Turn) -> bool:
    """Whether the agent is the first to reply to the user, or the one whom they addressed."""
    return turn.picked_by == "user" or not run.turns


def _ask(run: CodingRun, turn: Turn) -> Ask:
    agent, found = run.team.agent(turn.agent), run.tools.done.get(LOOKUP)
    colleagues = ", ".join(name for name in run.team.names if name != agent.name)
    is_discussion = colleagues and not (run.task.to or run.state.is_greeting or run.small_model)
    part = _part(run, turn)
    brief = paragraphs(
        as_data(run.prompt, found.output.text[:FOUND]) if found else "",
        run.prompt("talk.look_up") if run.state.has_hands else "",
        last_message(run) if part in ("answer", "reply", "challenge") else "",
        run.prompt("talk.speaker", name=agent.name, request=_request(run, turn, part)),
        run.prompt("talk.colleagues", names=colleagues) if is_discussion else "",
    )
    ask = turn.ask("talk", brief=brief, sees="chat", detail=Subject(with_tools=True))
    if not run.small_model:
        return ask
    longest = min(SMALL_REPLY, agent.sampling.max_tokens)
    ask = replace(ask, sampling=replace(agent.sampling, max_tokens=longest))
    # After a colleague, it may go on in their name unless its own comes first. Its point is one paragraph.
    return ask if _must_answer(run, turn) else replace(ask, opening=f"{agent.name}:", stop=("\n\n",))


def _part(run: CodingRun, turn: Turn) -> str:
    """Return the name of the prompt that says what the agent is to add."""
    if run.state.is_greeting:
        return "greet"
    if _must_answer(run, turn):
        return "reply" if turn.picked_by == "user" else "answer"
    traits = run.traits(turn.agent)
    return "judge" if traits.judges else "challenge" if traits.comments else "respond"


def _request(run: CodingRun, turn: Turn, part: str) -> str:
    if part in ("greet", "answer", "reply"):
        return run.prompt(f"talk.{part}")
    last = next(said for said in reversed(run.messages) if said.source != turn.agent and not said.passed)
    request = run.prompt("talk.join", part=run.prompt(f"talk.{part}", name=last.source))
    return paragraphs(request, "" if run.small_model else run.prompt("talk.or_pass"))


def _new(sentences: list[str], messages: list[Said]) -> list[str]:
    """Return the sentences that are in none of the messages, and that do not stand for a pass."""
    heard = {"", "pass", *(bare_words(each) for said in messages for each in sentences_in(said.text))}
    return [each for each in sentences if bare_words(each) not in heard]
