"""How a report shows a parse."""

from srllm.data.dataset import Prediction, Task
from srllm.scoring.examples import RowView, parse_view
from srllm.structures.camr.writer import write_header
from srllm.structures.items import read_tokens


def camr_view(task: Task, line: Prediction) -> RowView:
    return parse_view(line, "camr", write_header(None, read_tokens(line["input"])) + line["reference"])
