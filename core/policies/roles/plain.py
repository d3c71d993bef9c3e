"""The simplest turn: read the chat, and say something or hand off."""

from msgspec.structs import replace

from ...log.events import Answered, Ask, Step, Turn
from ...log.run import Run
from ...models.base import Signature
from ...models.calls import read_reply
from ...phrases import phrase
from ...text import paragraphs
from ...tools.base import tools_for
from .public_message import give_up, say
from .tool_loop import act
from .unfounded_figures import doubts


def reply_ask(run: Run, turn: Turn) -> Ask:
    standing = run.state.standing
    if turn.agent in run.authors:
        produces = not turn.aside
    else:  # in a crew, a snippet in somebody's prose is no version of the work
        stands_in = not turn.subtask or bool(standing.checks and not run.authors)
        is_plain = run.team.agent(turn.agent).role == "plain"
        produces = is_plain and stands_in and not (turn.aside and run.crew.subtasks)
    brief = run.state.evidence()
    return turn.ask("reply", brief=brief, sees="chat", detail=standing.subject, produces=produces)


def plain_turn(run: Run, turn: Turn) -> Step:
    answer = act(run, turn, reply_ask(run, turn))
    if not isinstance(answer, Answered):
        return answer
    if not any(agent.tools for agent in run.team.agents):  # nobody could have looked a figure up
        return say(run, turn, answer)
    if run.team.agent(turn.agent).tools and read_reply(answer.text, ()).tool:
        return give_up(turn, phrase("turn.called_tool_instead", agent=turn.agent))
    return say(run, turn, answer, notes=doubts(run, answer.text))


def transfer_turn(run: Run, turn: Turn) -> Step:
    """Ask once for a handoff or an answer. If the reply is neither, take a plain turn."""
    agent, specs = run.team.agent(turn.agent), run.tools.specs
    if not agent.transfers or turn.aside:
        return plain_turn(run, turn)
    transfers = {transfer.tool: transfer for transfer in agent.transfers}
    tools = (
        *(Signature(tool, transfer.description, {}) for tool, transfer in transfers.items()),
        *(spec.signature for spec in tools_for(agent.tools, specs)),
    )
    answer = run.answers.get(key := f"{turn.key}/move")
    if answer is None:
        return [replace(reply_ask(run, turn), key=key, tools=tools, transfers=tuple(transfers))]
    if transfer := transfers.get(answer.transfer):
        text = paragraphs(answer.text, transfer.message) or transfer.announcement
    elif transfer := next((t for t in agent.transfers if t.announcement == answer.text), None):
        text = answer.text  # it copied its earlier handoff from the chat, where the call is not shown
    elif read_reply(answer.text, tools).answer:
        return say(run, turn, answer)
    else:
        return plain_turn(run, turn)
    notes = (phrase("handoff.hands_off", target=transfer.target),)
    return say(run, turn, replace(answer, text=text), to=transfer.target, notes=notes)
