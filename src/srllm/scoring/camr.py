"""Parsing into Chinese AMR, scored by Align-smatch with and without each aid."""

from collections.abc import Callable, Sequence

from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.core.errors import InputError
from srllm.methods.camr.parser import CamrParse, CamrParser, trained_instruction, trained_lexicon
from srllm.methods.model_section import LongDecoding
from srllm.metrics.align_smatch import METRIC
from srllm.scoring.base import GRAMMAR, Prediction, Tally, Task, Trial
from srllm.scoring.graphs import fault_of, faults_of, graph_tally, mode, with_counts
from srllm.structures.camr.checks import check_camr
from srllm.structures.camr.grounding import ungrounded
from srllm.structures.camr.lexicon import LEXICON_FILE, Lexicon, load_lexicon
from srllm.structures.camr.writer import write_header, write_linear
from srllm.structures.findings import Finding
from srllm.structures.repairs import Repair
from srllm.structures.sentences import read_tokens

__all__ = ["conditions", "mode", "predict", "tally"]

#: These read the same replies: as they are, after repair, and after ``srllm check --fix``.
RAW, REPAIRED, FIXED = "raw", "repaired", "fixed"


def conditions(task: Task) -> dict[str, str]:
    return dict.fromkeys((RAW, REPAIRED, FIXED, GRAMMAR), PLAIN)


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    parser = _parser(trial)
    sentences = [read_tokens(row["prompt"][-1]["content"]) for row in rows]
    predictions = [_prediction(parse, trial.condition, parser.lexicon) for parse in parser.parse(sentences, advance)]
    references = [
        write_header(None, tokens) + row["completion"][0]["content"]
        for row, tokens in zip(rows, sentences, strict=True)
    ]
    return with_counts(predictions, references, METRIC)


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    return graph_tally(predictions, always=("invalid", "ungrounded"))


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
        LongDecoding.of(trial.config.decoding),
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
    return {
        "prediction": linear,
        "output": parse.output,
        "faults": faults_of(parse.finish, ungrounded=findings, repaired=graph and parse.repairs),
        "fault": fault_of(parse.finish),
        "problems": [problem] if problem else [found.problem for found in noted],
    }
