"""What comes of a reply: a version, or the reason why there is none."""

from typing import NamedTuple

from ...errors import GreenroomError
from ...phrases import phrase
from ..workspace import Version


class EditError(GreenroomError):
    """No edit of the reply was applied. The message tells Coder why, and what to send instead."""


class Edited(NamedTuple):
    files: Version  # only the paths that changed
    imports: tuple[str, ...] = ()  # the standard imports that the model forgot
    notes: tuple[str, ...] = ()  # on what the user might not expect, such as an example that was left out
    renames: tuple[tuple[str, str], ...] = ()  # each new path, with the old one


def cut_off_error() -> EditError:
    return EditError(phrase("edit.cut_off"))
