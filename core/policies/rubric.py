"""A model's scores for an answer that no check can judge."""

from ..engine.events import Rubric
from ..engine.wording import as_data, object_schema, parse_answer

CRITERIA = "correctness", "completeness", "efficiency"
SCORE = {"type": "integer", "minimum": 1, "maximum": 5}
SCHEMA = object_schema(comment={"type": "string", "maxLength": 300}, **dict.fromkeys(CRITERIA, SCORE))


def rubric_brief(answer: str) -> str:
    return (
        f'Rate this answer to the task.\n{as_data(answer)}\n\nAnswer in JSON. "comment": one sentence on its '
        'worst fault. Then from 1 (poor) to 5 (excellent): "correctness", "completeness", and "efficiency", '
        "which means that it wastes no words or work."
    )


def read_rubric(reply: str) -> Rubric | None:
    found = parse_answer(reply, SCHEMA | {"required": list(CRITERIA)})
    if found is None:
        return None
    return Rubric(**{name: int(found[name]) for name in CRITERIA}, comment=found.get("comment", ""))
