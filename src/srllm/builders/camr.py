"""The ``data`` section for ``builder: camr``: a Chinese AMR corpus as sentences to parse and their linear graphs."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from srllm.builders.base import Builder
from srllm.builders.dataset import PLAIN, DatasetRow, DatasetWriter, Manifest
from srllm.core.config import SettingError
from srllm.core.console import warn
from srllm.core.digest import digest, file_digest
from srllm.core.errors import InputError, RecipeError
from srllm.methods.camr_parsing import TASK, default_instruction, parse_prompt
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.lexicon import LEXICON_FILE, learn_lexicon, save_lexicon
from srllm.structures.camr.reader import read_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.items import Item
from srllm.structures.pairing import items_with_sentences
from srllm.tasks.config import SPLITS, RowCaps, Split, SplitFiles
from srllm.tasks.sources import find_files


@dataclass(frozen=True, slots=True)
class _Example:
    id: str
    graph: CamrGraph
    linear: str

    @property
    def sentence(self) -> str:
        """The same for two sentences that are only tokenised differently."""
        return "".join(self.graph.tokens)


class Camr(Builder):
    files: SplitFiles = Field(min_length=1)
    #: For graphs that do not carry their sentences, such as tuples: a file for each file of graphs.
    sentences: SplitFiles = Field(default_factory=dict)
    #: The share of the training sentences to hold out, if there are no validation files.
    validation_fraction: float = Field(default=0.05, ge=0, lt=1)
    max_rows: RowCaps = Field(default_factory=dict)
    #: What to do with a graph that cannot be read, or has no linear form.
    broken: Literal["refuse", "skip"] = "refuse"
    instruction: str | None = Field(default=None, min_length=1)
    credit: str | None = None
    license: str | None = None

    @model_validator(mode="after")
    def _sentences_have_graphs(self) -> Self:
        for split in self.sentences.keys() - self.files.keys():
            raise SettingError("sentences", f"has {split} sentences, and `files` has no {split} graphs. Add them.")
        return self

    def fingerprints(self) -> list[str]:
        patterns = [*self.files.values(), *self.sentences.values()]
        return [self._instruction, *(file_digest(file) for group in patterns for file in find_files(group))]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        broken: Counter[Split] = Counter()
        whole = {split: self._read(split, broken) for split in SPLITS if split in self.files}
        if "train" in whole and "validation" not in whole and self.validation_fraction:
            whole["train"], whole["validation"] = _hold_out(whole["train"], self.validation_fraction, seed)
        # The test rows do not depend on the seed, so that runs with different seeds can be compared.
        kept = {
            split: _sample(examples, self.max_rows.get(split), 0 if split == "test" else seed)
            for split, examples in whole.items()
        }
        for split in SPLITS:
            writer.write(split, map(self._row, kept.get(split, [])))
        task = {
            "instruction": self._instruction,
            "metric": "align_smatch",
            "credit": self.credit,
            "license": self.license,
        }
        if "train" in kept:
            save_lexicon(learn_lexicon(example.graph for example in kept["train"]), writer.asset(LEXICON_FILE))
            # Scores depend on the lexicon, and are kept for as long as the task's description stays the same.
            task["lexicon"] = file_digest(writer.folder / LEXICON_FILE)
        report = {
            "left_out": {split: {"broken": count} for split, count in broken.items()},
            "over_the_cap": sum(len(whole[split]) - len(kept[split]) for split in whole),
            "test_inputs_seen_in_training": _seen_in_training(kept),
        }
        return Manifest({TASK: task}, {TASK: report})

    @property
    def _instruction(self) -> str:
        return self.instruction or default_instruction()

    def _row(self, example: _Example) -> DatasetRow:
        return {
            "id": example.id,
            "task": TASK,
            "structure": PLAIN,
            "condition": PLAIN,
            "prompt": parse_prompt(example.graph.tokens, self._instruction),
            "completion": [{"role": "assistant", "content": example.linear}],
        }

    def _read(self, split: Split, broken: Counter[Split]) -> list[_Example]:
        items = list(self._items(split))
        examples, problems = [], []
        for name, item in zip(_names(items), items, strict=True):
            try:
                examples.append(_example(name, item))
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

    def _items(self, split: Split) -> Iterator[Item]:
        files, sentences = find_files(self.files[split]), find_files(self.sentences.get(split, []))
        if sentences and len(sentences) != len(files):
            counts = f"{len(sentences)} file(s) of {split} sentences for {len(files)} of graphs"
            raise RecipeError(f"data.sentences: has {counts}. Give one for each, in the same order.")
        for file, their_sentences in itertools.zip_longest(files, sentences):
            yield from items_with_sentences(file, their_sentences)


def _names(items: Sequence[Item]) -> Iterator[str]:
    """A graph's id, or else its position. Files may each count from 1, so an id that comes again is numbered."""
    seen: Counter[str] = Counter()
    for position, item in enumerate(items, 1):
        name = item.id or str(position)
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}#{seen[name]}"


def _example(name: str, item: Item) -> _Example:
    graph = read_camr(item)
    if not graph.tokens:
        raise InputError("the graph has no sentence. Add a `# ::snt` line, or give it under `data.sentences`.")
    return _Example(name, graph, write_linear(graph))


def _hold_out(examples: list[_Example], fraction: float, seed: int) -> tuple[list[_Example], list[_Example]]:
    """The rest, and the share that is held out. A sentence that occurs twice stays on one side."""
    sentences = sorted({example.sentence for example in examples}, key=lambda sentence: digest(seed, sentence))
    held = set(sentences[: max(1, round(len(sentences) * fraction))])
    if len(held) == len(sentences):
        raise InputError("there are too few training sentences to hold some out. Set `data.validation_fraction: 0`.")
    return [one for one in examples if one.sentence not in held], [one for one in examples if one.sentence in held]


def _sample(examples: list[_Example], cap: int | None, seed: int) -> list[_Example]:
    """At most ``cap`` examples from all over the corpus, in its order."""
    if cap is None:
        return examples
    shuffled = sorted(range(len(examples)), key=lambda at: digest("cap", seed, examples[at].sentence))
    return [examples[at] for at in sorted(shuffled[:cap])]


def _seen_in_training(splits: Mapping[Split, list[_Example]]) -> int:
    known = {example.sentence for split, examples in splits.items() if split != "test" for example in examples}
    seen = sum(example.sentence in known for example in splits.get("test", []))
    if seen:
        warn(f"{seen:,} test sentence(s) also occur in training or validation. They are kept and scored.")
    return seen
