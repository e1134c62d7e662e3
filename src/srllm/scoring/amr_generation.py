"""Writing an AMR graph's sentence, scored by BLEU."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.core.console import warn
from srllm.methods.realisation import TASK, Manner, learnt_manner
from srllm.metrics.bleu import bleu, bleu_counts
from srllm.models.base import Request
from srllm.models.trained import trained_task
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.graphs import fault_of, faults_of, mode
from srllm.structures.amr.linear import as_penman
from srllm.structures.amr.masking import Masked, mask_graph, masks_in, restore
from srllm.structures.amr.text import read_amr

__all__ = ["conditions", "mode", "predict", "tally"]


def conditions(task: Task) -> dict[str, str]:
    return {PLAIN: PLAIN}


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """A checkpoint is prompted as it was trained, and any other model as the dataset says."""
    manner = learnt_manner(trial.model) or Manner(trial.task["instruction"], trial.task["variables"])
    trees = [read_amr(as_penman(row["prompt"][-1]["content"])) for row in rows]
    adds_masks = _needs_masks(trial)
    graphs = [mask_graph(tree) if adds_masks else Masked(tree, {}) for tree in trees]
    requests = [Request(manner.ask(graph.tree), trial.seed) for graph in graphs]
    replies = trial.model.generate(requests, trial.config.decoding, lambda *_: advance(1))
    predictions: list[Prediction] = []
    for graph, request, reply in zip(graphs, requests, replies, strict=True):
        given, written = set(masks_in(request.messages[-1]["content"])), set(masks_in(reply.text))
        faults = faults_of(reply.finish, dropped_mask=given - written, invented_mask=written - given)
        text = restore(reply.text, graph.names).text
        predictions.append({"prediction": text, "faults": faults, "fault": fault_of(reply.finish)})
    return predictions


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = np.array([bleu_counts(row["prediction"], row["reference"]) for row in predictions], float)
    return Tally(counts, {"bleu": bleu}, Counter(fault for row in predictions for fault in row["faults"]))


def _needs_masks(trial: Trial) -> bool:
    """Whether the model learnt masks that the rows lack. The other way round, the names are gone from the rows."""
    has_masks = trial.task["mask_entities"]
    learnt = trained_task(trial.model, TASK).get("mask_entities", has_masks)
    if has_masks and not learnt:
        advice = "Set `data.mask_entities: false` to score it as it was trained."
        warn(f"the model was trained on names, and is scored on masks such as ENTITY1. {advice}", once=True)
    return bool(learnt) and not has_masks
