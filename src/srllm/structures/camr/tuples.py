"""The ten-column tuples of the CAMRP shared task.

The official scorer takes almost any row of ten cells as it stands. Where that differs from what the row means, as when
a role lacks its colon, there are two readings: one to score, and one to rewrite.
"""

import re
from collections.abc import Iterator, Sequence

from srllm.core.errors import InputError
from srllm.structures.camr.graph import CamrEdge, CamrGraph, CamrNode, GraphDraft, anchor_text, is_anchor
from srllm.structures.items import MAX_EDGES, MAX_NODES, is_tuple_header, too_large
from srllm.structures.repairs import Faults, quoted

HEADER = (
    "句子编号\t节点编号1\t概念1\t同指节点1\t关系\t关系编号\t关系对齐词\t节点编号2\t概念2\t同指节点2\n"
    "sid\tnid1\tconcept1\tcoref1\trel\trid\tralign\tnid2\tconcept2\tcoref2\n\n"
)
NO_NODES = "the graph is missing: no row names a node."
#: The node of the row that holds a missing graph's place.
PLACEHOLDER = CamrNode("x0", "root")
_TOP = "x0\troot\t-\t:top\t-"
_ROLE = re.compile(r':(?!ralign$)[^\W\d][^\s"()/:~]*')
#: The official scorer passes over an id's first character, and takes any id that has an underscore.
_NUMBERED = re.compile(r".([0-9]{1,6}(?:_x?[0-9]{1,6})*)")
_AS_WRITTEN = "scored it as written, as the official scorer does"


def write_tuples(graph: CamrGraph | None, sentence_id: str | None = None, error: str = "") -> str:
    """One sentence's rows and the blank line that ends them. A file is ``HEADER`` and then these.

    The official scorer stops at a sentence that is left out, so None gives a row whose root points at itself. That row
    reads back as a missing graph. It has any ``error`` in the function word's cell, which the scorer passes over.
    """
    sid = " ".join((sentence_id or (graph and graph.id) or "1").split())
    if graph is None:
        return f"{sid}\t{_TOP}\t{' '.join(error.split()) or '-'}\t{_cells(PLACEHOLDER)}\n\n"
    cells = {node.id: _cells(node) for node in graph.nodes}
    place = {node_id: at for at, node_id in enumerate(cells)}
    rows = [f"{_TOP}\t-\t{cells[graph.root]}"]
    for edge in sorted(graph.edges, key=lambda edge: place[edge.source]):
        label = f":{edge.role}\t{edge.word_anchor or '-'}\t{edge.word or '-'}"
        rows.append(f"{cells[edge.source]}\t{label}\t{cells[edge.target]}")
    related = {graph.root, *(end for edge in graph.edges for end in (edge.source, edge.target))}
    rows += [f"{node}\t-\t-\t-\t{node}" for node_id, node in cells.items() if node_id not in related]
    return "".join(f"{sid}\t{row}\n" for row in rows) + "\n"


def _cells(node: CamrNode) -> str:
    return f"{node.anchor}\t{node.concept}\t{(node.coref or '-').partition('#')[0]}"


def read_tuples(faults: Faults, tokens: Sequence[str], as_scored: bool) -> CamrGraph:
    """A graph ``as_scored`` is fit only to be counted: a role may be empty, and a concept may be any text."""
    return _Reader(faults, tokens, as_scored).graph()


