"""A plain agent's turn, in which it may hand off by calling one of its transfers."""

from msgspec.structs import replace

from ...log.events import Step, Turn
from ...log.run import Run
from ...models.base import Signature
from ...models.calls.reading import read_reply
from ...phrases import phrase
from ...tools.base import tools_for
from .plain import plain_turn, reply_ask
from .public_message import say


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
        text = "\n\n".join(filter(None, (answer.text, transfer.message))) or transfer.announcement
    elif transfer := next((t for t in agent.transfers if t.announcement == answer.text), None):
        text = answer.text  # it copied its earlier handoff from the chat, where the call is not shown
    elif read_reply(answer.text, tools).answer:
        return say(run, turn, answer)
    else:
        return plain_turn(run, turn)
    notes = (phrase("handoff.hands_off", target=transfer.target),)
    return say(run, turn, replace(answer, text=text), to=transfer.target, notes=notes)
