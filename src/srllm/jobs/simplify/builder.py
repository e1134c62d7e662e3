"""The ``data`` section for ``builder: simplify``: complex sentences, their references, and the systems to compare."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_serializer, model_validator

from srllm.core.config import InputPath, InputPaths, SettingError, as_list
from srllm.core.errors import InputError, unknown
from srllm.core.logging import warn
from srllm.core.reading import digest, file_digest, first_lines, read_lines
from srllm.core.tables import has_header, holds_records, is_table, read_table
from srllm.core.writing import write_jsonl
from srllm.data.builder import Builder, sample
from srllm.data.dataset import DatasetRow, DatasetWriter, Manifest, plain_row
from srllm.jobs.simplify.results import METHODS, PROMPTS, SimplifierConfig
from srllm.jobs.simplify.simplifier import Simplifier
from srllm.metrics.simplicity import BertScoreConfig, SimplicityMeter
from srllm.metrics.texts import read_paired, read_texts
from srllm.models.base import Model
from srllm.structures.base import Entry
from srllm.structures.english import readable
from srllm.tasks.loading import find_files

#: The credit and licence of the corpora that are known by name.
CORPORA = {
    "websplit": ("WebSplit (Narayan, Gardent, Cohen and Shimorina 2017)", "MIT; its text comes from WebNLG"),
    "wikisplit": ("WikiSplit (Botha, Faruqui, Alex, Baldridge and Das 2018)", "CC BY-SA 4.0"),
    "bisect": ("BiSECT (Kim, Maddela, Kriz, Xu and Callison-Burch 2021)", "none of its own; its text comes from OPUS"),
    "hsplit": ("HSplit (Sulem, Abend and Rappoport 2018), on the sentences of Xu et al. (2016)", "CC BY-SA 3.0"),
}
_SENTENCE_COLUMNS = ("complex", "complex_sentence", "source", "sentence", "text")
_REFERENCE_COLUMNS = ("simple", "reference", "target")
#: A cell as a spreadsheet saves it.
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
COPY, HUMAN = "copy", "human"
#: The dataset's file of what other systems and people wrote, by row and condition.
OUTPUTS_FILE = "outputs.jsonl"
#: It becomes part of a file's name.
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=60)]


@dataclass(frozen=True)
class ComplexSentence:
    id: str
    sentence: str
    references: tuple[str, ...]
    outputs: Mapping[str, str]


@dataclass(frozen=True)
class Corpus:
    examples: list[ComplexSentence]
    #: Lines with no sentence, which were left out along with their references and outputs.
    blank: int
    #: Lines that only gave a further reference for the sentence above.
    repeated: int


def read_corpus(path: str, references: Sequence[Path], outputs: Mapping[str, str], *, repeats: bool) -> Corpus:
    """Sentences and references are made readable; outputs stay as they were written.

    With ``repeats``, a sentence is listed once for each of its references, and has one output. Its first line counts.
    """
    entries, own = _read_sentences(path)
    columns = [*([own] if own else []), *(read_paired(file, entries, path) for file in references)]
    lines = list(zip(entries, *columns, strict=True))
    if repeats and columns:
        lines = [next(group) for _, group in itertools.groupby(lines, key=lambda line: line[0].text)]
    listed = [line[0] for line in lines]
    written = {name: read_paired(file, listed, path) for name, file in outputs.items()}
    examples: dict[str, ComplexSentence] = {}
    for at, (entry, *texts) in enumerate(lines):
        name = entry.id or str(at + 1)
        if name in examples:
            raise InputError(f"has the id {name} twice. Give each sentence its own.", path, entry.line)
        if sentence := readable(entry.text):
            theirs = {system: lines[at] for system, lines in written.items()}
            examples[name] = ComplexSentence(name, sentence, tuple(map(readable, texts)), theirs)
    if not examples:
        raise InputError("has no sentence. Give one a line.", path)
    return Corpus(list(examples.values()), len(lines) - len(examples), len(entries) - len(lines))


def _read_sentences(path: str) -> tuple[list[Entry], list[str]]:
    """The sentences, and their references if the file has them."""
    if _is_pairs(path):
        entries, references = _read_pairs(path)
    else:
        entries, references = read_texts(path, _SENTENCE_COLUMNS), []
        if is_table(path, _SENTENCE_COLUMNS) and _has_references(path):
            references = [entry.text for entry in read_texts(path, (*_REFERENCE_COLUMNS, *_SENTENCE_COLUMNS))]
    while len(entries) > 1 and not entries[-1].text.strip():
        entries.pop()
    return entries, references[: len(entries)]


def _has_references(path: str) -> bool:
    return any(column in row.values for row in read_table(path, _SENTENCE_COLUMNS) for column in _REFERENCE_COLUMNS)


def _is_pairs(path: str) -> bool:
    """WikiSplit has a sentence, a tab and its reference on each line, and no header."""
    if holds_records(path) or has_header(path, _SENTENCE_COLUMNS, alone=True):
        return False
    return any("\t" in line for line in first_lines(path))


def _read_pairs(path: str) -> tuple[list[Entry], list[str]]:
    entries, references = [], []
    for number, line in read_lines(path):
        cells = line.strip().split("\t") if line.strip() else ["", ""]
        if len(cells) != 2 or (cells[0] and len(cells[0].split()) == 1):
            problem = "should be a sentence, a tab and its reference, as in WikiSplit. For other columns, add a header"
            raise InputError(f"{problem} that calls these `complex` and `simple`.", path, number)
        sentence, reference = (cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells)
        entries.append(Entry(number, None, sentence))
        references.append(reference)
    return entries, references


def _known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(unknown("method", name, METHODS))
    return name


Method = Annotated[str, AfterValidator(_known_method)]


class Variant(SimplifierConfig):
    """A method with some settings of its own. The rest are the section's."""

    #: The method that these settings apply to.
    method: Method = "amrs3"