class _Reader:
    def __init__(self, faults: Faults, tokens: Sequence[str], as_scored: bool) -> None:
        self.faults, self.tokens, self.as_scored = faults, tokens, as_scored
        self.draft = GraphDraft()
        self.top: str | None = None
        self.at = 0
        self.odd_ids: dict[str, str] = {}
        self.further_antecedents: dict[CamrEdge, None] = {}

    def graph(self) -> CamrGraph:
        draft = self.draft
        for cells in self._rows():
            self._row(cells)
        if not draft.nodes:
            raise InputError(NO_NODES)
        if len(draft.nodes) > MAX_NODES:
            raise too_large(MAX_NODES, "nodes")
        if len(draft.edges) > MAX_EDGES:
            raise too_large(MAX_EDGES, "relations")
        draft.edges += [edge for edge in self.further_antecedents if edge.target in draft.nodes]
        root, self.at = next(iter(draft.nodes)), 0
        if self.top is None:
            self._report("missing-top", "the sentence has no :top row", f"made {root} the root")
        elif self.top != root:
            problem = f"the :top row is not the first, so the official scorer takes {root} for the root"
            self._report("missing-top", problem, "did the same" if self.as_scored else "moved it up")
            root = root if self.as_scored else self.top
        return draft.finish(root, self.tokens, self.faults)

    def _report(self, kind: str, problem: str, action: str) -> None:
        self.faults.add(kind, problem, action, self.at, harmless=self.as_scored)

    def _untidy(self, problem: str, action: str) -> None:
        self._report("bad-row", problem, _AS_WRITTEN if self.as_scored else action)

    def _rows(self) -> Iterator[list[str]]:
        lines = self.faults.item.text.split("\n")
        ids = [line.split(maxsplit=1)[0] for line in lines if line.strip() and not is_tuple_header(line)]
        for line in lines:
            if line.strip() and not is_tuple_header(line):
                cells = line.strip().split("\t")
                if len(cells) != 10:
                    self.faults.add("bad-row", f"the row has {len(cells)} columns", "left the row out", self.at)
                elif cells[0].split()[0] == ids[0] or self._is_slip(cells[0], ids):
                    yield self._without_padding(cells) if " " in line or "\u3000" in line else cells
            self.at += len(line) + 1

    def _is_slip(self, sid: str, ids: Sequence[str]) -> bool:
        """Whether a row with another id stands between rows of the sentence, and so belongs to it."""
        problem = f"a row of sentence {quoted(sid)} stands in sentence {quoted(ids[0])}"
        if ids[0] == ids[-1]:
            self._report("bad-row", problem, "kept it there")
        else:
            self.faults.add("bad-row", problem, "left the row out", self.at)
        return ids[0] == ids[-1]

    def _without_padding(self, cells: list[str]) -> list[str]:
        """The official scorer cannot read a row whose every cell is padded. In any other, the spaces count."""
        stripped = [cell.strip() for cell in cells]
        if stripped == cells or any(stripped[at] != cells[at] for at in (0, 1, 7)):
            return stripped
        column = next(at for at, cell in enumerate(cells) if cell != stripped[at]) + 1
        self._untidy(f"column {column} has a space at its edge", "left the space out")
        return cells if self.as_scored else stripped

    def _row(self, cells: list[str]) -> None:
        _, source, concept1, coref1, role, anchor, word, target, concept2, coref2 = cells
        is_top = concept1 == "root" and role == ":top"
        if not is_top and (concept1.lower(), role.lower().lstrip(":")) == ("root", "top"):
            action = _AS_WRITTEN if self.as_scored else "respelt it"
            self.faults.add("bad-row", "the top row is not spelt root and :top", action, self.at, harmless=True)
            is_top = not self.as_scored
        if is_top:
            self._top(target, concept2, coref2)
        elif self._is_id(source) and self._is_id(target):
            first, second = self._node(source, concept1, coref1), self._node(target, concept2, coref2)
            name, words = self._role(role), self._function_word(anchor, word)
            if first and second and (name or (self.as_scored and words)):
                self.draft.edges.append(CamrEdge(first, name, second, *words))

    def _top(self, written: str, concept: str, coref: str) -> None:
        if ((written, concept) == ("x0", "root") and not self.as_scored) or not self._is_id(written):
            return
        node = self._node(written, concept, coref)
        if self.top not in (None, node):
            self._report("missing-top", "the sentence has a second :top row", "kept its node, but not as the root")
        self.top = self.top or node

    def _is_id(self, written: str) -> bool:
        if not (found := "_" in written or bool(_NUMBERED.fullmatch(written))):
            self.faults.add("bad-row", f"{quoted(written)} is not an anchor such as x1", "left the row out", self.at)
        return found

    def _anchor(self, written: str) -> str:
        """An id that points nowhere becomes an anchor outside the sentence, and so matches none."""
        if is_anchor(written):
            return written
        if written not in self.odd_ids:
            found = _NUMBERED.fullmatch(written)
            is_readable = found and not (self.as_scored and "_" in written)
            self.odd_ids[written] = f"x{found[1]}" if found and is_readable else f"x0_{len(self.odd_ids) + 1}"
            self._untidy(f"{quoted(written)} is not an anchor such as x1", f"read {self.odd_ids[written]}")
        return self.odd_ids[written]

    def _node(self, written: str, concept: str, coref: str) -> str | None:
        anchor = self._anchor(written)
        if not concept:
            text = anchor_text(anchor, self.tokens)
            self._untidy(f"{anchor} has no concept", f"read {quoted(text)}" if text else "left the node out")
            if not self.as_scored and not (concept := text or ""):
                return None
        if coref in ("-", ""):
            return self.draft.mention(anchor, concept)
        antecedent = self._anchor(coref) if _NUMBERED.fullmatch(coref) else coref
        node_id = self.draft.mention(anchor, concept, antecedent)
        if self.draft.nodes[node_id].coref != antecedent:
            self.further_antecedents[CamrEdge(node_id, "coref", antecedent)] = None
        return node_id

    def _role(self, written: str) -> str:
        """A row whose relation is ``-`` only declares its nodes. It has no role."""
        if _ROLE.fullmatch(written):
            return written[1:]
        if written == "-":
            return ""
        meant = ":" + written.strip(":：").removesuffix("()")
        is_mended = bool(_ROLE.fullmatch(meant))
        self._untidy(f"{quoted(written)} is not a role such as :arg0", f"read {meant}" if is_mended else "left it out")
        if not self.as_scored:
            return meant[1:] if is_mended else ""
        if written.startswith(":"):
            return written[1:]
        # There is no relation, but a function word still runs the way that the role does.
        return "-of" if written.endswith("-of") and written != "consist-of" else ""

    def _function_word(self, anchor: str, word: str) -> tuple[str, ...]:
        if anchor == "-":
            return ()
        if is_anchor(anchor) and word:
            return anchor, "" if word == "-" else word
        self._untidy(f"{quoted(f'{anchor} {word}')} is not a function word with its anchor", "left it out")
        return (anchor.lower(), word or " ") if self.as_scored and word != "-" else ()
