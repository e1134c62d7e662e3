"""How a report shows a parse and a generated sentence."""

from srllm.data.dataset import Prediction, Task
from srllm.scoring.examples import RowView, parse_view, pictured
from srllm.structures.amr.codec import as_penman


def graph_view(task: Task, line: Prediction) -> RowView:
    return parse_view(line, "amr", as_penman(line["reference"]))


def sentence_view(task: Task, line: Prediction) -> RowView:
    return RowView({"Reference": line["reference"], "Prediction": line["prediction"]}, graph=pictured(line["input"]))
