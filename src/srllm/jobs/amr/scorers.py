"""Scoring English AMR: a parser by Smatch, and a generator by BLEU."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.core.logging import warn
from srllm.data.dataset import DatasetRow, Prediction, Task
from srllm.jobs.amr.report import graph_view, sentence_view
from srllm.metrics.bleu import bleu, bleu_counts
from srllm.metrics.smatch import METRIC
from srllm.models.base import Conversation, Reply, Request
from srllm.models.cache import trained_task
from srllm.models.config import LongDecoding
from srllm.parsing.generator import TASK, GraphPrompt, learnt_prompt
from srllm.scoring.examples import sentence_bleus
from srllm.scoring.scorer import EvalJob, ItemStats, Scorer, faults_of, graph_stats, retry_mark, with_counts
from srllm.structures.amr.codec import as_penman, read_amr, read_graph, write_graph
from srllm.structures.amr.masking import Masked, mask_graph, masks_in, restore


def _predict_graphs(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """A checkpoint is prompted as it was trained, and any other model as the dataset says."""
    instruction = trained_task(job.model, "parse_amr").get("instruction")
    requests = [Request(_instructed(row["prompt"], instruction), job.seed) for row in rows]
    decoding = LongDecoding.of(job.config.decoding)
    replies = job.model.generate(requests, decoding, lambda *_: advance(1))
    predictions = [_prediction(reply, job.task["wiki"]) for reply in replies]
    references = [as_penman(row["completion"][0]["content"]) for row in rows]
    return with_counts(predictions, references, METRIC)


def _graph_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    return graph_stats(predictions, always=("invalid",))


def _instructed(prompt: Conversation, instruction: str | None) -> Conversation:
    if instruction is None:
        return prompt
    return [{"role": "system", "content": instruction}, *(message for message in prompt if message["role"] != "system")]


def _prediction(reply: Reply, wiki: bool) -> Prediction:
    reading = read_graph(reply.text)
    return {
        "prediction": reading.graph and write_graph(reading.graph, variables=True, wiki=wiki),
        "output": reply.text,
        "faults": faults_of(reply.finish, repaired=reading.repairs),
        "fault": retry_mark(reply.finish),
        "error": reply.error,
        "problems": [reading.problem] if reading.problem else [repair.problem for repair in reading.repairs],
    }


def _predict_sentences(job: EvalJob, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """A checkpoint is prompted as it was trained, and any other model as the dataset says."""
    prompt = learnt_prompt(job.model) or GraphPrompt(job.task["instruction"], job.task["variables"])
    trees = [read_amr(as_penman(row["prompt"][-1]["content"])) for row in rows]
    adds_masks = _needs_masks(job)
    graphs = [mask_graph(tree) if adds_masks else Masked(tree, {}) for tree in trees]
    requests = [Request(prompt.ask(graph.tree), job.seed) for graph in graphs]
    replies = job.model.generate(requests, job.config.decoding, lambda *_: advance(1))
    predictions: list[Prediction] = []
    for graph, request, reply in zip(graphs, requests, replies, strict=True):
        given, written = set(masks_in(request.messages[-1]["content"])), set(masks_in(reply.text))
        faults = faults_of(reply.finish, dropped_mask=given - written, invented_mask=written - given)
        text = restore(reply.text, graph.names).text
        predictions.append(
            {"prediction": text, "faults": faults, "fault": retry_mark(reply.finish), "error": reply.error}
        )
    return predictions


def _sentence_stats(task: Task, predictions: Sequence[Prediction]) -> ItemStats:
    counts = np.array([bleu_counts(row["prediction"], row["reference"]) for row in predictions], float)
    return ItemStats(counts, {"bleu": bleu}, Counter(fault for row in predictions for fault in row["faults"]))


def _needs_masks(job: EvalJob) -> bool:
    """Whether the model learnt masks that the rows lack. The other way round, the names are gone from the rows."""
    has_masks = job.task["mask_entities"]
    learnt = trained_task(job.model, TASK).get("mask_entities", has_masks)
    if has_masks and not learnt:
        advice = "Set `data.mask_entities: false` to score it as it was trained."
        warn(f"the model was trained on names, and is scored on masks such as ENTITY1. {advice}", once=True)
    return bool(learnt) and not has_masks


PARSING = Scorer(predict=_predict_graphs, tally=_graph_stats, view=graph_view)
GENERATION = Scorer(predict=_predict_sentences, tally=_sentence_stats, view=sentence_view, row_scores=sentence_bleus)
