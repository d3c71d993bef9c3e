"""Where in a team's document a fault lies, so that a form can point at it."""

from collections.abc import Iterator

from ..errors import InputError
from .terminations import AnyTermination, Combination


class FieldError(InputError):
    """`field` is a path such as `agents[0].name`. `problem` is the message without its context."""

    def __init__(self, field: str, problem: str, message: str = "") -> None:
        super().__init__(message or problem)
        self.field = field
        self.problem = problem


def placed(condition: AnyTermination, field: str = "termination") -> Iterator[tuple[str, AnyTermination]]:
    """Yield the path and the condition for each condition that combines no others."""
    if isinstance(condition, Combination):
        for index, part in enumerate(condition.of):
            yield from placed(part, f"{field}.of[{index}]")
    else:
        yield field, condition
