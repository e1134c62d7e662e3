"""The ``data`` section for ``builder: simplify``: complex sentences, and the systems to compare on them."""

from types import SimpleNamespace
from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_serializer, model_validator

from srllm.builders.base import Builder
from srllm.builders.corpus import sample
from srllm.builders.dataset import DatasetRow, DatasetWriter, Manifest, plain_row
from srllm.builders.simplify_corpora import CORPORA, Corpus, Example, read_corpus
from srllm.core.atomic import write_jsonl
from srllm.core.config import InputPath, InputPaths, SettingError, as_list
from srllm.core.console import warn
from srllm.core.digest import digest, file_digest
from srllm.core.errors import unknown
from srllm.methods.simplification.config import METHODS, PROMPTS, SimplifierConfig
from srllm.methods.simplification.simplifier import Simplifier
from srllm.metrics.rewriting import BertScoreConfig, Judge
from srllm.models.base import Model
from srllm.tasks.sources import find_files

COPY, HUMAN = "copy", "human"
#: The dataset's file of what other systems and people wrote, by row and condition.
OUTPUTS_FILE = "outputs.jsonl"


def _known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(unknown("method", name, METHODS))
    return name


Method = Annotated[str, AfterValidator(_known_method)]
#: It becomes part of a file's name.
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=60)]


class Variant(SimplifierConfig):
    """A method with some settings of its own. The rest are the section's."""

    method: Method = "amrs3"


class Simplify(Builder, SimplifierConfig):
    corpus: Name = "sentences"
    sentences: InputPath
    references: InputPaths = Field(default_factory=list)
    max_rows: PositiveInt | None = None
    methods: Annotated[list[Method], BeforeValidator(as_list)] = Field(default_factory=list)
    variants: dict[Name, Variant] = Field(default_factory=dict)
    outputs: dict[Name, InputPath] = Field(default_factory=dict)
    bertscore: BertScoreConfig = BertScoreConfig()
    credit: str | None = None
    license: str | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        taken = {COPY}
        for key, names in (("methods", self.methods), ("variants", self.variants), ("outputs", self.outputs)):
            for name in map(str.lower, names):  # some file systems ignore case
                if name in taken or name.rstrip("0123456789") == HUMAN:
                    raise SettingError(key, f"the name {name!r} is taken. Give each system its own.")
                taken.add(name)
        return self

    @field_serializer("variants")
    def _only_what_was_set(self, variants: dict[str, Variant]) -> dict[str, Any]:
        """A default that was saved with the run would hide the section's setting."""
        return {name: variant.model_dump(mode="json", exclude_unset=True) for name, variant in variants.items()}

    def baselines(self) -> list[str]:
        graph_based = [name for name, (method, _) in self._systems().items() if method not in PROMPTS]
        humans = _human_names(1 + len(find_files(self.references)))
        return [COPY, *graph_based, *self.outputs, *humans]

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
            "signature": Judge(self.bertscore).signature,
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
                "settings": settings.model_dump(mode="json"),
                "fingerprint": _checked_fingerprint(method, settings),
            }
            for name, (method, settings) in self._systems().items()
        }
        return {
            "systems": systems,
            "bertscore": self.bertscore.model_dump(),
            "judge": Judge(self.bertscore).fingerprint,
        }

    def _row(self, example: Example) -> DatasetRow:
        prompt = [{"role": "user", "content": example.sentence}]
        return plain_row(example.id, self.corpus, prompt, next(iter(example.references), ""))


def _checked_fingerprint(method: str, settings: SimplifierConfig) -> str:
    """It covers all but the recipe's own model, which the run checks and keeps track of."""
    return Simplifier(method, settings, cast(Model, SimpleNamespace(fingerprint=""))).fingerprint


def _human_names(count: int) -> list[str]:
    return [HUMAN, *(f"{HUMAN}{number}" for number in range(2, count + 1))][:count]
