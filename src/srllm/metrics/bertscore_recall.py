"""BERTScore recall (Zhang et al. 2020): how much of each reference's meaning its prediction keeps."""

import importlib.metadata
import os
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from srllm.core.errors import InputError
from srllm.core.package import VERSION
from srllm.metrics.base import PAIRING_OPTIONS, OtherFiles, check_options, paired_texts, system_files, under_against
from srllm.metrics.texts import read_paired, read_role
from srllm.structures.base import Entry

if TYPE_CHECKING:
    from srllm.metrics.significance import Array
    from srllm.metrics.token_matching import Matcher

DEFAULT_MODEL = "microsoft/deberta-xlarge-mnli"


@dataclass(frozen=True)
class RecallOptions:
    """The keywords that ``compute`` and ``compute_files`` share. None means the default."""

    model_type: str | os.PathLike[str] | None = None
    num_layers: int | None = None
    per_item: bool = False
    interval: bool = False

    def __post_init__(self) -> None:
        layers: object = self.num_layers
        if layers is not None and (not isinstance(layers, Integral) or int(layers) < 1):
            raise InputError(f"num_layers must be a whole number from 1, not {layers!r}.")
        if not isinstance(self.model_type, str | os.PathLike | None):
            raise InputError("model_type must be a model's folder or its Hub id, such as FacebookAI/roberta-base.")


class BertScoreRecall:
    file_options = (*PAIRING_OPTIONS, *RecallOptions.__annotations__)

    def compute(self, predictions: Iterable[str | None], references: Iterable[str], **options: Any) -> dict[str, Any]:
        """Score lists of texts, paired by position. For simplification, the references are the complex sentences."""
        check_options(options, ["against", *RecallOptions.__annotations__])
        texts = paired_texts(references=references, predictions=predictions, against=options.pop("against", None))
        gold, *systems = texts.values()
        return _result([Entry(at, None, text) for at, text in enumerate(gold, 1)], systems, RecallOptions(**options))

    def compute_files(
        self,
        predictions: str | Path,
        references: str | Path | None,
        against: OtherFiles = None,
        by_position: bool = False,
        prediction_column: str | None = None,
        reference_column: str | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Score files with one text a line, or tables."""
        if references is None:
            raise InputError("bertscore_recall needs references. Name their file after that of the predictions.")
        gold = read_role(references, "reference", reference_column, or_source=True)
        while len(gold) > 1 and not gold[-1].text.strip():
            gold.pop()
        systems = [
            read_paired(path, gold, references, column=prediction_column, by_position=by_position)
            for path in system_files(predictions, against)
        ]
        return _result(gold, systems, RecallOptions(**options))


def _result(gold: Sequence[Entry], systems: Sequence[Sequence[str]], options: RecallOptions) -> dict[str, Any]:
    from srllm.metrics.significance import paired_test
    from srllm.metrics.token_matching import open_matcher

    model = str(options.model_type or DEFAULT_MODEL)
    matcher = open_matcher(model, options.num_layers and int(options.num_layers))
    result, *others = (_summary(matcher, predictions, gold, options) for predictions in systems)
    for other in others:
        test = paired_test(_rows(result["recall"]), _rows(other["recall"]), _mean_of_totals)
        other.update(test.as_result())
    result |= under_against(others)
    versions = "|".join(f"{name}:{importlib.metadata.version(name)}" for name in ("bert-score", "transformers"))
    settings = f"model:{model}|layer:{matcher.layers}|idf:no|rescaled:no"
    return result | {"signature": f"bertscore_recall|{settings}|{versions}|srllm:{VERSION}"}


def _summary(
    matcher: "Matcher", predictions: Sequence[str], gold: Sequence[Entry], options: RecallOptions
) -> dict[str, Any]:
    from srllm.metrics.significance import bootstrap_interval

    recalls = matcher.recalls(predictions, [entry.text for entry in gold])
    ids = [entry.id or str(position) for position, entry in enumerate(gold, 1)]
    problems = [
        {"id": name, **problem}
        for name, prediction, entry in zip(ids, predictions, gold, strict=True)
        if (problem := _problem(matcher, {"the prediction": prediction, "the reference": entry.text}))
    ]
    summary = {"mean": statistics.fmean(recalls), "median": statistics.median(recalls), "recall": recalls}
    counts = {status: sum(problem["status"] == status for problem in problems) for status in ("empty", "cut")}
    result: dict[str, Any] = {**summary, **counts, "problems": problems}
    if options.interval:
        result["mean_interval"] = list(bootstrap_interval(_rows(recalls), _mean_of_totals))
    if options.per_item:
        result["items"] = [{"id": name, "recall": recall} for name, recall in zip(ids, recalls, strict=True)]
    return result


def _problem(matcher: "Matcher", texts: dict[str, str]) -> dict[str, str] | None:
    encoding = matcher.encoding
    if empty := [side for side, text in texts.items() if encoding.is_empty(text)]:
        return {"status": "empty", "detail": f"there is no text in {' or '.join(empty)}."}
    if cut := [side for side, text in texts.items() if encoding.is_cut(text)]:
        detail = f"the model reads only the first {encoding.model_max_length:,} tokens of {' and '.join(cut)}."
        return {"status": "cut", "detail": detail}
    return None


def _rows(recalls: Sequence[float]) -> list[tuple[float, int]]:
    return [(recall, 1) for recall in recalls]


def _mean_of_totals(totals: "Array") -> "Array":
    return totals[:, 0] / totals[:, 1]


METRIC = BertScoreRecall()
