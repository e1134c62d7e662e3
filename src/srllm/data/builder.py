"""What every builder is, and what the builders of annotated corpora share."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

from pydantic import Field

from srllm.core.config import Section
from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.reading import digest
from srllm.data.dataset import DatasetWriter, Manifest
from srllm.structures.items import Item
from srllm.tasks.config import RowCaps, Split


class Builder(Section):
    #: The job, which decides the other keys of ``data``.
    builder: str

    def baselines(self) -> list[str]:
        """The conditions that can be scored without the recipe's model."""
        return []

    def without_models(self) -> "Builder | None":
        """For a dry run, these settings less what a parser or refiner adds. ``None`` if no training row is left."""
        return self

    def save_inputs(self, folder: Path) -> None:
        """Copy the inputs that exist only in memory to the folder in which the recipe is saved."""

    @abstractmethod
    def fingerprints(self) -> list[str]:
        """One for each input. The dataset is built again when they or the settings change."""

    @abstractmethod
    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        """Write the rows, and say what they are. The manifest fills the job's card."""


class _Annotated(Protocol):
    @property
    def sentence(self) -> str:
        """The same for two sentences that are only tokenised differently."""


Example = TypeVar("Example", bound=_Annotated)


class CorpusBuilder(Builder):
    #: The share of the training sentences or documents to hold out, if there are no validation files.
    validation_fraction: float = Field(default=0.05, ge=0, lt=1)
    #: A cap on each split, or caps such as ``{train: 1000}``.
    max_rows: RowCaps = Field(default_factory=dict)
    #: What to do with a graph that cannot be read, or has no sentence or no linear form. ``skip`` leaves it out and
    #: counts it.
    broken: Literal["refuse", "skip"] = "refuse"
    #: The system message of each row. By default it is the job's own.
    instruction: str | None = Field(default=None, min_length=1)
    #: Who made the corpus, for the dataset's card.
    credit: str | None = None
    #: The corpus's licence, for the dataset's card.
    license: str | None = None

    def _examples(
        self, split: Split, items: Sequence[Item], read: Callable[[str, Item], Example], broken: Counter[Split]
    ) -> list[Example]:
        """``read`` is given each item with its name, and raises if it is broken."""
        examples, problems = [], []
        for name, item in zip(_names(items), items, strict=True):
            try:
                examples.append(read(name, item))
            except InputError as error:
                problems.append(InputError(error.problem, item.path, error.line or item.line))
        if problems and (self.broken == "refuse" or not examples):
            first = problems[0]
            advice = f" `data.broken: skip` leaves out the {len(problems):,} broken graph(s)." if examples else ""
            raise InputError(first.problem + advice, first.path, first.line)
        if problems:
            broken[split] = len(problems)
            warn(f"left {len(problems):,} broken graph(s) out of {split}. The first is {problems[0]}")
        return examples

    def _with_validation(self, splits: Mapping[Split, list[Example]], seed: int) -> dict[Split, list[Example]]:
        whole = dict(splits)
        if "train" in whole and "validation" not in whole and self.validation_fraction:
            share = self.validation_fraction
            whole["train"], whole["validation"] = hold_out(whole["train"], share, seed, "validation_fraction")
        return whole

    def _chosen(
        self, splits: Mapping[Split, list[Example]], broken: Counter[Split], seed: int
    ) -> tuple[dict[Split, list[Example]], dict[str, Any]]:
        """Hold out validation rows and apply the caps. Gives the rows of each split, and the report."""
        whole = self._with_validation(splits, seed)
        # The test rows do not depend on the seed, so that runs with different seeds can be compared.
        kept = {
            split: sample(examples, self.max_rows.get(split), 0 if split == "test" else seed)
            for split, examples in whole.items()
        }
        return kept, {
            "left_out": {split: {"broken": count} for split, count in broken.items()},
            "over_the_cap": sum(len(whole[split]) - len(kept[split]) for split in whole),
            "test_inputs_seen_in_training": _seen_in_training(kept),
        }


def hold_out(examples: list[Example], fraction: float, seed: int, key: str) -> tuple[list[Example], list[Example]]:
    """The rest, and the share that is held out. A sentence that occurs twice stays on one side."""
    sentences = sorted({example.sentence for example in examples}, key=lambda sentence: digest(seed, sentence))
    held = set(sentences[: max(1, round(len(sentences) * fraction))])
    if len(held) == len(sentences):
        raise InputError(f"there are too few training sentences to hold some out. Set `data.{key}: 0`.")
    return [one for one in examples if one.sentence not in held], [one for one in examples if one.sentence in held]


def _names(items: Sequence[Item]) -> Iterator[str]:
    """A graph's id, or else its position. Files may each count from 1, so an id that comes again is numbered."""
    seen: Counter[str] = Counter()
    for position, item in enumerate(items, 1):
        name = item.id or str(position)
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}#{seen[name]}"


def sample(examples: list[Example], cap: int | None, seed: int) -> list[Example]:
    """At most ``cap`` examples from all over the corpus, in its order."""
    if cap is None:
        return examples
    shuffled = sorted(range(len(examples)), key=lambda at: digest("cap", seed, examples[at].sentence))
    return [examples[at] for at in sorted(shuffled[:cap])]


def _seen_in_training(splits: Mapping[Split, list[Example]]) -> int:
    known = {example.sentence for split, examples in splits.items() if split != "test" for example in examples}
    seen = sum(example.sentence in known for example in splits.get("test", []))
    if seen:
        warn(f"{seen:,} test sentence(s) also occur in training or validation. They are kept and scored.")
    return seen
