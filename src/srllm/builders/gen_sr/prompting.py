"""The messages of a G(text) or a G(SR) row (SR-LLM, appendix D)."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from srllm.builders.gen_sr.conditions import Part
from srllm.core.tables import column_key
from srllm.core.templates import render
from srllm.structures.kinds import KINDS
from srllm.tasks.config import TaskConfig

_SYSTEM = Path(__file__).parent / "prompts" / "system.jinja"
_USER = Path(__file__).parent / "prompts" / "user.jinja"


def structured_inputs(task: TaskConfig) -> list[str]:
    return [column_key(name) for name in task.structured_inputs or task.inputs]


def system_message(task: TaskConfig, labels: Sequence[str], parts: Sequence[Part]) -> str:
    # A shuffled structure is announced like the real one: it is a control only if nothing else differs.
    titles = [KINDS[part.kind].title + (", described in words" if part.described else "") for part in parts]
    return render(_SYSTEM, instruction=task.instruction, metric=task.metric, labels=labels, structures=titles)


def user_message(texts: Mapping[str, str], structures: Mapping[tuple[Part, str], str]) -> str:
    """Each input by name, then each structure by its part and its input's name."""
    fields = [(heading(name), text) for name, text in texts.items()]
    for (part, name), structure in structures.items():
        fields.append((f"{heading(name)} {part.kind.upper()}{' description' if part.described else ''}", structure))
    return render(_USER, fields=fields)


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()
