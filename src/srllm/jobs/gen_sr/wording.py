"""The messages of a row (SR-LLM, appendix D), in srllm's wording or in the task's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from srllm.core.templates import render
from srllm.data.conditions import Part
from srllm.data.dataset import DatasetRow, Task
from srllm.models.base import Message
from srllm.structures.registry import STRUCTURES
from srllm.tasks.template import PromptTemplate, fill, variables

_SYSTEM = Path(__file__).parent / "prompts" / "system.jinja"
_USER = Path(__file__).parent / "prompts" / "user.jinja"
#: One structure of a prompt: its part, and the input that it is of, which is empty for one of the whole row.
Slot: TypeAlias = tuple[Part, str]


@dataclass(frozen=True)
class Wording:
    instruction: str
    metric: str
    labels: Sequence[str]
    is_chat: bool
    template: PromptTemplate

    @classmethod
    def of(cls, task: Task) -> Self:
        """From a task's description in a dataset."""
        labels, template = task.get("labels") or task.get("types") or (), PromptTemplate(**task.get("template", {}))
        return cls(task["instruction"], task["metric"], labels, task.get("is_chat", False), template)

    def system(self, parts: Sequence[Part]) -> str:
        # A shuffled structure is announced like the real one: it is a control only if nothing else differs.
        titles = [
            (STRUCTURES[part.kind].title if part.kind in STRUCTURES else heading(part.kind).lower())
            + (", described in words" if part.described else "")
            for part in dict.fromkeys(parts)
        ]
        if self.template.system is not None:
            return fill(self.template.system, self._of_task | {"structure_names": titles})
        return render(_SYSTEM, **self._of_task, metric=self.metric, structures=titles)

    def user(self, texts: Mapping[str, str], structures: Mapping[Slot, str]) -> str:
        """By default, each input that is not empty by name, and then each structure. A chat's turn has no name."""
        if (own := self.template.user) is None:
            named = [("" if self.is_chat else heading(name), text) for name, text in texts.items() if text]
            return render(_USER, fields=[*named, *_headed(structures)])
        placed = {slot: text for slot, text in structures.items() if slot[0].column(slot[1]) in variables(own)}
        others = render(_USER, fields=_headed({slot: text for slot, text in structures.items() if slot not in placed}))
        values = {part.column(name): text for (part, name), text in placed.items()}
        message = fill(own, self._of_task | {"structures": others} | values | dict(texts))
        return message if "structures" in variables(own) else f"{message}\n{others}".rstrip()

    @property
    def _of_task(self) -> dict[str, object]:
        return {"instruction": self.instruction, "labels": list(self.labels)}


def plain_input(row: DatasetRow, task: Task) -> str:
    """The row's message as it is without a template, which is all that the first release stored of its inputs."""
    if "template" in task:
        return Wording.of({**task, "template": {}}).user(row["inputs"], {})
    return row["prompt"][-1]["content"]


def _headed(structures: Mapping[Slot, str]) -> list[tuple[str, str]]:
    def title(part: Part, name: str) -> str:
        if part.kind not in STRUCTURES:
            return heading(part.column(name))
        return f"{heading(name)} {part.kind.upper()}{' description' if part.described else ''}".lstrip()

    return [(title(*slot), structure) for slot, structure in structures.items()]


def conversation(system: str, history: Sequence[Message], user: str) -> list[Message]:
    """A chat's own system message follows the task's, since many templates take only one."""
    systems = [*filter(None, [system]), *(turn["content"] for turn in history if turn["role"] == "system")]
    opening: list[Message] = [{"role": "system", "content": "\n\n".join(systems)}] if systems else []
    return [*opening, *(turn for turn in history if turn["role"] != "system"), {"role": "user", "content": user}]


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()
