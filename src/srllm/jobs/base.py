"""What a job offers to a run. A run asks these, and never tests a job's name."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from srllm.core.config import Section
from srllm.core.tables import Row
from srllm.data.builder import Builder
from srllm.data.dataset import BuiltDataset, DatasetRow, Task
from srllm.models.base import Decoding
from srllm.models.config import ModelSpec
from srllm.prompting.base import Strategy
from srllm.scoring.scorer import EvalConfig, Scorer


@dataclass(frozen=True)
class OwnModel:
    """A run's model, with what it takes to ask it as it was asked when it was scored."""

    name: str
    spec: ModelSpec
    dataset: BuiltDataset
    decoding: Decoding
    seed: int


class Predictor(Section):
    """A recipe's ``predict`` section, which puts the run's model to work on unlabelled input."""

    @abstractmethod
    def check(self) -> str:
        """Read the input, so that a fault in it shows before any training, and say in words how much there is."""

    @abstractmethod
    def other_models(self) -> list[ModelSpec]:
        """Those that it needs beside the run's own."""

    @abstractmethod
    def run(self, own: OwnModel, target: Path, scratch: Path) -> dict[str, Any]:
        """Write the result in a folder under ``target``, and give its report."""


@dataclass(frozen=True)
class Asking:
    """A finished run, and what its user chose of it for ``srllm predict``."""

    name: str
    spec: ModelSpec
    dataset: BuiltDataset
    data: Builder
    config: EvalConfig
    seed: int
    is_trained: bool
    #: What messages call the rows.
    source: str
    task: str | None
    condition: str | None


class Answer(NamedTuple):
    """A row's prediction, if it has one, and what went wrong, if anything did."""

    value: Any
    problem: str | None


@dataclass(frozen=True)
class NewRows:
    """How a job's model labels new rows."""

    #: Given the recipe's ``data``, the columns that it may read.
    columns: Callable[[Any], list[str]]
    answer: Callable[[Asking, Sequence[Row | str]], list[Answer]]


@dataclass(frozen=True, kw_only=True)
class Job:
    #: The recipe's ``data`` section.
    builder: type[Builder]
    #: The template of the dataset's card, which the builder's manifest fills.
    card: Path
    #: By the ``metric`` that the builder gives a task. No two jobs may use one name.
    scorers: Mapping[str, Scorer]
    predictor: type[Predictor] | None = None
    new_rows: NewRows | None = None
    #: Given a strategy, the dataset, the scored conditions and the seed, raise if they do not go together.
    #: A job without it is only asked zero-shot.
    check_prompting: Callable[[Strategy, BuiltDataset, Collection[str], int], None] | None = None
    #: A row's input in the job's own wording, by which two runs are known to have the same test rows.
    plain_input: Callable[[DatasetRow, Task], str] = lambda row, task: row["prompt"][-1]["content"]
    #: Whether its conditions name structures, so that each has a text-only and a shuffled control.
    compares_structures: bool = False
    #: Whether runs with different seeds may share their greedy zero-shot predictions.
    greedy_ignores_seed: bool = False
    #: By task, the ``--structure`` with which ``srllm parse`` runs a model that was trained on it.
    parses: Mapping[str, str] = field(default_factory=dict)
    #: The Hub's code for the language of its models, if they all have one.
    language: str | None = None
    #: Whether its rows come from annotated corpora, most of which the LDC licenses.
    is_annotated: bool = False
    #: The names of tasks whose rows are known to be other people's.
    published_tasks: Collection[str] = ()
