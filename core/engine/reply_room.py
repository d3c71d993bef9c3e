"""How long a reply may be. An agent's limit is where it starts; a model that needs more gets more."""

from dataclasses import dataclass

from ..log.events import Answered, Ask

GROWTH = 16  # a limit costs nothing until it is reached, and each try that reaches it is lost


@dataclass(frozen=True)
class Room:
    small_model: bool
    longest_reply: int  # of the run so far
    most: int | None = None  # the operator's limit

    def first(self, ask: Ask, own: int) -> int:
        wanted = own if self.small_model else max(own, 2 * self.longest_reply)
        if self.most:
            return min(wanted, self.most) if self.small_model and ask.sampling else self.most
        return wanted

    def after_cut(self, ask: Ask, answered: Answered, had: int) -> int | None:
        """Return a higher limit for a reply that was cut off, or None if it is not worth a try."""
        if not self.small_model or not answered.text:
            return min(GROWTH * had, self.most or GROWTH * had)
        is_first_program = ask.produces and not ask.sampling and not self.most
        return 4 * had if is_first_program else None
