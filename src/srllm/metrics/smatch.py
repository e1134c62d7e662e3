"""Smatch (Cai and Knight 2013), with the breakdown of Damonte, Cohen and Satta (2017)."""

from srllm.core.errors import InputError
from srllm.matching.graph import Triples, amr_triples
from srllm.matching.plain import plain_amr
from srllm.metrics.breakdown import PARTS, as_written
from srllm.metrics.graph import GraphMetric, Reference
from srllm.structures.amr.codec import read_amr, repair_amr
from srllm.structures.graph_files import notation_of
from srllm.structures.items import Item
from srllm.structures.repairs import Reading


def _read_reference(reference: Reference) -> Triples:
    try:
        return amr_triples(read_amr(reference.item))
    except InputError:
        if notation_of([reference.item]) == "camr":
            raise InputError("this is CAMR graph text, not PENMAN. Use align_smatch.") from None
        raise


def _read_prediction(item: Item, _: Reference) -> Reading[Triples]:
    reading = repair_amr(item, keep_undefined=True)
    return Reading(None if reading.graph is None else amr_triples(reading.graph), reading.repairs, reading.problem)


METRIC = GraphMetric(
    "smatch", _read_reference, _read_prediction, lambda text, _: plain_amr(text), parts=PARTS, parts_from=as_written
)
