"""Measuring rewritten sentences on their words alone: how much meaning they keep, and how complex they are."""

import functools
import importlib.metadata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field, PositiveInt, model_validator

from srllm.core.config import Section
from srllm.core.reading import digest
from srllm.metrics import bertscore_recall, l2sca
from srllm.metrics.l2sca import COUNTS, count_units
from srllm.models.cache import Store
from srllm.parsing.spacy_model import MODEL
from srllm.parsing.spacy_parser import SpacyParser
from srllm.structures.english import RULES, evened

#: One pipeline serves every system.
_spacy = functools.cache(SpacyParser)


class BertScoreConfig(Section):
    """The keys of the ``bertscore_recall`` metric. A name alone stands for ``model_type``."""

    #: The encoder, as a folder or a Hub id.
    model_type: str = Field(default=bertscore_recall.DEFAULT_MODEL, min_length=1)
    #: The layer whose embeddings are matched. By default it is the one that ``bert-score`` lists for the model.
    num_layers: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"model_type": value} if isinstance(value, str) else value


@dataclass(frozen=True)
class Measurement:
    #: The text as it was measured.
    evened: str
    is_unchanged: bool
    recall: float
    #: L2SCA's nine counts.
    counts: dict[str, int]
    #: Of ``empty``, ``cut`` (for BERTScore) and ``uncounted`` (too long or too deep for L2SCA).
    faults: tuple[str, ...]


@dataclass(frozen=True)
class SimplicityMeter:
    """Keeps what it measured on disk, so that adding a system to a table does not measure the others again."""

    config: BertScoreConfig

    @functools.cached_property
    def signature(self) -> str:
        from srllm.metrics.token_matching import open_matcher

        layer = open_matcher(self.config.model_type, self.config.num_layers).layers
        recall = f"model:{self.config.model_type}|layer:{layer}|idf:no|rescaled:no"
        return f"evened:{RULES}|{recall}|counts:proxy|parser:{MODEL}-{importlib.metadata.version(MODEL)}|split:stops"

    @functools.cached_property
    def fingerprint(self) -> str:
        """Raises if either model cannot be had."""
        from srllm.models.checkpoint import find_checkpoint

        return digest(_spacy().fingerprint, find_checkpoint(self.config.model_type).fingerprint, self.signature)

    def measure(self, texts: Sequence[str], sources: Sequence[str]) -> list[Measurement]:
        pairs = [(evened(text, source), evened(source, source)) for text, source in zip(texts, sources, strict=True)]
        keys = [digest(self.fingerprint, pair) for pair in pairs]
        store = Store("rewritings")
        known = store.get(keys)
        if missing := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}:
            found = dict(zip(missing, self._values(list(missing.values())), strict=True))
            store.put(found)
            known |= found
        return [
            Measurement(text, text == source, known[key]["recall"], known[key]["counts"], tuple(known[key]["faults"]))
            for key, (text, source) in zip(keys, pairs, strict=True)
        ]

    def _values(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
        texts, sources = zip(*pairs, strict=True)
        result = bertscore_recall.METRIC.compute(texts, sources, **self.config.model_dump())
        values = []
        for recall, trees in zip(result["recall"], l2sca.proxy_trees(_spacy(), texts), strict=True):
            counts = sum(map(count_units, trees or []), Counter[str]())
            faults = ["uncounted"] if trees is None else []
            values.append({"recall": recall, "counts": {unit: counts[unit] for unit in COUNTS}, "faults": faults})
        for problem in result["problems"]:
            values[int(problem["id"]) - 1]["faults"].append(problem["status"])
        return values