class Simplify(Builder, SimplifierConfig):
    """Splits long sentences by each of several methods, and scores them beside other systems' outputs.

    Each system is a condition, and its mean recall is tested against the first condition's. That is the exact
    ``copy``, unless ``eval.conditions`` leaves it out. Recall is not rescaled. The table also counts the outputs that
    are ``unchanged``, ``empty``, ``cut`` at BERTScore's length limit or ``uncounted`` by L2SCA, and each flag.
    """

    #: The task's name. ``websplit``, ``wikisplit``, ``bisect`` and ``hsplit`` bring their own ``credit`` and
    #: ``license``.
    corpus: Name = "sentences"
    #: The file of long sentences: one a line, WikiSplit's ``test.tsv``, or a table with a column ``complex``,
    #: ``source``, ``sentence`` or ``text``. A table may have references under ``simple``, ``reference`` or ``target``.
    sentences: InputPath
    #: People's simplifications, in line with the sentences. SARI and BLEU are measured against them, and they are also
    #: scored as the systems ``human``, ``human2`` and so on.
    references: InputPaths = Field(default_factory=list)
    #: Use a sample of this size from all over the corpus. It is the same at every seed.
    max_rows: PositiveInt | None = None
    #: The methods to run. All but ``syntax`` and ``amrs3`` prompt the recipe's ``model``.
    methods: Annotated[list[Method], BeforeValidator(as_list)] = Field(default_factory=list)
    #: Further methods by name, each with settings of its own, such as ``{coarse: {method: amrs3, rule3: false}}``.
    variants: dict[Name, Variant] = Field(default_factory=dict)
    #: Other systems to score, by name. A file has one output a line, or is a table with a column ``prediction``,
    #: ``output``, ``text`` or ``sentence``.
    outputs: dict[Name, InputPath] = Field(default_factory=dict)
    #: The encoder that measures how much of the meaning is kept.
    bertscore: BertScoreConfig = BertScoreConfig()
    #: Who made the corpus, for the dataset's card.
    credit: str | None = None
    #: The corpus's licence, for the dataset's card.
    license: str | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        taken = {COPY}
        for key, names in (("methods", self.methods), ("variants", self.variants), ("outputs", self.outputs)):
            for name in map(str.lower, names):  # some file systems ignore case
                if name in taken or is_human(name):
                    raise SettingError(key, f"the name {name!r} is taken. Give each system its own.")
                taken.add(name)
        return self

    @field_serializer("variants")
    def _only_what_was_set(self, variants: dict[str, Variant]) -> dict[str, Any]:
        """A default that was saved with the run would hide the section's setting."""
        return {name: variant.model_dump(mode="json", exclude_unset=True) for name, variant in variants.items()}

    def baselines(self) -> list[str]:
        unprompted = [name for name, (method, _) in self._systems().items() if method not in PROMPTS]
        humans = _human_names(1 + len(find_files(self.references)))
        return [COPY, *unprompted, *self.outputs, *humans]

    def fingerprints(self) -> list[str]:
        files = [self.sentences, *map(str, find_files(self.references)), *self.outputs.values()]
        digests = [file_digest(file) for file in files]
        self._read()  # files that do not line up should be found before large models are fetched
        return [*digests, digest(self._scoring())]

    def build(self, writer: DatasetWriter, seed: int) -> Manifest:
        corpus = self._read()
        if corpus.blank:
            warn(f"{self.sentences}: left out {corpus.blank:,} empty line(s), with their references and outputs.")
        # The rows do not depend on the seed, so that runs with different seeds can be compared.
        kept = sample(corpus.examples, self.max_rows, 0)
        writer.write("test", map(self._row, kept))
        humans = _human_names(len(kept[0].references))
        if stored := [*self.outputs, *humans]:
            lines = (
                {"id": one.id, "outputs": {**one.outputs, **dict(zip(humans, one.references, strict=True))}}
                for one in kept
            )
            write_jsonl(writer.asset(OUTPUTS_FILE), lines)
        credit, licence = CORPORA.get(self.corpus, (None, None))
        scoring = self._scoring()
        task = {
            "instruction": "Rewrite the sentence as short, simple sentences that keep its meaning.",
            "metric": "simplification",
            "conditions": [COPY, *scoring["systems"], *stored],
            **scoring,
            "credit": self.credit or credit,
            "license": self.license or licence,
        }
        report = {
            "left_out": {"test": {"blank": corpus.blank}} if corpus.blank else {},
            "further_references": corpus.repeated,
            "over_the_cap": len(corpus.examples) - len(kept),
            "references": len(humans),
            "signature": SimplicityMeter(self.bertscore).signature,
        }
        return Manifest({self.corpus: task}, {self.corpus: report})

    def _read(self) -> Corpus:
        return read_corpus(self.sentences, find_files(self.references), self.outputs, repeats=self.corpus == "websplit")

    def _systems(self) -> dict[str, tuple[str, SimplifierConfig]]:
        """Each method and variant, by its condition."""
        keys = SimplifierConfig.model_fields.keys()
        shared = SimplifierConfig(**{key: getattr(self, key) for key in keys})
        systems = {method: (method, shared) for method in self.methods}
        for name, variant in self.variants.items():
            own = {key: getattr(variant, key) for key in keys & variant.model_fields_set}
            systems[name] = (variant.method, shared.model_copy(update=own))
        return systems

    def _scoring(self) -> dict[str, Any]:
        """Scores are kept for as long as this stays the same. Raises if one of the models cannot be had."""
        systems = {
            name: {
                "method": method,
                "settings": settings.as_record(),
                "fingerprint": _checked_fingerprint(method, settings),
            }
            for name, (method, settings) in self._systems().items()
        }
        return {
            "systems": systems,
            "bertscore": self.bertscore.model_dump(),
            "judge": SimplicityMeter(self.bertscore).fingerprint,
        }

    def _row(self, example: ComplexSentence) -> DatasetRow:
        prompt = [{"role": "user", "content": example.sentence}]
        return plain_row(example.id, self.corpus, prompt, next(iter(example.references), ""))


def _checked_fingerprint(method: str, settings: SimplifierConfig) -> str:
    """It covers all but the recipe's own model, which the run checks and keeps track of."""
    return Simplifier(method, settings, cast(Model, SimpleNamespace(fingerprint=""))).fingerprint


def is_human(condition: str) -> bool:
    return condition.rstrip("0123456789") == HUMAN


def _human_names(count: int) -> list[str]:
    return [HUMAN, *(f"{HUMAN}{number}" for number in range(2, count + 1))][:count]
