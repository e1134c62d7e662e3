"""What SARI, BLEU, chrF, ROUGE and FKGL share: counts for each item, and scores from the sums of those counts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from srllm.core.errors import InputError, option
from srllm.core.package import VERSION
from srllm.metrics.base import OtherFiles, as_texts, check_options, paired_texts, system_files, under_against
from srllm.metrics.significance import Score, bootstrap_interval, paired_test
from srllm.metrics.texts import read_paired, read_role
from srllm.structures.base import Entry


class Gold(NamedTuple):
    """What one prediction is scored against."""

    id: str
    references: Sequence[str] = ()
    source: str = ""


@dataclass(frozen=True)
class TextMetric:
    name: str
    count: Callable[[str, Gold], Sequence[float]]
    #: Systems are compared on the first.
    scores: Mapping[str, Score]
    settings: str
    has_references: bool = True
    has_sources: bool = False

    @property
    def file_options(self) -> list[str]:
        references = ["more_references", "reference_column"] * self.has_references
        return [*self._options, "by_position", "prediction_column", *references]

    @property
    def _options(self) -> list[str]:
        return ["against", "per_item", "interval", *["sources"] * self.has_sources]

    def compute(self, predictions: Any, references: Any = None, **options: Any) -> dict[str, Any]:
        """Score lists of texts. Each item has one reference, or a list of them."""
        check_options(options, self._options)
        sources = options.pop("sources", None)
        self._require(references, sources)
        own = _reference_lists(references) if self.has_references else []
        lists = {"references": [""] * len(own)} if self.has_references else {}
        lists |= {"sources": sources} if self.has_sources else {}
        texts = paired_texts(**lists, predictions=predictions, against=options.pop("against", None))
        sources = texts.get("sources")
        gold = [
            Gold(str(at + 1), own[at] if own else (), sources[at] if sources else "")
            for at in range(len(texts["predictions"]))
        ]
        return self._result(gold, list(texts.values())[len(lists) :], **options)

    def compute_files(
        self,
        predictions: str | Path,
        references: str | Path | None,
        more_references: Iterable[str | Path] = (),
        sources: str | Path | None = None,
        against: OtherFiles = None,
        by_position: bool = False,
        prediction_column: str | None = None,
        reference_column: str | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Score files with one text a line, or tables."""
        self._require(references, sources)
        path = references or predictions
        entries = (
            read_role(path, "reference", reference_column)
            if references
            else read_role(path, "prediction", prediction_column)
        )
        entries = _without_blank_end(entries)
        first = [entry.text for entry in entries]
        columns = [
            first,
            *(read_paired(one, entries, path, "reference", reference_column, by_position) for one in more_references),
        ]
        said = read_paired(sources, entries, path, "source", None, by_position) if sources else [""] * len(entries)
        gold = [
            Gold(entry.id or str(at + 1), [column[at] for column in columns] if references else (), said[at])
            for at, entry in enumerate(entries)
        ]
        systems = [
            first if file is path else read_paired(file, entries, path, "prediction", prediction_column, by_position)
            for file in system_files(predictions, against)
        ]
        return self._result(gold, systems, **options)

    def _require(self, references: object, sources: object) -> None:
        if self.has_references and references is None:
            raise InputError(f"{self.name} needs references. Give them after the predictions.")
        if not self.has_references and references is not None:
            raise InputError(f"{self.name} takes no references. Give the predictions alone.")
        if self.has_sources and sources is None:
            raise InputError(f"{self.name} needs the sentences that were simplified. Give them as {option('sources')}.")

    def _result(
        self, gold: Sequence[Gold], systems: Sequence[Sequence[str]], per_item: bool = False, interval: bool = False
    ) -> dict[str, Any]:
        # Where items have different numbers of references, files fill the gaps with empty lines.
        gold = [one._replace(references=[text for text in one.references if text.strip()]) for one in gold]
        if self.has_references and (lacking := next((one for one in gold if not one.references), None)):
            raise InputError(f"item {lacking.id} has no reference. Give it one, or remove it everywhere.")
        counts = [np.array([self.count(*pair) for pair in zip(texts, gold, strict=True)], float) for texts in systems]
        result, *others = (
            self._summary(*system, gold, per_item, interval) for system in zip(systems, counts, strict=True)
        )
        for other, theirs in zip(others, counts[1:], strict=True):
            other.update(paired_test(counts[0], theirs, next(iter(self.scores.values()))).as_result())
        sizes = {len(one.references) for one in gold}
        number = f"nrefs:{min(sizes) if len(sizes) == 1 else 'var'}|" * self.has_references
        return result | under_against(others) | {"signature": f"{self.name}|{number}{self.settings}|srllm:{VERSION}"}

    def _summary(
        self, texts: Sequence[str], counts: Any, gold: Sequence[Gold], per_item: bool, interval: bool
    ) -> dict[str, Any]:
        totals = counts.sum(axis=0, keepdims=True)
        result: dict[str, Any] = {key: float(score(totals)[0]) for key, score in self.scores.items()}
        empty = [one.id for one, text in zip(gold, texts, strict=True) if not text.strip()]
        result["empty"] = len(empty)
        result["problems"] = [{"id": name, "status": "empty", "detail": "there is no text."} for name in empty]
        if interval:
            result |= {f"{key}_interval": list(bootstrap_interval(counts, score)) for key, score in self.scores.items()}
        if per_item:
            values = {key: score(counts).tolist() for key, score in self.scores.items()}
            result["items"] = [{"id": one.id} | {key: values[key][at] for key in values} for at, one in enumerate(gold)]
        return result


def _reference_lists(references: Any) -> list[list[str]]:
    is_list = isinstance(references, Iterable) and not isinstance(references, str | bytes | Mapping | set)
    if not is_list or hasattr(references, "columns") or hasattr(references, "column_names"):
        raise InputError(f"references must be a list with a string or a list an item, not {type(references).__name__}.")
    return [
        as_texts(f"references[{at}]", item if isinstance(item, Iterable) and not isinstance(item, str) else [item])
        for at, item in enumerate(references)
    ]


def _without_blank_end(entries: list[Entry]) -> list[Entry]:
    last = max((at for at, entry in enumerate(entries) if entry.text.strip()), default=0)
    return entries[: last + 1]
