"""A row's label as the answer that a model should give. What a label is depends on the task's metric."""

from collections.abc import Sequence
from typing import Any

from srllm.core.errors import InputError
from srllm.tasks.config import CHOOSING, Metric
from srllm.tasks.entities import Entity, tagged_entities, write_entities
from srllm.tasks.labels import Labels, label_key

#: Under these a row may accept several answers, which stand one a line.
SEVERAL_ANSWERS: tuple[Metric, ...] = ("record", "exact_match")
_HIDDEN_TAGS = {"", "-1", "none", "_", "?"}


def gold_answer(metric: Metric, label: Any, first_input: Any, labels: Labels, source: str, line: int) -> str | None:
    """``None`` if the label is missing or hidden."""
    if metric in CHOOSING:
        return labels.answer(label, source, line)
    if metric == "entity_f1":
        return _entities(as_tokens(first_input), as_tokens(label), labels, source, line)
    given = label if isinstance(label, list) else [label]
    if any(isinstance(item, dict | list) for item in given):
        raise InputError("has a label with fields of its own. Put the answer's text in a column.", source, line)
    answers = [text for item in given if (text := cell_text(item, source, line)) and text not in labels]
    if metric in SEVERAL_ANSWERS:
        return "\n".join(" ".join(answer.split()) for answer in answers) or None
    if len(answers) > 1:
        raise InputError(f"has {len(answers)} answers, but {metric} takes one. Keep one.", source, line)
    return answers[0] if answers else None


def as_tokens(value: Any) -> list[str]:
    """A list's items, or a text's words."""
    if isinstance(value, list):
        return [" ".join(str(item).split()) for item in value]
    return [] if value is None or value != value else str(value).split()


def cell_text(value: Any, source: str, line: int) -> str:
    """A cell as text. A list, such as a row's premises, has one item a line."""
    if isinstance(value, list):
        return "\n".join(cell_text(item, source, line) for item in value).strip()
    text = "" if value is None or value != value else str(value).strip()
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(
                "has half of a Unicode surrogate pair, which is not text. Remove it.", source, line
            ) from None
    return text


def _entities(tokens: list[str], tags: Sequence[str], labels: Labels, source: str, line: int) -> str | None:
    if not tags or any(label_key(tag) in _HIDDEN_TAGS for tag in tags):
        return None
    try:
        found = tagged_entities(tokens, [_numbered_tag(tag, labels) if tag.isdecimal() else tag for tag in tags])
    except InputError as error:
        raise InputError(error.problem, source, line) from None
    typed = ((labels.answer(kind, source, line), name) for kind, name in found)
    return write_entities([Entity(kind, name) for kind, name in typed if kind])


def _numbered_tag(number: str, labels: Labels) -> str:
    tags = ["O", *(f"{prefix}-{kind}" for kind in labels.given for prefix in "BI")]
    if int(number) >= len(tags):
        order = "0 is O, and then each type has its B- and its I- tag"
        raise InputError(f"the tag {number} has no name. List the types under the task's `labels`: {order}.")
    return tags[int(number)]
