"""How a report shows a parse and a generated sentence."""

from srllm.data.dataset import Prediction, Task
from srllm.metrics import smatch
from srllm.scoring.examples import RowView, indented, parse_view
from srllm.structures.amr.codec import as_penman


def graph_view(task: Task, line: Prediction) -> RowView:
    return parse_view(line, smatch.METRIC, as_penman(line["reference"]))


def sentence_view(task: Task, line: Prediction) -> RowView:
    return RowView({"Reference": line["reference"], "Prediction": line["prediction"]}, graph=indented(line["input"]))
