"""Writing SQL, scored by Spider's exact set match."""

from collections.abc import Callable, Sequence

from srllm.builders.dataset import DatasetRow
from srllm.metrics.sql_match import judge
from srllm.scoring.base import Prediction, Tally, Task, Trial
from srllm.scoring.replying import conditions as conditions
from srllm.scoring.replying import faults, mean_of, read_replies, with_ones
from srllm.scoring.replying import mode as mode
from srllm.tasks.examples import group_of
from srllm.tasks.spider_answers import query_in
from srllm.tasks.spider_schemas import read_schemas


def predict(trial: Trial, rows: Sequence[DatasetRow], advance: Callable[[int], None]) -> list[Prediction]:
    schemas = read_schemas(trial.assets / trial.task["schemas"])
    predictions = read_replies(trial, rows, advance, lambda reply, _: query_in(reply))
    for row, found in zip(rows, predictions, strict=True):
        query = found["prediction"]
        verdict = query and judge(query, row["completion"][0]["content"], schemas[group_of(row["id"])])
        found["match"] = verdict == "match"
        if verdict == "unparsable":
            found["fault"] = "unreadable"
    return predictions


def tally(task: Task, predictions: Sequence[Prediction]) -> Tally:
    counts = with_ones([[row["match"]] for row in predictions])
    return Tally(counts, {"exact_set_match": mean_of(0)}, faults(predictions))
