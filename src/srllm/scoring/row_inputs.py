"""Reading a Gen-SR row's inputs back from its user message, by the task's ``prompts`` in the manifest."""

import functools
import re

from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.core.errors import InputError
from srllm.scoring.base import Task

#: A field of a user message in the manifest: ``Heading: {column}``, on a line of its own.
_FIELD = re.compile(r"^(.*?):\s\{(.*)\}$", re.MULTILINE)


def inputs_of(task: Task, row: DatasetRow) -> dict[str, str]:
    """Each input's text, by its column."""
    return dict(zip(_headings(task), _match(task, row).groups(), strict=False))


def texts_of(task: Task, row: DatasetRow) -> dict[str, str]:
    """The inputs that a structure would be made for, by their headings. A database's schema is not one."""
    inputs = inputs_of(task, row)
    return {_headings(task)[column]: inputs[column] for column in task.get("structured_inputs") or inputs}


def plain_message(task: Task, row: DatasetRow) -> str:
    """The row's user message without its structures, which follow the inputs."""
    match = _match(task, row)
    return match.string[: match.end(len(_headings(task)))]


def _headings(task: Task) -> dict[str, str]:
    return {column: heading for heading, column in _FIELD.findall(task["prompts"][PLAIN]["user"])}


def _match(task: Task, row: DatasetRow) -> re.Match[str]:
    match = _pattern(task["prompts"][row["structure"]]["user"]).fullmatch(row["prompt"][-1]["content"])
    if match is None:
        raise InputError(f"row {row['id']} of {row['task']} does not fit its task's prompt. Build the dataset again.")
    return match


@functools.cache
def _pattern(template: str) -> re.Pattern[str]:
    pattern, start = "", 0
    for field in _FIELD.finditer(template):
        pattern += re.escape(template[start : field.start(2) - 1]) + "(.*?)"
        start = field.end()
    return re.compile(pattern + re.escape(template[start:]), re.DOTALL)
