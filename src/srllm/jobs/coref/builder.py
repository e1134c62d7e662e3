"""The ``data`` section for ``builder: coref``: documents' graphs as windows, each with its coreference chains."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pydantic import Field, model_validator

from srllm.core.config import SettingError
from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.reading import digest, file_digest
from srllm.data.builder import CorpusBuilder, hold_out
from srllm.data.dataset import DatasetRow, DatasetWriter, Manifest, plain_row
from srllm.jobs.coref.corpus import read_corpus
from srllm.jobs.coref.resolver import TASK, DocumentPass, describe
from srllm.jobs.coref.rules import VERSION
from srllm.jobs.coref.windows import (
    Cutter,
    PromptLayout,
    Window,
    WindowSettings,
    open_token_counter,
    wording_fingerprint,
)
from srllm.models.base import Reply
from srllm.structures.coref.chains import (
    LATER_LABELS,
    ROOT,
    SAME,
    Chain,
    Mention,
    Place,
    is_unlabelled,
    rooted,
    write_linear,
)
from srllm.structures.coref.documents import Document, DocumentSentence
from srllm.structures.coref.files import document_key, read_chain_file
from srllm.structures.items import read_tokens
from srllm.tasks.config import SPLITS, Split, SplitFiles
from srllm.tasks.loading import find_files

#: For each node, its mentions in the gold chains: the chain's position, the mention's, and the label.
_Index = Mapping[Place, Sequence[tuple[int, int, str]]]
#: The condition that needs no model.
RULES = "rules"


@dataclass(frozen=True)
class TrainingExample:
    window: Window
    answer: str


def training_examples(document: Document, layout: PromptLayout, left_out: Counter[str]) -> list[TrainingExample]:
    """An entity is carried only if earlier answers, or its wording, would bring it up: later gold never leaks."""
    gold, settings = document.chains or (), layout.settings
    index = defaultdict(list)
    for at, chain in enumerate(gold):
        for position, mention in enumerate(chain.mentions):
            index[mention.place].append((at, position, mention.label))
    document_pass, found = DocumentPass(document, layout), []
    while not document_pass.done:
        window = document_pass.window()
        answer = write_linear(_shown_chains(gold, index, window, layout.labels[0]))
        # The token that ends an answer takes room too.
        length = len(layout.counter.answer_ids([answer])[0]) + 1
        if not document_pass.take(window, Reply(answer, "stop" if length <= settings.answer_room else "length")):
            continue
        if length <= settings.answer_room:
            found.append(TrainingExample(window, answer))
        elif settings.overlong == "refuse":
            raise InputError(
                f"the answer for {window.name} of {document.id} has {length:,} tokens, and a window keeps "
                f"{settings.answer_room:,} for it. Raise `data.answer_tokens`, or set `data.overlong: skip`.",
                document.path,
                window.new[0].line,
            )
    faults = document_pass.resolution().faults
    left_out["overlong"] += faults["overlong"] + faults["cut_off"]
    return found


def _shown_chains(gold: Sequence[Chain], index: _Index, window: Window, label: str) -> list[Chain]:
    shown: dict[int, list[Mention]] = {}
    entries = sorted((*entry, place) for place in window.nodes for entry in index.get(place, ()))
    for at, _, own, place in entries:
        shown.setdefault(at, []).append(window.nodes[place].mention(own))
    chains = (rooted(gold[at].kind, mentions, label) for at, mentions in shown.items() if len(mentions) > 1)
    # The corpus's order of chains may rest on sentences that the window does not show.
    return sorted(chains, key=lambda chain: chain.mentions[0].sentence)


@dataclass(frozen=True)
class _Source:
    document: Document

    @property
    def sentence(self) -> str:
        """Two versions of one article open alike, and must stay on one side of a split."""
        return _text(self.document.sentences[0])


@dataclass(frozen=True)
class _Example:
    row: DatasetRow
    sentence: str


class Coref(CorpusBuilder, WindowSettings):
    """Trains a model to link the mentions in a document's graphs, and scores its chains."""

    #: The documents, as CAMR graphs or UMR.
    files: SplitFiles = Field(min_length=1)
    #: The chains of the documents in ``files``, which pair by id. UMR carries its own.
    chains: SplitFiles = Field(default_factory=dict)
    #: The model to be trained, as a folder or a Hub id, in whose tokens the windows are measured. Training rows need
    #: it.
    tokenizer: str | None = Field(default=None, min_length=1)
    #: The share of the training documents to hold out for testing, if there are no test files.
    test_fraction: float = Field(default=0, ge=0, lt=1)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if split := min(self.chains.keys() - self.files.keys(), default=None):
            raise SettingError("chains", f"has {split} chains, and `files` has no {split} documents. Add them.")
        if self.tokenizer is None and self.files.keys() != {"test"}:
            raise SettingError("tokenizer", "is missing. Name the model to be trained, whose tokens measure a window.")
        if self.test_fraction and ("test" in self.files or "train" not in self.files):
            raise SettingError("test_fraction", "needs training files, and no test files. Remove it.")
        return self

    def baselines(self) -> list[str]:
        return [RULES]

    def fingerprints(self) -> list[str]:
        patterns = [*self.files.values(), *self.chains.values()]
        return [wording_fingerprint(), *(file_digest(file) for group in patterns for file in find_files(group))]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        splits = self._split_documents(seed)
        labels = _labels(splits)
        task = describe(self, labels, self.instruction)
        layout = PromptLayout(self, open_token_counter(self.tokenizer), task["instruction"], labels)
        left_out = {split: _faults(split, documents) for split, documents in splits.items()}
        examples = {split: list(self._rows(split, splits[split], layout, left_out[split])) for split in splits}
        for split in (split for split in splits if left_out[split]["overlong"]):
            fate = "They are scored as having no mentions" if split == "test" else "They are left out"
            warn(f"{left_out[split]['overlong']:,} {split} sentence(s) or document(s) fit no window. {fate}.")
        if empty := [split for split in splits if not examples[split]]:
            raise InputError(f"no {empty[0]} document fits a window of {self.window:,} tokens. Raise `data.window`.")
        kept, report = self._chosen(examples, Counter(), seed)
        for split in SPLITS:
            writer.write(split, (example.row for example in kept.get(split, [])))
        tested = (chain for document in splits.get("test", ()) for chain in document.chains or ())
        task |= {
            "metric": "camr_coref",
            "labelled": labels != [SAME] and not is_unlabelled(tested),
            "tokenizer": self.tokenizer,
            "fits_itself": True,
            "versions": {RULES: VERSION},
            "credit": self.credit,
            "license": self.license,
        }
        report |= {
            "left_out": {split: dict(+counts) for split, counts in left_out.items() if +counts},
            "documents": {split: len(documents) for split, documents in splits.items()},
        }
        return Manifest({TASK: task}, {TASK: report})

    def _split_documents(self, seed: int) -> dict[Split, list[Document]]:
        splits = {split: list(map(_Source, self._read(split))) for split in SPLITS if split in self.files}
        if self.test_fraction:
            # The test documents do not depend on the seed, so that runs with different seeds can be compared.
            splits["train"], splits["test"] = hold_out(splits["train"], self.test_fraction, 0, "test_fraction")
        splits = self._with_validation(splits, seed)
        return {split: [source.document for source in splits[split]] for split in SPLITS if split in splits}

    def _read(self, split: Split) -> list[Document]:
        documents = read_corpus(find_files(self.files[split]), skip_broken=self.broken == "skip")
        if split in self.chains:
            return _with_chains(documents, self.chains[split], split)
        if bare := [document for document in documents if document.chains is None]:
            raise InputError(f"has graphs and no chains. Name their file under `data.chains.{split}`.", bare[0].path)
        return documents

    def _rows(
        self, split: Split, documents: Sequence[Document], layout: PromptLayout, left_out: Counter[str]
    ) -> Iterator[_Example]:
        """A test row is a whole document, since each of its windows depends on the model's answers before it."""
        for document in documents:
            if split == "test":
                # Without a tokenizer, only the model that is scored can tell what fits.
                left_out["overlong"] += Cutter(document, layout).skipped if self.tokenizer else 0
                yield _example(document.id, Window(document.sentences), write_linear(document.chains or ()), layout)
            else:
                for example in training_examples(document, layout, left_out):
                    yield _example(f"{document.id}:{example.window.name}", example.window, example.answer, layout)


