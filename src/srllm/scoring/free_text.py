"""Writing a text, such as a translation, scored by corpus BLEU."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from srllm.builders.dataset import DatasetRow
from srllm.metrics.bleu import bleu, bleu_counts
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.replying import conditions as conditions
from srllm.scoring.replying import faults, first_input, read_replies
from srllm.scoring.replying import mode as mode
from srllm.tasks.replies import read_text


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    def read(reply: str, row: DatasetRow) -> str | None:
        quotes = re.search('["“”„«»]', first_input(trial.task, row))
        return read_text(reply, trial.task["answer_name"], quoted_input=bool(quotes))

    return read_replies(trial, rows, advance, read)


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = np.array([bleu_counts(row["prediction"] or "", row["reference"]) for row in predictions], float)
    return Tally(counts, {"bleu": bleu}, faults(predictions))
