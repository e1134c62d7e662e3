"""Writing an AMR graph's sentence, scored by BLEU."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.methods.realisation import Manner, learnt_manner
from srllm.metrics.bleu import bleu, bleu_counts
from srllm.models.base import Request
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.graphs import faults_of, mode
from srllm.structures.amr.linear import as_penman
from srllm.structures.amr.masking import masks_in
from srllm.structures.amr.text import read_amr

__all__ = ["conditions", "mode", "predict", "tally"]


def conditions(task: Task) -> dict[str, str]:
    return {PLAIN: PLAIN}


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """A checkpoint is prompted as it was trained, and any other model as the dataset says."""
    manner = learnt_manner(trial.model) or Manner(trial.task["instruction"], trial.task["variables"])
    graphs = [row["prompt"][-1]["content"] for row in rows]
    requests = [Request(manner.ask(read_amr(as_penman(graph))), trial.seed) for graph in graphs]
    replies = trial.model.generate(requests, trial.config.decoding, lambda *_: advance(1))
    predictions: list[Prediction] = []
    for graph, reply in zip(graphs, replies, strict=True):
        given, written = set(masks_in(graph)), set(masks_in(reply.text))
        faults = faults_of(reply.finish, dropped_mask=given - written, invented_mask=written - given)
        predictions.append({"prediction": reply.text, "faults": faults})
    return predictions


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = np.array([bleu_counts(row["prediction"], row["reference"]) for row in predictions], float)
    return Tally(counts, {"bleu": bleu}, Counter(fault for row in predictions for fault in row["faults"]))
