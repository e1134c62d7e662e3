"""The ``data`` section for ``builder: gen_sr``."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from srllm.builders.base import Builder
from srllm.builders.dataset import PLAIN, DatasetWriter, Manifest
from srllm.builders.gen_sr.conditions import Part, parts_of
from srllm.builders.gen_sr.mixing import TaskMixer
from srllm.builders.gen_sr.plan import Mixture
from srllm.builders.gen_sr.supply import Supply
from srllm.core.config import SettingError, as_list
from srllm.core.digest import file_digest
from srllm.methods.parsing import Parser, ParserConfig, parser_problem
from srllm.methods.refinement import Refiner, RefinerConfig
from srllm.tasks.config import TaskConfig
from srllm.tasks.sources import open_sources


class GenSr(Builder):
    tasks: Annotated[list[TaskConfig], BeforeValidator(as_list)] = Field(min_length=1)
    structure: list[str] = Field(default_factory=list, max_length=100)
    sr_ratio: float = Field(default=0.5, ge=0, le=1)
    validation_fraction: float = Field(default=0.05, ge=0, lt=1)
    parser: ParserConfig | None = None
    refiner: RefinerConfig | None = None

    @field_validator("structure", mode="before")
    @classmethod
    def _known_structures(cls, value: Any) -> list[str]:
        names = ["".join(str(name).lower().split()) for name in as_list(value)]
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
        problems = [parser_problem(part.kind, self.parser) for part in self._parts if self.parser]
        if problems and all(problems):
            raise SettingError("parser", str(problems[0]))
        return self

    def without_models(self) -> Self:
        return self.model_copy(update={"structure": [], "parser": None, "refiner": None})

    def fingerprints(self) -> list[str]:
        sources = [source for task in self.tasks for split in open_sources(task).values() for source in split]
        supply = self._supply()
        return [
            *(source.fingerprint() for source in sources),
            *(file_digest(task.schemas) for task in self.tasks if task.schemas),
            *(parser.fingerprint for parser in supply.parsers.values()),
            *(refiner.fingerprint for refiner in supply.refiners.values()),
        ]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        supply = self._supply()
        mixture = Mixture(len(self.structure), self.sr_ratio, self.validation_fraction, seed)
        # Every task is read and checked before any is parsed, which may take hours.
        mixers = [TaskMixer(task, self.structure, supply, mixture) for task in self.tasks]
        report = {mixer.task.name: mixer.write(writer) for mixer in mixers}
        return Manifest({mixer.task.name: mixer.description() for mixer in mixers}, report, bool(supply.unanswered))

    @property
    def _parts(self) -> list[Part]:
        return [part for condition in self.structure for part in parts_of(condition)]

    def _supply(self) -> Supply:
        parser, refiner = self.parser, self.refiner
        kinds = dict.fromkeys(part.kind for part in self._parts)
        described = dict.fromkeys(part.kind for part in self._parts if part.described)
        return Supply(
            {kind: Parser(kind, parser) for kind in kinds if parser and not parser_problem(kind, parser)},
            {kind: Refiner(kind, refiner) for kind in described if refiner},
        )
