"""How a report shows a simplified sentence, with its subgraphs."""

from srllm.data.dataset import Prediction, Task
from srllm.scoring.examples import RowView, SubgraphView, indented, pictured

_MOST_SUBGRAPHS = 12


def simplification_view(task: Task, line: Prediction) -> RowView:
    texts = {"Source": line["input"], "Output": line["prediction"]}
    if line["reference"]:
        texts["Reference"] = line["reference"]
    if checks := line.get("checks"):
        texts["Checks"] = ", ".join(f"{check} {100 * value:.0f}%" for check, value in checks.items())
    parts = line.get("subgraphs", [])
    folded = {"The whole graph": line.get("graph") and indented(line["graph"]), "The model's reply": line.get("reply")}
    shown = [_subgraph(number, part) for number, part in enumerate(parts[:_MOST_SUBGRAPHS], 1)]
    cut = f", of which the first {len(shown)} are shown" if len(shown) < len(parts) else ""
    detail = f"{len(parts):,} subgraph(s){cut}" if parts else ""
    return RowView(texts, folded, detail, subgraphs=shown, problems=[line["problem"]] if line.get("problem") else [])


def _subgraph(number: int, part: Prediction) -> SubgraphView:
    title = f"{number}. {part['split']}" + (f", under {part['under']}" if part["under"] else "")
    names = [f"{kind}: {', '.join(part[kind])}" for kind in ("dropped", "invented") if part[kind]]
    return SubgraphView(title, pictured(part["graph"]), part["text"], [*filter(None, [part["problem"]]), *names])
