"""Taking a run again in another mode, after a wrong guess."""

from ..engine import forks
from ..engine.chat import Chat
from ..engine.service import Service
from ..errors import InputError
from ..log.events import Said
from ..log.log import positions_by_run
from ..log.team import USER
from ..phrases import phrase
from ..text import paragraphs
from .events import ModeName


def run_again(service: Service, chat: Chat, at: int, mode: ModeName, owner: str, model: str | None) -> Chat:
    """Return a fork whose task holds all that the user said and checked in the run with this event."""
    events, run = chat.log.events, chat.log.run
    positions = next((each for each in positions_by_run(events) if at in each), None)
    if not positions:
        raise InputError(phrase("chat.no_such_message"))
    messages = (event for position in positions if isinstance(event := events[position], Said))
    users = [said for said in messages if said.source == USER and not said.stop]
    text = paragraphs(*(said.text for said in users))
    checks = paragraphs(*(run.registry.domain.given(said, None, run)["checks"] for said in users))
    return forks.edit(service, chat, positions[0] + 1, text, owner, model, mode=mode, checks=checks)