def _example(name: str, window: Window, answer: str, layout: PromptLayout) -> _Example:
    return _Example(plain_row(name, TASK, window.prompt(layout.instruction), answer), _text(window.new[0]))


def _text(sentence: DocumentSentence) -> str:
    return "".join(read_tokens(sentence.words)) or digest(sentence.graph)


def _with_chains(documents: Sequence[Document], patterns: list[str], split: Split) -> list[Document]:
    keys = [document_key(document.id) for document in documents]
    found: dict[str, list[Chain]] = {}
    for file in find_files(patterns):
        for name, chains in read_chain_file(file, reference=True).documents.items():
            key = keys[0] if not name and len(keys) == 1 else document_key(name)
            if key not in keys:
                problem = f"has chains for {name or 'a document without an id'}, which is no {split} document."
                advice = f"A document's id, such as {documents[0].id}, is its file's name or its `# ::doc` line."
                raise InputError(f"{problem} {advice}", file)
            if found.setdefault(key, chains) is not chains:
                raise InputError(f"has chains for {name}, as an earlier file does. Keep one of them.", file)
    if bare := [one.id for one, key in zip(documents, keys, strict=True) if key not in found and one.chains is None]:
        warn(f"{len(bare):,} {split} document(s), such as {bare[0]}, are in no file of chains, so they have none.")
    return [
        replace(document, chains=tuple(found.get(key, document.chains or ())))
        for document, key in zip(documents, keys, strict=True)
    ]


def _faults(split: Split, documents: Sequence[Document]) -> Counter[str]:
    absent = [
        f"s{mention.sentence} {mention.variable} of {document.id}"
        for document in documents
        for chain in document.chains or ()
        for mention in chain.mentions
        if mention.place not in document.nodes
    ]
    if absent:
        fate = "No system can find them, and they are still scored" if split == "test" else "They are left out"
        warn(f"{len(absent):,} {split} mention(s), such as {absent[0]}, name no node of their sentence. {fate}.")
    return Counter(
        broken=sum(not sentence.nodes for document in documents for sentence in document.sentences),
        ungrounded=len(absent) + sum(document.dangling for document in documents),
    )


def _labels(splits: Mapping[Split, Sequence[Document]]) -> list[str]:
    """The labels that training shows after a root, the most common first; without training, the scheme's own."""
    counts = {
        split: Counter(
            mention.label
            for document in documents
            for chain in document.chains or ()
            for mention in chain.mentions
            if mention.label != ROOT
        )
        for split, documents in splits.items()
    }
    taught = counts.get("train", Counter()) + counts.get("validation", Counter())
    scheme = [SAME] if set(counts.get("test", ())) <= {SAME} else list(LATER_LABELS)
    return [label for label, _ in taught.most_common()] or scheme
