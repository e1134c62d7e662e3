"""Reading what format 1 stored of a task: its inputs only within its prompt, and its question or database in its id.

The files stay as they are, because a model's training key and the index of its predictions hold their fingerprints.
Other builders' rows are the same in both formats.
"""

import functools
import re
from collections.abc import Mapping
from typing import Any

from srllm.core.errors import InputError
from srllm.data.rows import QUESTION_KEY, DatasetRow, Prediction, Task

#: A field of a user message in the manifest: ``Heading: {column}``, on a line of its own.
_FIELD = re.compile(r"^.*?:\s\{(.*)\}$", re.MULTILINE)
_AFTER_THE_COLON = {"multirc": QUESTION_KEY, "sql_match": "db_id"}


def upgraded_row(stored: Mapping[str, Any], task: Task) -> DatasetRow:
    row: Any = dict(stored)
    if "prompts" not in task:
        return row
    match = _pattern(task["prompts"][row["structure"]]["user"]).fullmatch(row["prompt"][-1]["content"])
    if match is None:
        raise InputError(f"row {row['id']} of {row['task']} does not fit its task's prompt. Build the dataset again.")
    origin, columns = _parts_of_id(row["id"], task)
    inputs = dict(zip(input_names(task), match.groups(), strict=False))
    return row | {"origin": origin, "references": None, "inputs": inputs, "columns": columns}


def upgraded_prediction(line: Prediction, task: Task) -> Prediction:
    """A line of any format, with what scoring and comparing read in it."""
    if "prompts" not in task or "origin" in line:
        return line
    origin, columns = _parts_of_id(line["id"], task)
    return line | {"origin": origin} | columns


def input_names(task: Task) -> list[str]:
    """The inputs of a task, from its description in a dataset or a model of any format."""
    return task.get("inputs") or _FIELD.findall(task["prompts"]["none"]["user"])


def _parts_of_id(name: str, task: Task) -> tuple[str, dict[str, str]]:
    origin, _, rest = str(name).partition(":")
    return origin, {_AFTER_THE_COLON[task["metric"]]: rest} if task["metric"] in _AFTER_THE_COLON else {}


@functools.cache
def _pattern(template: str) -> re.Pattern[str]:
    pattern, start = "", 0
    for field in _FIELD.finditer(template):
        pattern += re.escape(template[start : field.start(1) - 1]) + "(.*?)"
        start = field.end()
    return re.compile(pattern + re.escape(template[start:]), re.DOTALL)
