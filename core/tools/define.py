"""The decorator that turns a typed function into a tool."""

import inspect
import json
import re
from collections.abc import Callable
from typing import Any, TypedDict, get_type_hints, overload

import msgspec
from typing_extensions import Unpack

from ..errors import InputError
from ..models.base import Schema, Signature
from .base import Context, Output, Tool, ToolSpec

Function = Callable[..., object]


class Options(TypedDict, total=False):
    """A `Tool`'s timeout in seconds, and the fields of its `ToolSpec`."""

    timeout: float
    approval: bool
    repeatable: bool
    alternative: str | None
    sends_to: str


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Function], Tool]: ...
def tool(function: Function | None = None, /, **options: Any) -> Tool | Callable[[Function], Tool]:
    """Make a tool of a function. The model is told its name, its docstring and its parameters' types.

    A parameter annotated `Context` is filled in instead. The function may return text, an `Output`,
    or anything that can be written as JSON.
    """
    if not (timeout := options.pop("timeout", 30)) > 0:
        raise InputError(f"A tool's timeout is a number of seconds above 0, not {timeout}.")

    def define(function: Function) -> Tool:
        name, types = _name(function), _types(function)
        injected = [parameter for parameter, kind in types.items() if kind is Context]

        def run(arguments: dict[str, Any], context: Context) -> Output:
            # The schema has passed them. Being lax only turns 2.0 into the integer that JSON says it is.
            typed = {key: msgspec.convert(arguments[key], types[key], strict=False) for key in arguments}
            return _output(function(**typed, **dict.fromkeys(injected, context)))

        signature = Signature(name, inspect.getdoc(function) or "", _schema(function, types))
        return Tool(ToolSpec(signature, **options), run, timeout)

    return define if function is None else define(function)


def _name(function: Function) -> str:
    name = getattr(function, "__name__", repr(function))
    if not re.fullmatch(r"\w{1,64}", name, re.ASCII):  # what chat servers accept
        raise InputError(f"A tool is a function named with up to 64 ASCII letters, digits and _, not {name}.")
    if inspect.iscoroutinefunction(function):
        raise InputError(f"The tool {name} must be a plain function, not an async one.")
    return name


def _types(function: Function) -> dict[str, Any]:
    try:
        return get_type_hints(function, include_extras=True)
    except NameError as error:
        raise InputError(f"An annotation of the tool {function.__name__} cannot be read: {error}.") from error


def _schema(function: Function, types: dict[str, Any]) -> Schema:
    """Describe the parameters that the model gives, or raise InputError for one that it could not."""
    properties, required, definitions = {}, [], {}
    for name, parameter in inspect.signature(function).parameters.items():
        subject = f"The parameter {name} of the tool {function.__name__}"
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise InputError(f"{subject} must take one named value.")
        if name not in types:
            raise InputError(f"{subject} needs a type annotation.")
        if types[name] is Context:
            continue
        try:
            properties[name] = msgspec.json.schema(types[name])
            if parameter.default is parameter.empty:
                required.append(name)
            else:
                properties[name]["default"] = json.loads(msgspec.json.encode(parameter.default))
        except TypeError as error:
            raise InputError(f"{subject} cannot be given as JSON: {error}") from error
        definitions.update(properties[name].pop("$defs", {}))
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return schema | ({"$defs": definitions} if definitions else {})


def _output(value: object) -> Output:
    match value:
        case Output():
            return value
        case str():
            return Output(value)
    return Output(json.dumps(msgspec.to_builtins(value, enc_hook=str), ensure_ascii=False))
