"""Inputs like the user's own examples, and boundary values."""

import ast
import random
import string
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from ...workspace.python.syntax import is_literal, parse, walk

EXAMPLES = 3
ORDINARY, BOUNDARY = 20, 8
LONGEST = 300  # characters of an example
_WRAPPERS = {"list", "set", "sorted", "tuple"}  # they say what the user does not care about
_FOLLOWED = set(string.ascii_letters + string.digits) - set("zZ9")  # by another of their kind


class Example(NamedTuple):
    name: str
    arguments: tuple[Any, ...]
    keywords: tuple[str, ...] = ()  # the names of the last arguments
    wrapper: str = ""

    def __str__(self) -> str:
        names = [""] * (len(self.arguments) - len(self.keywords)) + [f"{name}=" for name in self.keywords]
        call = f"{self.name}({', '.join(map(str.__add__, names, map(spelled, self.arguments)))})"
        return f"{self.wrapper}({call})" if self.wrapper else call


def spelled(value: object) -> str:
    """Return the `repr` with sets in order, so that it is the same in every process."""
    match value:
        case set() if value:
            return f"{{{', '.join(sorted(map(repr, value)))}}}"
        case list():
            return f"[{', '.join(map(spelled, value))}]"
    return repr(value)


def examples_in(sources: Iterable[str], names: Sequence[str]) -> list[Example]:
    """Return the calls of these functions whose arguments are all literals."""
    found = []
    for tree in filter(None, map(parse, sources)):
        calls = [n for n in walk(tree) if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)]
        outer = {call.args[0]: ast.unparse(call.func) for call in calls if len(call.args) == 1}
        for call in calls:
            values = [ast.unparse(each) for each in (*call.args, *(word.value for word in call.keywords))]
            keywords = tuple(word.arg or "" for word in call.keywords)
            if ast.unparse(call.func) in names and all(keywords) and all(map(is_literal, values)):
                wrapper = outer[call] if outer.get(call) in _WRAPPERS else ""
                arguments = tuple(map(ast.literal_eval, values))
                found.append(Example(ast.unparse(call.func), arguments, keywords, wrapper))
    return found


def variations(examples: Sequence[Example]) -> dict[str, bool]:
    """Return each new call, and whether it is at a boundary, where the code may rightly be undefined."""
    known = set(map(str, examples))
    seeds = [example for example in examples if example.arguments and len(str(example)) <= LONGEST][:EXAMPLES]

    def fresh(streams: Iterable[Iterable[Example]], count: int) -> list[str]:
        calls = dict.fromkeys(map(str, _in_turns(streams)))
        return list(islice((call for call in calls if call not in known), count))

    edges = fresh(map(_boundaries, seeds), BOUNDARY)
    known |= set(edges)
    return dict.fromkeys(fresh(map(_ordinary, seeds), ORDINARY), False) | dict.fromkeys(edges, True)


def _ordinary(example: Example) -> Iterator[Example]:
    """Yield the example with one argument varied at first, and then with more."""
    for number in range(3 * ORDINARY):
        chance, other = random.Random(number), example
        for step in range(1 + number // 5 % 3):
            at = (number + step) % len(example.arguments)
            other = _with(other, at, _near(other.arguments[at], chance))
        yield other


def _boundaries(example: Example) -> Iterator[Example]:
    edges = enumerate(map(_edges, example.arguments))
    return _in_turns([_with(example, at, edge) for edge in each] for at, each in edges)


def _in_turns(streams: Iterable[Iterable[Example]]) -> Iterator[Example]:
    return (each for turn in zip_longest(*streams) for each in turn if each)


def _with(example: Example, at: int, new: Any) -> Example:
    """Replace one argument. Any that was its length, or was as long as it, follows its new length."""
    old, arguments = example.arguments[at], list(example.arguments)
    sizes = [len(each) for each in arguments if isinstance(each, str | list | tuple)]
    if type(old) is int and old in sizes:
        return example
    if isinstance(old, str | list | tuple) and old:
        for index, each in enumerate(arguments):
            if type(each) is int and each == len(old):
                arguments[index] = len(new)
            elif type(each) is type(old) and len(each) == len(old):
                arguments[index] = (each * len(new))[: len(new)]
    arguments[at] = new
    return example._replace(arguments=tuple(arguments))


def _near(value: Any, chance: random.Random) -> Any:
    match value:
        case bool():
            return not value
        case int() if value < 0:
            return -_near(-value, chance)
        case int():
            steps = value + 1, value - 1, value + 2, value // 2, value + chance.randint(3, 9)
            return max(chance.choice((*steps, chance.randint(2, 12), chance.randint(13, 24))), min(value, 1))
        case float():
            return round(value * chance.choice((0.5, 1.5, 2, 3)) or 0.5, 4)
        case str() if " " in value.strip() and chance.random() < 0.5:
            return " ".join(_reordered(value.split(" "), chance))
        case str() if value:
            letters = _reordered(list(value), chance)
            at = chance.randrange(len(value))
            following = chr(ord(value[at]) + 1) if value[at] in _FOLLOWED else value[at]
            changed = value[:at] + following + value[at + 1 :]
            return chance.choice([value.swapcase(), changed, *["".join(letters)] * 4])
        case list() | tuple() | set() if value:
            items = sorted(value, key=repr) if isinstance(value, set) else list(value)
            is_record = isinstance(value, tuple) and (len(items) < 3 or len(set(map(type, items))) > 1)
            if is_record or len(items) == 1 or chance.random() < 0.3:
                at = chance.randrange(len(items))
                return type(value)([*items[:at], _near(items[at], chance), *items[at + 1 :]])
            return type(value)(_reordered(items, chance))
        case dict() if value:
            key = chance.choice(list(value))
            return value | {key: _near(value[key], chance)}
    return value


def _reordered(items: list[Any], chance: random.Random) -> list[Any]:
    """Return the items in another order, or with some dropped or repeated, but never none of them."""
    at, shuffled = chance.randrange(len(items)), chance.sample(items, len(items))
    half = shuffled[: max(2, len(items) // 2)]
    shorter = [*items[:at], *items[at + 1 :]] or items
    longer = [*items[:at], chance.choice(items), *items[at:]]
    return chance.choice([items[::-1], shuffled, half, shorter, longer, half * 2, sorted(items, key=repr)])


def _edges(value: Any) -> list[Any]:
    match value:
        case bool():
            return []
        case int() | float():
            return [type(value)(0), type(value)(1), -value or -1]
        case str() | bytes() | list() | tuple():
            return [value[:0], value[:1]]
        case dict() | set():
            return [type(value)()]
    return []
