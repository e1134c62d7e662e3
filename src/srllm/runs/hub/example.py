"""The lines of a model's card that lead from raw text to the two messages that the model is asked with."""

import json
import keyword
import re
from collections.abc import Mapping, Sequence
from typing import Any

from srllm.data.conditions import parts_of
from srllm.data.dataset import PLAIN
from srllm.data.format_1 import input_names
from srllm.runs.hub.checks import impersonal
from srllm.structures.registry import STRUCTURES

_SENTENCE = "The owl hunts at night."
#: The names that the card's code has already.
_TAKEN = ("answer", "inputs", "model", "print", "re", "srllm", "system", "tokenizer", "user")


def example_lines(name: str, task: Mapping[str, Any], trained: Sequence[str], data: Mapping[str, Any]) -> list[str]:
    """Python that sets ``system`` and ``user``, or none if the task's input is more than a line of text.

    ``trained`` are the structures of the task's training rows, and ``data`` is the recipe's section.
    """
    if prompts := task.get("prompts"):
        condition = next((one for one in prompts if one != PLAIN and one in trained), PLAIN)
        return _with_structures(task, condition, impersonal(dict(data)))
    messages = {
        "parse_amr": _SENTENCE,
        "generate_amr": "(h / hunt-01 :ARG0 (o / owl))" if task.get("variables") else "( hunt-01 :ARG0 ( owl))",
        "parse_camr": "x1_小猫 x2_在 x3_睡觉",
    }
    if name not in messages:
        return []
    return [f"system = {_literal(task['instruction'])}", f"user = {_literal(messages[name])}"]


def _with_structures(task: Mapping[str, Any], condition: str, data: Mapping[str, Any]) -> list[str]:
    variables = {name: _variable(name, number) for number, name in enumerate(input_names(task), 1)}
    lines = [f"{variable} = {_literal(_SENTENCE)}" for variable in variables.values()]
    for part in parts_of(condition) if condition != PLAIN else ():
        if part.kind not in STRUCTURES:  # a column of the user's, which belongs to an input or to the whole row
            for column in map(part.column, ("", *task["structured_inputs"])):
                if f"{{{column}}}" in task["prompts"][condition]["user"]:
                    variables[column] = _variable(column, len(variables) + 1)
                    lines.append(f'{variables[column]} = "..."  # as your own column holds it')
            continue
        parser = data.get("parser") or {}
        for name in task["structured_inputs"]:
            made = f'srllm.parse({variables[name]}, "{part.kind}"{_model_arguments(parser.get(part.kind, parser))})'
            if part.described:
                made = f'srllm.describe({made}, "{part.kind}"{_model_arguments(data.get("refiner"))})'
            elif STRUCTURES[part.kind].has_headers:
                made = f'" ".join(re.sub(r"(?m)^#.*", "", {made}).split())'
            variables[f"{name}_{part.suffix}"] = f"{variables[name]}_{part.suffix}"
            lines.append(f"{variables[name]}_{part.suffix} = {made}")
    user = _f_string(task["prompts"][condition]["user"])
    for name, variable in variables.items():
        user = user.replace(_f_string(f"{{{name}}}")[1:-1], "{" + variable + "}")
    return [*lines, f"system = {_literal(task['prompts'][condition]['system'])}", f"user = f{user}"]


def _variable(column: str, number: int) -> str:
    is_free = re.fullmatch(r"[a-z][a-z0-9_]*", column) and not keyword.iskeyword(column) and column not in _TAKEN
    return column if is_free else f"text_{number}"


def _model_arguments(section: Mapping[str, Any] | None) -> str:
    """How ``srllm.parse`` and ``srllm.describe`` name the model of a recipe's ``parser`` or ``refiner``."""
    model = (section or {}).get("model")
    if not isinstance(model, dict):  # spaCy, or the structure's own default
        return ""
    if "server" in model:
        return f", {_literal(model['name'])}, server={_literal(model['server'])}"
    return f", {_literal('@'.join(filter(None, (model['model_name_or_path'], model.get('model_revision')))))}"


def _f_string(text: str) -> str:
    return _literal(text).replace("{", "{{").replace("}", "}}")


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
