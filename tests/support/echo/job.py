"""A toy job, added as CONTRIBUTING.md says: the model is to repeat a word."""

from collections import Counter
from pathlib import Path

import numpy as np

from srllm.data.builder import Builder
from srllm.data.dataset import PLAIN, Manifest, plain_row
from srllm.jobs.base import Job
from srllm.models.base import Request
from srllm.scoring.examples import RowView
from srllm.scoring.scorer import ItemStats, Scorer, faults_of, retry_mark


class Echo(Builder):
    words: list[str]

    def fingerprints(self):
        return []  # It reads no file.

    def build(self, writer, seed):
        writer.write(
            "test", [plain_row(word, "echo", [{"role": "user", "content": word}], word) for word in self.words]
        )
        return Manifest({"echo": {"instruction": "Repeat the word.", "metric": "echo", "conditions": [PLAIN]}})


def predict(job, rows, advance):
    requests = [Request(row["prompt"], job.seed) for row in rows]
    replies = job.model.generate(requests, job.config.decoding, lambda *_: advance(1))
    return [
        {"prediction": one.text, "faults": faults_of(one.finish), "fault": retry_mark(one.finish), "error": one.error}
        for one in replies
    ]


def tally(task, predictions):
    counts = np.array([[row["prediction"] == row["reference"], 1] for row in predictions], float)
    faults = Counter(fault for row in predictions for fault in row["faults"])
    return ItemStats(counts, {"accuracy": lambda sums: sums[..., 0] / sums[..., 1]}, faults)


def view(task, row):
    return RowView({"Word": row["reference"], "Reply": row["prediction"]})


JOB = Job(
    builder=Echo,
    card=Path(__file__).with_name("card.md"),
    scorers={"echo": Scorer(predict=predict, tally=tally, view=view)},
)
