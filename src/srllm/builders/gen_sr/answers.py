"""What a dataset records of a task's answers, so that its scorer needs nothing else."""

from collections.abc import Iterable
from typing import Any

from srllm.builders.dataset import DatasetWriter
from srllm.builders.gen_sr.prompting import heading
from srllm.core.atomic import write_json
from srllm.core.errors import InputError
from srllm.tasks.config import CHOOSING, Split, TaskConfig
from srllm.tasks.examples import Example, TaskReader, group_of
from srllm.tasks.gold import SEVERAL_ANSWERS
from srllm.tasks.spider_schemas import schema_to_json


def check_labels(reader: TaskReader) -> None:
    task, labels = reader.task, reader.labels.answers
    if task.metric in CHOOSING and len(labels) < 2:
        raise InputError(f"the task {task.name} has the one label {labels[0]!r}. List all under `labels`.")
    if task.metric == "multirc" and len(labels) > 2:
        raise InputError(f"the task {task.name} has {len(labels)} labels, but multirc takes two: wrong, then right.")
    if task.metric == "entity_f1" and not labels:
        raise InputError(f"the task {task.name} has no entity in its first split. Check its `label` column.")


def checked_databases(reader: TaskReader, test_examples: Iterable[Example]) -> list[str]:
    """The databases of the test rows. A gold query that cannot be scored stops the build, not a later scoring."""
    from srllm.metrics.sql_match import check_gold

    databases = set()
    for example in test_examples:
        databases.add(database := group_of(example.id))
        try:
            check_gold(example.answer, reader.schemas[database])
        except InputError as error:
            raise InputError(error.problem, example.source, example.line) from None
    return sorted(databases)


def write_schemas(reader: TaskReader, databases: list[str], writer: DatasetWriter) -> None:
    write_json(writer.asset(_schemas_file(reader.task)), [schema_to_json(reader.schemas[name]) for name in databases])


def completion(task: TaskConfig, example: Example, split: Split) -> str:
    """Where several answers are right, a test row keeps all, and a model is trained on the first."""
    return example.answer.partition("\n")[0] if task.metric in SEVERAL_ANSWERS and split != "test" else example.answer


def scoring_keys(reader: TaskReader) -> dict[str, Any]:
    task, labels = reader.task, reader.labels
    if task.metric in CHOOSING:
        return {"labels": labels.answers} | ({"aliases": labels.aliases} if task.labels and labels.aliases else {})
    if task.metric == "entity_f1":
        return {"types": labels.answers, "aliases": labels.aliases}
    if task.metric == "sql_match":
        return {"schemas": _schemas_file(task)}
    return {"answer_name": heading(task.label)}


def _schemas_file(task: TaskConfig) -> str:
    return f"{task.name}.tables.json"
