"""The four edits that a reply or a tool call can ask for."""

from msgspec import Struct


class Replace(Struct, frozen=True):
    """Put `new` in the one place where `old` stands."""

    path: str
    old: str
    new: str
    whole_lines: bool = False  # `old` may not match a part of a line
    line: int = 0  # where a diff says that `old` starts, which chooses among several places


class WriteFile(Struct, frozen=True):
    """Make a file this text, whatever it held."""

    path: str
    text: str
    moved_from: str = ""  # the file whose encoding and line endings it takes


class PutDefinition(Struct, frozen=True):
    """Put each definition of `code` in place of the file's own of that name, or add it."""

    path: str
    code: str
    about: str = ""  # words that may name the class of a method that comes without its class line


class Delete(Struct, frozen=True):
    """Delete a definition such as `Cart.total`, or the file if no name is given."""

    path: str
    name: str = ""


Edit = Replace | WriteFile | PutDefinition | Delete
