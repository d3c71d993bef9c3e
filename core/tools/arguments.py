"""Whether a call fits a tool, in words that a small model can act on."""

from jsonschema import Draft202012Validator
from jsonschema.exceptions import ValidationError, best_match

from ..models.base import Signature


def argument_fault(signature: Signature, arguments: object) -> str:
    """Say what is wrong with the arguments, or return "" if they are valid."""
    error = best_match(Draft202012Validator(signature.parameters).iter_errors(arguments))
    return f"{_fault(error)}. {_usage(signature)}" if error else ""


def _fault(error: ValidationError) -> str:
    if not isinstance(error.instance, dict) and not error.absolute_path:
        return "The arguments must be a JSON object"
    # jsonschema quotes the value, which may be a whole program. The rule that it broke comes last.
    message = error.message if len(error.message) <= 200 else f"{error.message[:60]} … {error.message[-130:]}"
    place = ".".join(map(str, error.absolute_path))[:60]
    return f"Wrong value for {place}: {message}" if place else message


def _usage(signature: Signature) -> str:
    required = signature.parameters.get("required", ())
    parameters = signature.parameters.get("properties", ())
    names = [name if name in required else f"{name} (optional)" for name in parameters]
    return f"{signature.name} takes {', '.join(names) or 'no arguments'}."
