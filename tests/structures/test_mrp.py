import json

import pytest

from srllm.metrics.smatch import METRIC
from srllm.structures.amr.codec import read_amr, repair_amr, write_amr
from srllm.structures.graph_files import read_items

NODES = [
    {"id": 4, "label": "run-01", "properties": ["polarity"], "values": ["-"]},
    {"id": 1, "label": "ferry", "properties": ["wiki", "quant"], "values": ["Holm (ship)", 2]},
]
EDGE = {"source": 4, "target": 1, "label": "ARG0"}
ROW = {"id": "1", "framework": "amr", "input": "Ferries run.", "tops": [4], "nodes": NODES, "edges": [EDGE]}
FERRY = '(z1 / ferry :wiki "Holm (ship)" :quant 2'
GRAPH = f"(z0 / run-01 :polarity - :ARG0 {FERRY}))"


def item_of(tmp_path, **changes):
    (tmp_path / "a.mrp").write_text(json.dumps(ROW | changes))
    (item,) = read_items(tmp_path / "a.mrp")
    return item


def test_a_row_is_its_graph_with_its_id_and_sentence(tmp_path):
    item = item_of(tmp_path)
    assert (item.text, item.metadata) == (GRAPH, {"id": "1", "snt": "Ferries run."})


@pytest.mark.parametrize("indent", [None, 1])
def test_it_is_scored(tmp_path, indent):
    (tmp_path / "a.mrp").write_text(json.dumps(ROW, indent=indent))
    (tmp_path / "gold.amr").write_text(GRAPH)
    result = METRIC.compute_files(tmp_path / "a.mrp", tmp_path / "gold.amr")
    assert (result["matched"], result["predicted"], result["gold"]) == (7, 7, 7)


def test_an_edge_into_the_top_is_inverted(tmp_path):
    graph = write_amr(read_amr(item_of(tmp_path, tops=[1])), one_line=True)
    assert graph == f"{FERRY} :ARG0-of (z0 / run-01 :polarity -))"


def test_a_loose_part_is_kept_and_counted_as_a_repair(tmp_path):
    reading = repair_amr(item_of(tmp_path, edges=[]))
    assert write_amr(reading.graph, one_line=True) == GRAPH.replace(":ARG0", ":mod")
    assert [repair.kind for repair in reading.repairs] == ["missing-role"]


@pytest.mark.parametrize("changes", [{"edges": [EDGE | {"target": 9}]}, {"nodes": [{"id": 4}]}, {"nodes": [1]}])
def test_a_broken_row_is_unreadable_and_says_why(tmp_path, changes):
    assert "not a graph in MRP JSON" in repair_amr(item_of(tmp_path, **changes)).problem
