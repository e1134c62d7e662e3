"""Reading AMR from the JSON of the shared tasks on Meaning Representation Parsing, which mtool and HanLP write."""

import re
from collections.abc import Mapping
from typing import Any

import penman

from srllm.core.errors import InputError
from srllm.structures.brackets import quote
from srllm.structures.items import MAX_DEPTH, MAX_EDGES, MAX_NODES, too_large

#: The fields that the graph and its sentence are made of.
FIELDS = ("nodes", "edges", "tops", "input", "flavor", "framework")
_SYMBOL = re.compile(r'[^\s"()/:~]+')
_BARE_VALUE = re.compile(r"[-+]|-?[0-9]+(?:\.[0-9]+)?|imperative|expressive|interrogative")


def is_mrp(row: Mapping[str, Any]) -> bool:
    return isinstance(row.get("nodes"), list) or ("framework" in row and "id" in row)


def has_anchors(row: Mapping[str, Any]) -> bool:
    return is_mrp(row) and any(isinstance(node, dict) and node.get("anchors") for node in row.get("nodes") or ())


def mrp_text(row: Mapping[str, Any]) -> str:
    """The row's graph as PENMAN. A part that the top does not reach hangs from it without a role, which is a fault."""
    try:
        return _text(row.get("nodes") or [], row.get("edges") or [], row.get("tops") or [])
    except RecursionError:
        raise too_large(MAX_DEPTH, "levels") from None
    except (KeyError, TypeError, AttributeError, ValueError, penman.PenmanError):
        advice = "Give each node an id and a label, and each edge a label and two of those ids."
        raise InputError(f"the row is not a graph in MRP JSON. {advice}") from None


def _text(nodes: list[Any], edges: list[Any], tops: list[Any]) -> str:
    if len(nodes) > MAX_NODES:
        raise too_large(MAX_NODES, "nodes")
    if len(edges) > MAX_EDGES:
        raise too_large(MAX_EDGES, "relations")
    names = {node["id"]: f"z{number}" for number, node in enumerate(nodes)}
    triples = []
    for node in nodes:
        name, label = names[node["id"]], " ".join(node["label"].split())
        triples.append((name, ":instance", label if _SYMBOL.fullmatch(label) else quote(label)))
        values = zip(
            node.get("properties") or [],
            (" ".join(str(value).split()) for value in node.get("values") or []),
            strict=True,
        )
        triples += [
            (name, f":{role}", value if _BARE_VALUE.fullmatch(value) else quote(value)) for role, value in values
        ]
    links = [(names[edge["source"]], ":" + edge["label"].lstrip(":"), names[edge["target"]]) for edge in edges]
    parts = {name: {name} for name in names.values()}
    for source, _, target in links:
        if parts[source] is not parts[target]:
            parts[source] |= parts[target]
            parts.update(dict.fromkeys(parts[target], parts[source]))
    written, done = [], set[str]()
    for top in [*(names[top] for top in tops), *names.values()]:
        if top not in done:
            done |= parts[top]
            own = [triple for triple in triples + links if triple[0] in parts[top]]
            written.append(penman.encode(penman.Graph(own, top), indent=None))
    return " ".join([written[0][:-1], *written[1:]]) + ")" if written else ""
