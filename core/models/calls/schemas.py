"""A tool's JSON Schema, made plain enough to show to a model and to hold it to."""

from collections.abc import Callable
from typing import Any

from ..base import Schema

_MAX_NESTED_REFERENCES = 3
_CHILD = ("items", "additionalProperties")
_CHILD_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_CHILD_MAPS = ("properties", "patternProperties")
_NOTES = ("description", "title", "default", "examples", "$schema", "$id")
_COMBINED = ("anyOf", "oneOf", "allOf")
_TYPE_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def inlined(root: Schema) -> Schema:
    """Replace references by their targets. A recursive one is followed a few levels deep."""

    def expand(shape: Any, trail: tuple[str, ...]) -> Any:
        if not isinstance(shape, dict):
            return shape
        own = {key: value for key, value in shape.items() if key not in ("$ref", "$defs", "definitions")}
        own = _with_children(own, lambda child: expand(child, trail))
        if not isinstance(reference := shape.get("$ref"), str):
            return own
        if reference in trail and len(trail) >= _MAX_NESTED_REFERENCES:
            return False
        target = expand(_look_up(reference, root), (*trail, reference))
        return target | own if isinstance(target, dict) else target

    return expand(root, ()) or {}


def enforceable(shape: Any) -> Any:
    """Drop from an inlined schema the keywords that llguidance cannot enforce."""
    if not isinstance(shape, dict):
        return shape
    shape = _with_children({key: value for key, value in shape.items() if key not in _NOTES}, enforceable)
    if "oneOf" in shape and "anyOf" not in shape and not _compiles(shape):
        shape["anyOf"] = shape.pop("oneOf")
    if isinstance(shape.get("properties"), dict) and not any(key in shape for key in _COMBINED):
        shape.setdefault("additionalProperties", False)  # or a small model invents arguments without end
    if _compiles(shape):
        return shape
    kept: Schema = {}
    for key in sorted(shape, key=lambda key: (key != "type", key == "additionalProperties")):
        if _compiles(kept | {key: shape[key]}):
            kept[key] = shape[key]
    return kept


def properties(shape: Schema) -> dict[str, Schema]:
    members = shape.get("properties", {}).items()
    return {name: member if isinstance(member, dict) else {} for name, member in members}


def alternatives(shape: Schema) -> list[Schema]:
    return [option for key in _COMBINED for option in shape.get(key, ()) if isinstance(option, dict)]


def type_names(shape: Schema) -> list[str]:
    """Return the JSON types that the schema allows, or none if it allows all."""
    if declared := shape.get("type"):
        return [declared] if isinstance(declared, str) else list(declared)
    values = [shape["const"]] if "const" in shape else shape.get("enum", ())
    return [
        *(_TYPE_NAMES[type(value)] for value in values if type(value) in _TYPE_NAMES),
        *(name for option in alternatives(shape) for name in type_names(option)),
    ]


def _with_children(shape: Schema, change: Callable[[Any], Any]) -> Schema:
    changed = dict(shape)
    for key, value in shape.items():
        if key in _CHILD:
            changed[key] = change(value)
        elif key in _CHILD_LISTS and isinstance(value, list):
            changed[key] = [change(child) for child in value]
        elif key in _CHILD_MAPS and isinstance(value, dict):
            changed[key] = {name: change(child) for name, child in value.items()}
    return changed


def _look_up(reference: str, root: Schema) -> Any:
    """Return a reference's target, or an empty schema if it is not in this document."""
    document, *steps = reference.split("/")
    found: Any = root if document == "#" else {}
    for step in steps:
        found = found.get(step.replace("~1", "/").replace("~0", "~"), {}) if isinstance(found, dict) else {}
    return found


def _compiles(shape: Schema) -> bool:
    from llguidance import LLMatcher  # slow to import, and a server with tools of its own never needs it

    try:
        return not LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(shape))
    except ValueError:  # a value that JSON cannot hold
        return False
