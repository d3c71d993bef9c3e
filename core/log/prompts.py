"""The words that Greenroom puts to a model: templates by name, which a team can override."""

from pathlib import Path
from string import Template

from ..errors import FieldError
from ..phrases import phrase
from ..text import gist, read_table

MAX_VALUES = 20  # in one template, since each may be a whole file


class Prompts(dict[str, str]):
    """`$name` stands for a value. A template can hold no code, as a stranger may write one."""

    def __call__(self, name: str, /, **values: object) -> str:
        return Template(self[name]).safe_substitute(values)

    def check_override(self, name: str, text: str) -> None:
        if name not in self:
            raise FieldError("prompts", phrase("team.no_such_prompt", name=gist(name, 60)))
        known = Template(self[name]).get_identifiers()
        if unknown := [value for value in Template(text).get_identifiers() if value not in known]:
            raise FieldError("prompts", phrase("team.no_such_value", name=name, value=unknown[0]))
        if text.count("$") > MAX_VALUES:
            raise FieldError("prompts", phrase("team.too_many_values", name=name, limit=MAX_VALUES))


def prompts_beside(module: str) -> dict[str, str]:
    return read_table(Path(module).with_name("prompts.toml"))
