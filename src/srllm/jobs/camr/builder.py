"""The ``data`` section for ``builder: camr``: a Chinese AMR corpus as sentences to parse and their linear graphs."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from pydantic import Field, model_validator

from srllm.core.config import SettingError
from srllm.core.errors import InputError, RecipeError
from srllm.core.reading import file_digest
from srllm.data.builder import CorpusBuilder
from srllm.data.dataset import DatasetRow, DatasetWriter, Manifest, plain_row
from srllm.jobs.camr.parser import TASK, default_instruction, parse_prompt
from srllm.jobs.camr.silver import CamrSilver
from srllm.parsing.encoder.layout import SILVER
from srllm.parsing.segmentation import SEGMENTER_FILE, learn_segmenter, save_segmenter
from srllm.structures.camr.checks import LEXICON_FILE, learn_lexicon, save_lexicon
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.reader import read_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.items import Item
from srllm.structures.pairing import items_with_sentences
from srllm.tasks.config import SPLITS, Split, SplitFiles
from srllm.tasks.loading import find_files


@dataclass(frozen=True, slots=True)
class _Example:
    id: str
    graph: CamrGraph
    linear: str

    @property
    def sentence(self) -> str:
        """The same for two sentences that are only tokenised differently."""
        return "".join(self.graph.tokens)


class Camr(CorpusBuilder):
    """Trains a parser of Chinese AMR, and scores it with Align-smatch."""

    #: The graphs, in any CAMR format.
    files: SplitFiles = Field(min_length=1)
    #: For graphs that do not carry their sentences, such as tuples: a file for each file of graphs.
    sentences: SplitFiles = Field(default_factory=dict)
    #: Plain text whose parses are added to the training rows.
    silver: CamrSilver | None = None

    @model_validator(mode="after")
    def _sentences_have_graphs(self) -> Self:
        if split := min(self.sentences.keys() - self.files.keys(), default=None):
            raise SettingError("sentences", f"has {split} sentences, and `files` has no {split} graphs. Add them.")
        return self

    def without_models(self) -> "Camr | None":
        return self.model_copy(update={"silver": None}) if "train" in self.files or not self.silver else None

    def fingerprints(self) -> list[str]:
        patterns = [*self.files.values(), *self.sentences.values()]
        files = [file_digest(file) for group in patterns for file in find_files(group)]
        return [self._instruction, *files, *(self.silver.fingerprints() if self.silver else ())]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        broken: Counter[Split] = Counter()
        splits = [split for split in SPLITS if split in self.files]
        whole = {split: self._examples(split, list(self._items(split)), _example, broken) for split in splits}
        kept, report = self._chosen(whole, broken, seed)
        annotated = [example.graph for example in kept.get("train", [])]
        if self.silver:
            known = {example.sentence for examples in whole.values() for example in examples}
            graphs, report["silver"] = self.silver.graphs(lambda sentence: sentence not in known)
            rows = (_Example(f"{SILVER}{at}", graph, write_linear(graph)) for at, graph in enumerate(graphs, 1))
            kept.setdefault("train", []).extend(rows)
        for split in SPLITS:
            writer.write(split, map(self._row, kept.get(split, [])))
        task = {
            "instruction": self._instruction,
            "metric": "align_smatch",
            "credit": self.credit,
            "license": self.license,
        }
        if annotated:
            save_lexicon(learn_lexicon(annotated), writer.asset(LEXICON_FILE))
            save_segmenter(learn_segmenter(graph.tokens for graph in annotated), writer.asset(SEGMENTER_FILE))
            # Scores depend on the lexicon, and are kept for as long as the task's description stays the same.
            task["lexicon"] = file_digest(writer.folder / LEXICON_FILE)
        return Manifest({TASK: task}, {TASK: report}, bool(report.get("silver", {}).get("failed")))

    @property
    def _instruction(self) -> str:
        return self.instruction or default_instruction()

    def _row(self, example: _Example) -> DatasetRow:
        return plain_row(example.id, TASK, parse_prompt(example.graph.tokens, self._instruction), example.linear)

    def _items(self, split: Split) -> Iterator[Item]:
        files, sentences = find_files(self.files[split]), find_files(self.sentences.get(split, []))
        if sentences and len(sentences) != len(files):
            counts = f"{len(sentences)} file(s) of {split} sentences for {len(files)} of graphs"
            raise RecipeError(f"data.sentences: has {counts}. Give one for each, in the same order.")
        for file, their_sentences in itertools.zip_longest(files, sentences):
            yield from items_with_sentences(file, their_sentences)


def _example(name: str, item: Item) -> _Example:
    graph = read_camr(item)
    if not graph.tokens:
        raise InputError("the graph has no sentence. Add a `# ::snt` line, or give it under `data.sentences`.")
    return _Example(name, graph, write_linear(graph))
