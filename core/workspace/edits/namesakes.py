"""Which definition of a file a definition of a block stands for."""

import re
from collections import defaultdict

from ...phrases import phrase
from ..definitions import Part, Source
from .outcome import EditError

_TELLING_DECORATOR = re.compile(r"(?<=\.)(setter|deleter|register)\b.*|\boverload$|\bcfg\(.*", re.DOTALL)


class Scope:
    """The statements of a file or a class, by name. A definition inside an `if` or a `try` counts too."""

    def __init__(self, source: Source, parts: list[Part], owner: Part | None = None) -> None:
        self.source, self.parts, self.owner = source, parts, owner
        self.named: defaultdict[str, list[Part]] = defaultdict(list)
        for part in parts:
            for each in [part, *(part.members if part.kind == "statement" else ())]:
                self.named[each.name or " ".join(source.words(each))].append(each)

    def counterpart(self, block: Source, new: Part) -> Part | None:
        """Return the part that `new` replaces or repeats. Raises EditError if there are several."""
        namesakes = self.named.get(new.name or " ".join(block.words(new)), [])
        if not new.name:
            return next(iter(namesakes), None)
        alike = [old for old in namesakes if _signature(self.source, old) == _signature(block, new)]
        same_header = [old for old in namesakes if header_words(self.source, old) == header_words(block, new)]
        if not new.decorators and len(same_header) == 1:
            return same_header[0]
        if len(alike) > 1:
            names = {member.name for member in new.members}
            by_members = [old for old in alike if names & {member.name for member in old.members}]
            repeated = [old for old in alike if self.source.words(old) == block.words(new)]
            alike = repeated[:1] or by_members or [old for old in alike if old in same_header] or alike
        if len(alike) > 1:
            path = self.source.path
            raise EditError(phrase("edit.several_definitions", name=new.name, count=len(alike), path=path))
        return next(iter(alike), None)


def class_for(file: Source, block: Source, part: Part, about: str) -> Part | None:
    """Return the class of a member that came without its class line, or None for a top-level part."""
    is_member = is_method(block, part)
    if not part.name or (part.name in file.named and not is_member):
        return None
    holders = [each for each in file.classes if part.name in {member.name for member in each[1].members}]
    is_asked_for = any(f"{name}.{part.name}" in about for name, _ in holders)
    if not (is_member or is_asked_for or block.margin(part)) or (part.name in file.named and not holders):
        return None
    candidates, words = holders or file.classes, set(re.findall(r"\w+", about))
    candidates = [each for each in candidates if each[1].name in words] or candidates
    if len(candidates) != 1:
        raise EditError(phrase("edit.class_unclear", name=part.name, path=file.path))
    return candidates[0][1]


def header_words(source: Source, part: Part) -> list[str]:
    """Return the tokens between a definition's decorators and its body."""
    body = part.node.child_by_field_name("body")
    start = part.decorators[-1].end_byte if part.decorators else part.outer.start_byte
    text = source.data[start : body.start_byte if body else part.outer.end_byte].decode(errors="replace")
    return re.findall(r"\w+|\S", re.sub(r"(?m)(#|//) .*", "", text))


def is_method(source: Source, part: Part) -> bool:
    if part.node.type == "method_declaration":  # Go's stand at the top level
        return not part.node.child_by_field_name("receiver")
    parameters = source.text_of(part.node.child_by_field_name("parameters"))
    takes_self = re.match(r"\(\s*(&('\w+ )?)?(mut )?(self|cls)\b", parameters)
    return bool(takes_self) or part.node.type in ("method_definition", "constructor_declaration")


def variant(source: Source, part: Part) -> str:
    """Return what tells a definition from others of its name, such as `setter` or `impl Display for`."""
    field = part.node.child_by_field_name
    decorators = map(source.text_of, part.decorators)
    marks = [found[0] for found in map(_TELLING_DECORATOR.search, decorators) if found]
    marks += [child.type for child in part.node.children if child.type in ("get", "set", "impl", "interface")]
    if trait := re.sub(r"'\w+|\s", "", source.text_of(field("trait"))):
        marks += [trait, "for"]
    return " ".join([*marks, source.text_of(field("function"))]).strip()


def _signature(source: Source, part: Part) -> list[str]:
    """Return the variant, and the types of the parameters where those choose among overloads."""
    kind, parameters = variant(source, part), part.node.child_by_field_name("parameters")
    is_overload = kind.startswith(("register", "overload")) or part.node.type == "function_signature"
    if parameters and (is_overload or source.path.endswith(".java")):
        types = (each.child_by_field_name("type") for each in parameters.named_children)
        return [kind, *map(source.text_of, types)]
    return [kind]
