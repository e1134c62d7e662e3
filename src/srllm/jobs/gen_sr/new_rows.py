"""Putting new, unlabelled rows to a run's model, by the route that its test rows took."""

import random
from collections.abc import Sequence
from typing import Any

from srllm.core.errors import InputError, option, unknown
from srllm.core.logging import inform, progress, warn
from srllm.core.reading import chunks
from srllm.core.tables import Row
from srllm.data.conditions import parts_of
from srllm.data.dataset import PLAIN, DatasetRow, Prediction, Task
from srllm.jobs.base import Answer, Asking
from srllm.jobs.gen_sr.builder import GenSr
from srllm.jobs.gen_sr.scorers import SCORERS, answers_to
from srllm.jobs.gen_sr.structures import StructureProvider, slots_of
from srllm.jobs.gen_sr.wording import Slot, Wording, conversation
from srllm.models.loading import open_model
from srllm.scoring.scorer import EvalJob
from srllm.tasks.config import TaskConfig
from srllm.tasks.loading import Example, TaskReader

_FAULTS = {
    "unreadable": "the reply holds no answer",
    "overlong": "the prompt does not fit the model's context",
    "failed": "the server gave no answer",
    "cut_off": "the reply was cut off; raise `eval.decoding.max_new_tokens`",
    "not_finite": "the labels' likelihoods are not finite",
}


def expected_columns(data: Any) -> list[str]:
    return [name for task in data.tasks for name in (*task.inputs, *task.columns)]


def answer_rows(asking: Asking, rows: Sequence[Row | str]) -> list[Answer]:
    """A text alone is the row of a task that needs one input."""
    data = asking.data
    assert isinstance(data, GenSr)
    config = _task(data.tasks, asking, rows)
    reader, task = TaskReader(config), asking.dataset.manifest["tasks"][config.name]
    if len(config.required_inputs) > 1 and any(isinstance(row, str) for row in rows):
        raise InputError(f"the task {config.name} reads {', '.join(config.inputs)}. Give rows with those columns.")
    whole = [
        Row(at, {config.required_inputs[0]: row}) if isinstance(row, str) else row for at, row in enumerate(rows, 1)
    ]
    columns = reader.columns_in(whole)
    condition = _condition(data, config, task, asking, columns)
    slots = slots_of(config, condition, task.get("of_whole_row", ()))
    provider = data.provider([condition])
    reader = TaskReader(config, [provider.need(*slot) for slot in slots])
    examples = reader.unlabelled(whole, asking.source)
    inform(f"Asking the {asking.name} model for {config.name}, with {_in_words(condition)}.")

    filled = [example for example in examples if example]
    questions, lacks = _questions(filled, config.name, task, condition, slots, provider)
    model = open_model(asking.spec)
    mode = SCORERS[task["metric"]].mode(model, asking.config)
    job = EvalJob(model, task, condition, mode, asking.config, asking.seed, asking.dataset.folder)
    with progress("Predicting", len(questions)) as advance:
        found = [one for chunk in chunks(questions, 512) for one in answers_to(job, chunk, advance)]
    answers = map(_answer, found, lacks)
    return [next(answers) if example else Answer(None, "an input is empty.") for example in examples]


def _task(tasks: Sequence[TaskConfig], asking: Asking, rows: Sequence[Row | str]) -> TaskConfig:
    """The one that was named, or else the only one whose inputs the rows have."""
    by_name = {task.name: task for task in tasks}
    if asking.task is not None:
        if asking.task not in by_name:
            raise InputError(f"{option('task')}: {unknown('task', asking.task, by_name)}")
        return by_name[asking.task]

    def fits(task: TaskConfig) -> bool:
        if isinstance(rows[0], str):
            return len(task.required_inputs) == 1
        return TaskReader(task).columns_in([row for row in rows if isinstance(row, Row)]) >= {*task.required_inputs}

    fitting = tasks if len(tasks) == 1 else list(filter(fits, tasks))
    if len(fitting) != 1:
        listed = "; ".join(f"{task.name} reads {', '.join(task.inputs)}" for task in fitting or tasks)
        fix = f"Choose one with {option('task')}" if fitting else "Give the rows the columns of one"
        raise InputError(f"the run has several tasks. {fix}: {listed}.")
    return fitting[0]


def _condition(data: GenSr, config: TaskConfig, task: Task, asking: Asking, columns: set[str]) -> str:
    """The one that was named, or else the first structure that the model was trained with and the rows can have."""
    if asking.condition is not None:
        if asking.condition not in task["conditions"]:
            raise InputError(f"{option('condition')}: {unknown('condition', asking.condition, task['conditions'])}")
        return asking.condition
    learnt = {count["structure"] for count in asking.dataset.manifest["counts"] if count["split"] == "train"}
    lacking = []
    for condition in task["conditions"]:
        is_real = condition != PLAIN and not any(part.shuffled for part in parts_of(condition))
        if is_real and (condition in learnt or not asking.is_trained):
            slots = slots_of(config, condition, task.get("of_whole_row", ()))
            lacks = [
                part.column(name)
                for part, name in slots
                if not data.parser_for(part.kind) and columns.isdisjoint(part.columns(name))
            ]
            if not lacks:
                return condition
            lacking += lacks
    if lacking:
        fix = f"Add it, as `srllm parse` does, or choose text alone with {option('condition', PLAIN)}"
        problem = f"has no column {lacking[0]!r}, and the run has no parser to make it"
        if asking.is_trained and PLAIN not in learnt:
            raise InputError(f"{problem}. Its model never trained on text alone. {fix}.", asking.source)
        warn(f"{asking.source} {problem}, so the model is asked with text alone. {fix}.")
    return PLAIN


def _in_words(condition: str) -> str:
    return "text alone" if condition == PLAIN else condition


def _questions(
    examples: list[Example], name: str, task: Task, condition: str, slots: list[Slot], provider: StructureProvider
) -> tuple[list[DatasetRow], list[str | None]]:
    """The rows to ask, and for each that fell back to plain text, why it did."""
    wording, rows, lacks = Wording.of(task), list[DatasetRow](), list[str | None]()
    for example, structures in zip(examples, provider.for_rows(slots, examples, random.Random(0)), strict=True):
        carried, given = (condition, structures) if isinstance(structures, dict) else (PLAIN, {})
        prompt = conversation(task["prompts"][carried]["system"], example.history, wording.user(example.inputs, given))
        row = DatasetRow(id=example.id, task=name, structure=carried, condition=condition, prompt=prompt, completion=[])
        rows.append(row | {"origin": example.origin, "inputs": example.inputs})
        lacks.append(None if isinstance(structures, dict) else f"asked with text alone: {structures.reason}")
    return rows, lacks


def _answer(found: Prediction, lack: str | None) -> Answer:
    fault = found["fault"] and _FAULTS.get(found["fault"], found["fault"])
    if detail := found.get("error") or (found["fault"] == "unreadable" and repr(found["output"][:60])):
        fault = f"{fault}: {detail}"
    return Answer(found["prediction"], " ".join(filter(None, [fault and f"{fault}.", lack])) or None)
