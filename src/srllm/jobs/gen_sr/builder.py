"""The ``data`` section for ``builder: gen_sr``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from srllm.core.config import SettingError, as_list
from srllm.core.errors import unknown
from srllm.core.reading import file_digest
from srllm.core.tables import column_key
from srllm.data.builder import Builder
from srllm.data.conditions import Part, parts_of
from srllm.data.dataset import PLAIN, DatasetWriter, Manifest
from srllm.jobs.gen_sr.mixer import TaskMixer
from srllm.jobs.gen_sr.splits import Mixture
from srllm.jobs.gen_sr.structures import StructureProvider
from srllm.parsing.parser import Parser, ParserConfig, parser_problem
from srllm.parsing.refiner import Refiner, RefinerConfig
from srllm.structures.registry import STRUCTURES
from srllm.tasks.config import HeldDataset, TaskConfig
from srllm.tasks.loading import open_sources
from srllm.tasks.own_metric import OwnMetric


def _one_or_one_each(value: Any, info: ValidationInfo) -> Any:
    """Choosing here keeps a message from naming both members of the union."""
    if not (isinstance(value, dict) and value.keys() & STRUCTURES.keys()):
        return None if value is None else ParserConfig.model_validate(value, context=info.context)
    for kind in value:
        if kind not in STRUCTURES:
            raise SettingError(str(kind), f"{unknown('structure', kind, STRUCTURES)} Put a parser's keys under one.")
    return TypeAdapter(dict[str, ParserConfig]).validate_python(value, context=info.context)


class GenSr(Builder):
    """Mixes rows of plain text with rows that carry a structure, and scores each test row with and without it."""

    #: The tasks. Each is the name of a built-in one, which ``srllm tasks`` lists, or a mapping.
    tasks: Annotated[list[TaskConfig], BeforeValidator(as_list)] = Field(min_length=1)
    #: ``amr``, ``pst``, ``dep`` or ``fol``, read from a column such as ``sentence_amr`` or else made by ``parser``. Any
    #: other name is a column of your own, such as ``srl`` or ``sentence_srl``, which is shown as it stands. ``amr_nld``
    #: is a description in words, ``amr_shuffled`` is another row's graph as a control, and ``amr+fol`` puts two in one
    #: prompt. The members of a list share the training rows equally.
    structure: list[str] = Field(default_factory=list, max_length=100)
    #: The share of each task's training and validation rows that carry a structure.
    sr_ratio: float = Field(default=0.5, ge=0, le=1)
    #: The share of training rows to hold out, for a task without validation rows of its own.
    validation_fraction: float = Field(default=0.05, ge=0, lt=1)
    #: Makes the structures that the columns lack. A mapping such as ``{amr: runs/amr/model, dep: spacy}`` gives each
    #: structure a parser of its own.
    parser: Annotated[ParserConfig | dict[str, ParserConfig] | None, BeforeValidator(_one_or_one_each)] = None
    #: A model that rewords the descriptions, which rules write.
    refiner: RefinerConfig | None = None

    @field_validator("structure", mode="before")
    @classmethod
    def _known_structures(cls, value: Any) -> list[str]:
        names = ["+".join(map(column_key, str(name).split("+"))) for name in as_list(value)]
        conditions = [name for name in dict.fromkeys(names) if name != PLAIN]
        for condition in conditions:
            parts_of(condition)
        return conditions

    @field_validator("tasks")
    @classmethod
    def _distinct_names(cls, tasks: list[TaskConfig]) -> list[TaskConfig]:
        names = [task.name.casefold() for task in tasks]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two tasks are called {name!r}. Rename one.")
        return tasks

    @model_validator(mode="after")
    def _parser_can_help(self) -> Self:
        if isinstance(self.parser, dict):
            for kind, parser in self.parser.items():
                if problem := parser_problem(kind, parser):
                    raise SettingError(f"parser.{kind}", problem)
        elif self.parser:
            kinds = [part.kind for part in _parts(self.structure) if part.kind in STRUCTURES]
            if kinds and not any(map(self.parser_for, kinds)):
                raise SettingError("parser", str(parser_problem(kinds[0], self.parser)))
        return self

    def without_models(self) -> Self:
        return self.model_copy(update={"structure": [], "parser": None, "refiner": None})

    def save_inputs(self, folder: Path) -> None:
        for task in self.tasks:
            if isinstance(task.dataset, HeldDataset):
                task.dataset.save(folder)

    def fingerprints(self) -> list[str]:
        sources = [source for task in self.tasks for split in open_sources(task).values() for source in split]
        provider = self.provider(self.structure)
        return [
            *(source.fingerprint() for source in sources),
            *(file_digest(task.schemas) for task in self.tasks if task.schemas),
            *(OwnMetric(task.metric).fingerprint for task in self.tasks if task.has_own_metric),
            *(parser.fingerprint for parser in provider.parsers.values()),
            *(refiner.fingerprint for refiner in provider.refiners.values()),
        ]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        provider = self.provider(self.structure)
        mixture = Mixture(len(self.structure), self.sr_ratio, self.validation_fraction, seed)
        # Every task is read and checked before any is parsed, which may take hours.
        mixers = [TaskMixer(task, self.structure, provider, mixture) for task in self.tasks]
        writer.keep_columns(name for mixer in mixers for name in mixer.columns)
        report = {mixer.task.name: mixer.write(writer) for mixer in mixers}
        return Manifest({mixer.task.name: mixer.description() for mixer in mixers}, report, bool(provider.unanswered))

    def parser_for(self, kind: str) -> ParserConfig | None:
        parser = self.parser.get(kind) if isinstance(self.parser, dict) else self.parser
        return None if parser is None or parser_problem(kind, parser) else parser

    def provider(self, conditions: Sequence[str]) -> StructureProvider:
        """It opens only the parsers and refiners that these conditions need."""
        kinds = dict.fromkeys(part.kind for part in _parts(conditions))
        described = dict.fromkeys(part.kind for part in _parts(conditions) if part.described)
        return StructureProvider(
            {kind: Parser(kind, parser) for kind in kinds if (parser := self.parser_for(kind))},
            {kind: Refiner(kind, self.refiner) for kind in described if self.refiner},
        )


def _parts(conditions: Sequence[str]) -> list[Part]:
    return [part for condition in conditions if condition != PLAIN for part in parts_of(condition)]
