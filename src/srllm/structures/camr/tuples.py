"""CAMR as the ten-column tuples that the CAMRP shared task takes."""

import re
from collections.abc import Iterator, Sequence

from srllm.core.errors import InputError
from srllm.structures.camr.anchors import is_anchor
from srllm.structures.camr.graph import CamrGraph, Edge, GraphDraft, Node
from srllm.structures.items import is_tuple_header
from srllm.structures.limits import MAX_EDGES, MAX_NODES, too_large
from srllm.structures.repairs import Faults, quoted

HEADER = (
    "句子编号\t节点编号1\t概念1\t同指节点1\t关系\t关系编号\t关系对齐词\t节点编号2\t概念2\t同指节点2\n"
    "sid\tnid1\tconcept1\tcoref1\trel\trid\tralign\tnid2\tconcept2\tcoref2\n\n"
)
_TOP = "x0\troot\t-\t:top\t-\t-"
_ROLE = re.compile(r':(?!ralign$)[^\W\d][^\s"()/:~]*')


def write_tuples(graph: CamrGraph | None, sentence_id: str | None = None) -> str:
    """One sentence's rows and the blank line that ends them. A file is ``HEADER`` and then these.

    The official scorer stops at a sentence that is left out, so None gives a row whose root points at itself. That row
    reads back as a missing graph.
    """
    sid = " ".join((sentence_id or (graph and graph.id) or "1").split())
    if graph is None:
        return f"{sid}\t{_TOP}\tx0\troot\t-\n\n"
    cells = {node.id: _cells(node) for node in graph.nodes}
    place = {node_id: at for at, node_id in enumerate(cells)}
    rows = [f"{_TOP}\t{cells[graph.root]}"]
    for edge in sorted(graph.edges, key=lambda edge: place[edge.source]):
        label = f":{edge.role}\t{edge.word_anchor or '-'}\t{edge.word or '-'}"
        rows.append(f"{cells[edge.source]}\t{label}\t{cells[edge.target]}")
    return "".join(f"{sid}\t{row}\n" for row in rows) + "\n"


def _cells(node: Node) -> str:
    return f"{node.anchor}\t{node.concept}\t{(node.coref or '-').partition('#')[0]}"


def read_tuples(faults: Faults, tokens: Sequence[str]) -> CamrGraph:
    draft, root = GraphDraft(), None
    for at, (_, source, concept1, coref1, role, anchor, word, target, concept2, coref2) in _rows(faults):
        if (concept1.lower(), role.lower()) != ("root", ":top"):
            source = draft.mention(source, concept1, _filled(coref1))
            target = draft.mention(target, concept2, _filled(coref2))
            words = (anchor, _filled(word) or "") if anchor != "-" else ()
            draft.edges.append(Edge(source, role[1:], target, *words))
        elif (target, concept2) == ("x0", "root"):
            continue
        elif root is None:
            root = draft.mention(target, concept2, _filled(coref2))
        elif (target, concept2) != (draft.nodes[root].anchor, draft.nodes[root].concept):
            faults.add("missing-top", "the sentence has a second :top row", "left it out", at)
    if not draft.nodes:
        raise InputError("the graph is missing: no row names a node. Add its rows, or remove the item.")
    if len(draft.nodes) > MAX_NODES:
        raise too_large(MAX_NODES, "nodes")
    if len(draft.edges) > MAX_EDGES:
        raise too_large(MAX_EDGES, "relations")
    if root is None:
        root = next(iter(draft.nodes))
        faults.add("missing-top", "the sentence has no :top row", f"made {root} the root")
    return draft.finish(root, tokens, faults)


def _filled(cell: str) -> str | None:
    return None if cell == "-" else cell


def _rows(faults: Faults) -> Iterator[tuple[int, list[str]]]:
    """Each usable row's offset and cells."""
    at, sid = 0, None
    for line in faults.item.text.split("\n"):
        if line.strip() and not is_tuple_header(line):
            cells = [cell.strip() for cell in line.rstrip().split("\t")]
            if problem := _fault(cells, sid):
                faults.add("bad-row", problem, "left the row out", at)
            else:
                sid = cells[0]
                yield at, cells
        at += len(line) + 1


def _fault(cells: list[str], sid: str | None) -> str | None:
    if len(cells) != 10:
        return f"the row has {len(cells)} columns"
    if "" in cells:
        return f"column {cells.index('') + 1} is empty"
    if sid not in (None, cells[0]):
        return f"a row of sentence {quoted(cells[0])} stands in sentence {quoted(sid or '')}"
    if not _ROLE.fullmatch(cells[4]):
        return f"{quoted(cells[4])} is not a role such as :arg0"
    for anchor in (cells[1], cells[7], *(() if cells[5] == "-" else (cells[5],))):
        if not is_anchor(anchor):
            return f"{quoted(anchor)} is not an anchor such as x1"
    return None
