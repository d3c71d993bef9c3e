"""A run's questions to models, and how far each has come."""

from collections import defaultdict

from ..models.base import Message
from .events import Answered, Ask, Asked, Called, Event, Failed


class Asks(dict[str, Ask]):
    """Every ask by its key, in the order asked."""

    def __init__(self) -> None:
        self.open: dict[str, Ask] = {}
        self.interrupted: dict[str, Ask] = {}
        self.answers: dict[str, Answered] = {}
        self.in_turn: dict[str, list[str]] = defaultdict(list)  # the keys of each turn's asks
        self.made_after: dict[str, int] = {}  # how many messages the run had when each was first made
        self.sent: dict[str, tuple[Message, ...]] = {}  # the prompts that a later step may extend
        self.last_model: dict[str, str] = {}  # of each turn

    def apply(self, event: Event, messages: int) -> None:
        match event:
            case Asked():
                for ask in event.asks:
                    if ask.key not in self:
                        self.in_turn[ask.turn].append(ask.key)
                        self.made_after[ask.key] = messages
                    self[ask.key] = self.open[ask.key] = ask
                    self.interrupted.pop(ask.key, None)
            case Called() if event.key in self:
                ask = self[event.key]
                self.last_model[ask.turn] = event.model
                if ask.tools:
                    repeated = self.sent.get(ask.follows, ())[: event.repeats]
                    self.sent[ask.key] = repeated + event.request.messages
            case Answered():
                del self.open[event.key]
                self.answers[event.key] = event
            case Failed():
                self.interrupted[event.key] = self.open.pop(event.key)
