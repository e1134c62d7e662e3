"""Chinese AMR for the encoder parser. Its variables are anchors already, so it needs no aligner."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

from srllm.matching.graph import camr_triples
from srllm.parsing.encoder.layout import Anchor, AnchoredGraph, Notation, Piece, Relation
from srllm.structures.brackets import without_sense
from srllm.structures.camr.checks import is_grounded
from srllm.structures.camr.graph import (
    CamrEdge,
    CamrGraph,
    CamrNode,
    anchor_parts,
    anchor_text,
    fresh_anchors,
)
from srllm.structures.camr.reader import read_camr
from srllm.structures.camr.writer import write_linear
from srllm.structures.items import read_tokens

#: Stands for the concept of an abstract node that repeats its antecedent's, such as a dropped subject.
_ANTECEDENT = "=antecedent"
_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
#: From the largest, since what stands before a unit multiplies it.
_UNITS = {"亿": 10**8, "万": 10**4, "千": 1000, "百": 100, "十": 10}
_NUMERAL = re.compile(rf"[0-9{''.join([*_DIGITS, *_UNITS])}]{{1,24}}(?:\.[0-9]{{1,6}}[万亿]?)?")


def _read(sentences: Sequence[str], graphs: Sequence[str]) -> list[AnchoredGraph]:
    return [_anchored(read_camr(graph, read_tokens(text))) for text, graph in zip(sentences, graphs, strict=True)]


def _anchored(graph: CamrGraph) -> AnchoredGraph:
    number = {node.id: at for at, node in enumerate(graph.nodes)}
    anchors = [_pieces(node.anchor, graph.tokens) for node in graph.nodes]
    corefs = {at: number[node.coref] for at, node in enumerate(graph.nodes) if node.coref}
    concepts = [node.concept for node in graph.nodes]
    copies = {at for at, antecedent in corefs.items() if not anchors[at] and concepts[at] == concepts[antecedent]}
    return AnchoredGraph(
        graph.tokens,
        [_ANTECEDENT if at in copies else concept for at, concept in enumerate(concepts)],
        anchors,
        number[graph.root],
        [
            Relation(number[edge.source], edge.role, number[edge.target], _pieces(edge.word_anchor, graph.tokens))
            for edge in graph.edges
        ],
        corefs,
    )


def _pieces(anchor: str, tokens: Sequence[str]) -> Anchor:
    if not anchor or not anchor_text(anchor, tokens):
        return ()
    pieces: list[Piece] = []
    for token, characters in anchor_parts(anchor):
        for character in characters or range(1, len(tokens[token - 1]) + 1):
            goes_on = bool(pieces) and (pieces[-1].word, pieces[-1].end) == (token - 1, character - 1)
            pieces.append(Piece(token - 1, pieces.pop().start if goes_on else character - 1, character))
    return tuple(pieces)


def _variable(anchor: Anchor, words: Sequence[str]) -> str:
    parts = []
    for word, pieces in itertools.groupby(anchor, key=lambda piece: piece.word):
        characters = [at + 1 for piece in pieces for at in range(piece.start, piece.end)]
        parts.append(f"x{word + 1}" + "".join(f"_{at}" for at in characters if len(characters) < len(words[word])))
    return "_".join(parts)


def _camr(graph: AnchoredGraph) -> CamrGraph:
    fresh = fresh_anchors((), graph.words)
    ids = [_variable(anchor, graph.words) or next(fresh) for anchor in graph.anchors]

    def concept(node: int) -> str:
        own = graph.concepts[node]
        found = graph.concepts[graph.corefs.get(node, node)] if own == _ANTECEDENT else own
        return "thing" if found == _ANTECEDENT else found

    nodes = [
        CamrNode(name, concept(node), ids[graph.corefs[node]] if node in graph.corefs else None)
        for node, name in enumerate(ids)
    ]
    edges = []
    for parent, role, child, marker in graph.relations:
        word = "".join(graph.words[at][start:end] for at, start, end in marker)
        edges.append(CamrEdge(ids[parent], role, ids[child], _variable(marker, graph.words), word))
    return CamrGraph(ids[graph.root], tuple(nodes), tuple(edges), tuple(graph.words))


def _stems(text: str) -> dict[str, str]:
    text = text.replace(" ", "")
    stems = {"text": text} if text else {}
    if numeral := _NUMERAL.search(unicodedata.normalize("NFKC", text)):
        stems["number"] = f"{_value(numeral[0]):.6f}".rstrip("0").rstrip(".")
    return stems


def _value(numeral: str) -> float:
    """三百零五 is 305, 一九九八 is 1998, and 2.5万 is 25000."""
    for unit, size in _UNITS.items():
        if unit in numeral:
            before, _, after = numeral.rpartition(unit)
            return (_value(before) if before else 1) * size + _value(after)
    return float("".join(str(_DIGITS.get(character, character)) for character in numeral) or 0)


def _allows(concept: str, text: str) -> bool:
    """Digits must come from the word too, or an unseen time would be taken for one that training had."""
    own, found = (set(re.findall("[0-9]+", one)) for one in (" ".join(_stems(text).values()), without_sense(concept)))
    return is_grounded(concept, text) and (found <= own or not text)


CAMR = Notation(
    words=read_tokens,
    read=_read,
    write=lambda graph: write_linear(_camr(graph)),
    triples=lambda graph: camr_triples(_camr(graph), len(graph.words)).graph,
    stems=_stems,
    allows=_allows,
    empty="thing",
)
