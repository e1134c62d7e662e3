"""Parsing into English AMR, scored by Smatch."""

from collections.abc import Callable, Sequence

from srllm.builders.dataset import PLAIN, DatasetRow
from srllm.methods.model_section import LongDecoding
from srllm.metrics.smatch import METRIC
from srllm.models.base import Conversation, Reply, Request
from srllm.models.trained import trained_task
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.graphs import fault_of, faults_of, graph_tally, mode, with_counts
from srllm.structures.amr.linear import as_penman, read_graph, write_graph

__all__ = ["conditions", "mode", "predict", "tally"]


def conditions(task: Task) -> dict[str, str]:
    return {PLAIN: PLAIN}


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    """A checkpoint is prompted as it was trained, and any other model as the dataset says."""
    instruction = trained_task(trial.model, "parse_amr").get("instruction")
    requests = [Request(_instructed(row["prompt"], instruction), trial.seed) for row in rows]
    decoding = LongDecoding.of(trial.config.decoding)
    replies = trial.model.generate(requests, decoding, lambda *_: advance(1))
    predictions = [_prediction(reply, trial.task["wiki"]) for reply in replies]
    references = [as_penman(row["completion"][0]["content"]) for row in rows]
    return with_counts(predictions, references, METRIC)


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    return graph_tally(predictions, always=("invalid",))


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
        "fault": fault_of(reply.finish),
        "problems": [reading.problem] if reading.problem else [repair.problem for repair in reading.repairs],
    }
