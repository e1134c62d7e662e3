"""Parsing into Chinese AMR, scored by Align-smatch with and without each aid."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.core.errors import InputError, RecipeError
from srllm.methods.camr_parsing import CamrParse, CamrParser, trained_instruction, trained_lexicon
from srllm.methods.model_section import LongDecoding
from srllm.metrics.align_smatch import METRIC
from srllm.metrics.graph_results import f1_of_totals
from srllm.metrics.intervals import Array
from srllm.models.base import Model
from srllm.scoring.base import GRAMMAR, Prediction, Tally, Task, Trial
from srllm.scoring.config import EvalConfig
from srllm.structures.camr.checks import check_camr
from srllm.structures.camr.grounding import ungrounded
from srllm.structures.camr.lexicon import LEXICON_FILE, Lexicon, load_lexicon
from srllm.structures.camr.writer import write_header, write_linear
from srllm.structures.findings import Finding
from srllm.structures.repairs import Repair
from srllm.structures.sentences import read_tokens

#: These read the same replies: as they are, after repair, and after ``srllm check --fix``.
RAW, REPAIRED, FIXED = "raw", "repaired", "fixed"
_COUNTS = ("matched", "predicted", "gold")


def conditions(task: Task) -> dict[str, str]:
    return dict.fromkeys((RAW, REPAIRED, FIXED, GRAMMAR), PLAIN)


def mode(model: Model, config: EvalConfig) -> str:
    if config.mode == "likelihood":
        raise RecipeError("eval.mode: a parser has no labels to choose among. Remove it, or use `generate`.")
    return "generate"


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    parser = _parser(trial)
    sentences = [read_tokens(row["prompt"][-1]["content"]) for row in rows]
    predictions = [_prediction(parse, trial.condition, parser.lexicon) for parse in parser.parse(sentences, advance)]
    references = [
        write_header(None, tokens) + row["completion"][0]["content"]
        for row, tokens in zip(rows, sentences, strict=True)
    ]
    result = METRIC.compute([found["prediction"] for found in predictions], references, per_item=True)
    for problem in result["problems"]:
        if problem["status"] in ("unproven", "unreadable"):
            faults = predictions[int(problem["id"]) - 1]["faults"]
            faults.append("unproven" if problem["status"] == "unproven" else "invalid")
    return [
        found | {count: item[count] for count in _COUNTS}
        for found, item in zip(predictions, result["items"], strict=True)
    ]


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = np.array([[row[count] for count in _COUNTS] for row in predictions], float)
    faults = Counter(dict.fromkeys(("invalid", "ungrounded"), 0))
    faults.update(fault for row in predictions for fault in row["faults"])
    return Tally(counts, {"f1": f1_of_totals, "precision": _precision, "recall": _recall}, faults)


def _parser(trial: Trial) -> CamrParser:
    """A checkpoint is run as ``srllm parse`` would run it. Any other model has the dataset's prompt and lexicon."""
    lexicon = trained_lexicon(trial.model)
    if lexicon is None and (trial.assets / LEXICON_FILE).is_file():
        lexicon = load_lexicon(trial.assets / LEXICON_FILE)
    return CamrParser(
        trial.model,
        trained_instruction(trial.model) or trial.task["instruction"],
        lexicon,
        trial.condition == GRAMMAR,
        LongDecoding(**trial.config.decoding.model_dump(exclude_unset=True)),
        trial.seed,
    )


def _prediction(parse: CamrParse, condition: str, lexicon: Lexicon | None) -> Prediction:
    graph = None if condition == RAW and parse.repairs else parse.graph
    if graph and condition == FIXED:
        graph = check_camr(graph, lexicon).graph
    try:
        linear, problem = graph and write_linear(graph), parse.problem
    except InputError as error:  # the model wrote tuples that are not connected, or nested without end
        graph, linear, problem = None, None, error.problem
    findings = ungrounded(graph, lexicon) if graph else []
    noted: list[Repair | Finding] = [*parse.repairs, *findings]
    faults = {
        "ungrounded": findings,
        "repaired": graph and parse.repairs,
        "cut_off": parse.finish == "length",
        parse.finish: parse.finish in ("overlong", "failed"),
    }
    return {
        "prediction": linear,
        "output": parse.output,
        "faults": [fault for fault, occurs in faults.items() if occurs],
        "problems": [problem] if problem else [found.problem for found in noted],
    }


def _precision(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 1].clip(min=1)


def _recall(totals: Array) -> Array:
    return totals[:, 0] / totals[:, 2].clip(min=1)
