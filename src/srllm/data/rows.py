"""A dataset's row, and how it is laid out as the columns of a Parquet file or of a predictions file."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypeAlias, TypedDict

from srllm.models.base import Message

Task: TypeAlias = Mapping[str, Any]
#: One row's line in a predictions file.
Prediction: TypeAlias = dict[str, Any]
#: Under ``multirc``, the column that is the same for all the candidate answers to one question.
QUESTION_KEY = "question_key"
#: An optional column that says who or what gave a row its label. A model stands as ``model:NAME``.
LABELLED_BY = "labelled_by"
#: Under a metric of the user's, the key of a prediction that holds its scores.
OWN_SCORES = "own_scores"
_OF_A_ROW = ("id", "task", "structure", "condition", "prompt", "completion", "origin", "references")
_OF_A_PREDICTION = (
    *("input", "reference", "prediction", "output", "finish", "fault", "faults", "error", "problems", "likelihoods"),
    *("prompting", "prompt_tokens", "completion_tokens", "steps", "conversation"),
    *("match", "matched", "predicted", "gold", OWN_SCORES),
)
#: TRL's trainers tell what kind of dataset they have by these.
_OF_TRL = (
    *("messages", "conversations", "chosen", "rejected", "tools", "chat_template_kwargs", "image", "images"),
    *("input_ids", "attention_mask", "labels", "completion_mask", "assistant_masks", "seq_lengths"),
)
_TAKEN = {*_OF_A_ROW, *_OF_A_PREDICTION, *_OF_TRL}


class DatasetRow(TypedDict):
    #: The source's own id, if it has one. It is the same for one example under every condition.
    id: str
    task: str
    #: What the prompt carries beside the text.
    structure: str
    #: What it was meant to carry. It differs from ``structure`` where a row fell back to plain text.
    condition: str
    prompt: list[Message]
    completion: list[Message]
    #: For a task's row, its source's split and its place there, as ``test-3``. Unlike an id, it is always unique.
    origin: NotRequired[str]
    #: Every reference of a text that has several.
    references: NotRequired[list[str] | None]
    #: The text of each of the task's inputs, in their order.
    inputs: NotRequired[dict[str, str]]
    #: The source's other columns, by :func:`stored_name`.
    columns: NotRequired[dict[str, str]]


def stored_name(column: str) -> str:
    """A source's column keeps its name, unless that means something else in a row, a prediction or TRL."""
    return f"source_{column}" if column.rpartition("source_")[2] in _TAKEN else column


def origin_of(row: Mapping[str, Any]) -> str:
    """What tells a row, or its prediction, from the others of its task and condition."""
    return row.get("origin") or row["id"]


def source_columns(row: DatasetRow) -> dict[str, str]:
    """The inputs and the other columns that the row has from its source, as they are stored."""
    return {stored_name(name): text for name, text in row.get("inputs", {}).items()} | row.get("columns", {})


def published(row: DatasetRow) -> DatasetRow:
    """A task's row without what its recipe does not use, which may be private: its source's id and other columns."""
    columns = row.get("columns", {})
    used = [QUESTION_KEY]
    if "schema" in row.get("inputs", {}):
        used.append("db_id")
    if columns.get(LABELLED_BY, "").startswith("model:"):  # any other names a person
        used.append(LABELLED_BY)
    return row | {"id": origin_of(row), "columns": {name: columns[name] for name in used if name in columns}}


def from_stored(stored: Mapping[str, Any], task: Task) -> DatasetRow:
    """A row from its columns. Those of other tasks, which are null, are left out."""
    row: Any = {name: value for name, value in stored.items() if name in _OF_A_ROW}
    if "origin" in row:
        columns = {name: text for name, text in stored.items() if name not in row and text is not None}
        row["inputs"] = {name: columns.pop(stored_name(name)) for name in task["inputs"]}
        row["columns"] = columns
    return row
