"""The ``data`` section for ``builder: amr``: English sentences and their AMR graphs, in either direction."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import penman
from pydantic import Field, model_validator

from srllm.core.config import SettingError
from srllm.core.reading import file_digest
from srllm.core.templates import render
from srllm.data.builder import CorpusBuilder, hold_out
from srllm.data.dataset import DatasetRow, DatasetWriter, Manifest, plain_row
from srllm.jobs.amr.silver import Silver, text_of
from srllm.parsing.encoder.layout import SILVER
from srllm.parsing.language import scripts_of
from srllm.structures.amr.codec import read_amr, write_graph
from srllm.structures.amr.masking import mask_pair
from srllm.structures.brackets import walk
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item
from srllm.tasks.config import SPLITS, Split, SplitFiles
from srllm.tasks.loading import find_files

_INSTRUCTIONS = Path(__file__).parent / "prompts"


@dataclass(frozen=True, slots=True)
class _Example:
    id: str
    text: str
    tree: penman.Tree

    @property
    def sentence(self) -> str:
        return _key(self.text)


class Amr(CorpusBuilder):
    """Trains a parser or a generator of English AMR, and scores it with Smatch or BLEU."""

    #: ``parse`` goes from a sentence to its graph, and ``generate`` from a graph to its sentence.
    direction: Literal["parse", "generate"] = "parse"
    #: The graphs, each with its ``# ::snt`` line.
    files: SplitFiles = Field(default_factory=dict)
    #: Plain text whose parses are added to the training rows.
    silver: Silver | None = None
    #: The share of the training sentences to hold out, if there are no test files.
    test_fraction: float = Field(default=0, ge=0, lt=1)
    #: Write graphs in PENMAN, in place of the shorter form without variables. AMRBART needs it.
    variables: bool = False
    #: For ``parse``: keep the ``:wiki`` links, in training and in the references. Published Smatch scores include them.
    wiki: bool = False
    #: For ``generate``: put ``ENTITY1`` and so on in place of names, in the graph and in the sentence. BLEU is then
    #: measured on the masked sentences.
    mask_entities: bool = True

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if not (self.files or self.silver):
            raise SettingError("files", "is missing. Add files of graphs, or plain text under `silver`.")
        if self.wiki and self.direction == "generate":
            raise SettingError("wiki", "is only for `direction: parse`. A generator is never shown :wiki.")
        return self

    def without_models(self) -> "Amr | None":
        return self.model_copy(update={"silver": None}) if "train" in self.files else None

    def fingerprints(self) -> list[str]:
        files = [file_digest(file) for patterns in self.files.values() for file in find_files(patterns)]
        return [self._instruction, *files, *(self.silver.fingerprints() if self.silver else ())]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        broken: Counter[Split] = Counter()
        whole = {split: self._gold(split, broken) for split in SPLITS if split in self.files}
        silver: dict[str, int] = {}
        # Where there are annotated graphs to hold out, no model is judged by a parser's.
        self._hold_out(whole, seed)
        if self.silver:
            held = {example.sentence for split in whole.keys() - {"train"} for example in whole[split]}
            pairs, silver = self.silver.pairs(lambda text: _key(text) not in held)
            whole.setdefault("train", []).extend(_Example(f"{SILVER}{at}", *pair) for at, pair in enumerate(pairs, 1))
            self._hold_out(whole, seed)
        kept, report = self._chosen(whole, broken, seed)
        for split in SPLITS:
            writer.write(split, map(self._row, kept.get(split, [])))
        if self.silver:
            report["silver"] = silver | {"parser": self.silver.parser_name}
        task = self._description(kept.get("train", []))
        return Manifest({self._task: task}, {self._task: report}, bool(silver.get("failed")))

    def _hold_out(self, whole: dict[Split, list[_Example]], seed: int) -> None:
        if self.test_fraction and "train" in whole and "test" not in whole:
            whole["train"], whole["test"] = hold_out(whole["train"], self.test_fraction, 0, "test_fraction")
        whole |= self._with_validation(whole, seed)

    @property
    def _task(self) -> str:
        return f"{self.direction}_amr"

    @property
    def _instruction(self) -> str:
        return self.instruction or render(_INSTRUCTIONS / f"{self.direction}.jinja")

    def _description(self, train: list[_Example]) -> dict[str, Any]:
        branches = (branch for example in train for _, node in walk(example.tree.node) for branch in node[1:])
        return {
            "instruction": self._instruction,
            "metric": "smatch" if self.direction == "parse" else "amr_bleu",
            "variables": self.variables,
            **({"wiki": self.wiki} if self.direction == "parse" else {"mask_entities": self.mask_entities}),
            "scripts": sorted(scripts_of(example.text for example in train)),
            "symbols": sorted({role.partition("~")[0] for role, _ in branches}),
            "credit": self.credit,
            "license": self.license,
        }

    def _gold(self, split: Split, broken: Counter[Split]) -> list[_Example]:
        items = [item for file in find_files(self.files[split]) for item in read_items(file)]
        return self._examples(split, items, _example, broken)

    def _row(self, example: _Example) -> DatasetRow:
        tree, text = example.tree, example.text
        if self.direction == "generate" and self.mask_entities:
            tree, text = mask_pair(tree, text)
        graph = write_graph(tree, variables=self.variables, wiki=self.wiki)
        question, answer = (text, graph) if self.direction == "parse" else (graph, text)
        prompt = [{"role": "system", "content": self._instruction}, {"role": "user", "content": question}]
        return plain_row(example.id, self._task, prompt, answer)


def _key(sentence: str) -> str:
    return "".join(sentence.casefold().split())


def _example(name: str, item: Item) -> _Example:
    tree = read_amr(item)
    return _Example(name, text_of(item), tree)
