"""Parsing into Chinese AMR, scored by Align-smatch with and without each aid."""

from collections.abc import Callable, Sequence

from srllm.core.errors import InputError
from srllm.data.dataset import PLAIN, DatasetRow, Prediction, Task
from srllm.jobs.camr.parser import CamrParse, CamrParser, trained_instruction, trained_lexicon
from srllm.jobs.camr.report import camr_view
from srllm.metrics.align_smatch import METRIC
from srllm.models.config import LongDecoding
from srllm.scoring.scorer import GRAMMAR, EvalJob, ItemStats, Scorer, faults_of, graph_stats, retry_mark, with_counts
from srllm.structures.camr.checks import LEXICON_FILE, Lexicon, check_camr, load_lexicon, ungrounded
from srllm.structures.camr.writer import write_header, write_linear
from srllm.structures.items import read_tokens
from srllm.structures.repairs import Finding, Repair

#: These read the same replies: as they are, after repair, and after ``srllm check --fix``.
RAW, REPAIRED, FIXED = "raw", "repaired", "fixed"


def conditions(task: Task) -> dict[str, str]:
    return dict.fromkeys((RAW, REPAIRED, FIXED, GRAMMAR), PLAIN)


def predict(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    parser = _parser(job)
    sentences = [read_tokens(row["prompt"][-1]["content"]) for row in rows]
    predictions = [_prediction(parse, job.condition, parser.lexicon) for parse in parser.parse(sentences, advance)]
    references = [
        write_header(None, tokens) + row["completion"][0]["content"]
        for row, tokens in zip(rows, sentences, strict=True)
    ]
    return with_counts(predictions, references, METRIC)


def tally(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    return graph_stats(predictions, always=("invalid", "ungrounded"))


def _parser(job: EvalJob) -> CamrParser:
    """A checkpoint is run as ``srllm parse`` would run it. Any other model has the dataset's prompt and lexicon."""
    lexicon = trained_lexicon(job.model)
    if lexicon is None and (job.assets / LEXICON_FILE).is_file():
        lexicon = load_lexicon(job.assets / LEXICON_FILE)
    return CamrParser(
        job.model,
        trained_instruction(job.model) or job.task["instruction"],
        lexicon,
        job.condition == GRAMMAR,
        LongDecoding.of(job.config.decoding),
        job.seed,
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
        "fault": retry_mark(parse.finish),
        "problems": [problem] if problem else [found.problem for found in noted],
    }


SCORER = Scorer(conditions=conditions, predict=predict, tally=tally, view=camr_view)
