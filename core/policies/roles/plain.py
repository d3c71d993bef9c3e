"""The simplest turn: read the chat, and say something."""

from ...log.events import Answered, Ask, Step, Turn
from ...log.run import Run
from ...models.calls import read_reply
from ...phrases import phrase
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
    return turn.ask(
        "reply", brief=run.state.evidence(), sees="chat", detail=standing.subject, produces=produces
    )


def plain_turn(run: Run, turn: Turn) -> Step:
    answer = act(run, turn, reply_ask(run, turn))
    if not isinstance(answer, Answered):
        return answer
    if not any(agent.tools for agent in run.team.agents):  # nobody could have looked a figure up
        return say(run, turn, answer)
    if run.team.agent(turn.agent).tools and read_reply(answer.text, ()).tool:
        return give_up(turn, phrase("turn.called_tool_instead", agent=turn.agent))
    return say(run, turn, answer, notes=doubts(run, answer.text))
