"""Errors whose message is written for the user and names the cause."""


class GreenroomError(Exception):
    """Something failed; the command exits with status 1."""


class InputError(GreenroomError, ValueError):
    """The input was refused and nothing was changed; the command exits with status 2."""


class FieldError(InputError):
    """A fault in one field of a team, so that a form can point at it.

    `field` is a path such as `agents[0].name`. `problem` is the message without its context.
    """

    def __init__(self, field: str, problem: str, message: str = "") -> None:
        super().__init__(message or problem)
        self.field = field
        self.problem = problem


class ModelError(GreenroomError):
    """The model could not be loaded or reached, or gave no whole reply."""


class ContextOverflowError(ModelError):
    """The prompt did not fit. The model has corrected its `window` or `count`, so fitting again helps."""


class TooLongError(InputError):
    """What a prompt cannot do without is larger than the model's window."""


class StorageError(GreenroomError):
    """The database could not be read or written."""


def cause_of(error: BaseException) -> str:
    """Return the first line of a library's error, to quote in one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
