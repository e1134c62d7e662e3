"""From the text of a faultless graph straight to its triples, several times as fast as through the tolerant readers.

Each function accepts only the plainest spelling, and gives None for anything else, which is then read in full.
Where it accepts a text, its triples are those of the full reader, though its nodes may have other numbers.
"""

import functools
import re

from srllm.matching.graph import (
    ANCHOR,
    INSTANCE,
    TOP,
    Edge,
    Label,
    LabelledGraph,
    Triples,
    amr_role,
    amr_value,
    camr_role,
    camr_stem,
    spelt_out,
)
from srllm.structures.items import MAX_DEPTH

# These keep a graph within every limit on its size.
_MOST_UNITS = MAX_DEPTH
_MOST_CHARACTERS = 20_000
#: A role and its target, with the brackets that close after it. Any other character gives empty groups.
_UNIT = re.compile(
    r"(?:(:[A-Za-z][A-Za-z0-9-]*+)[ \n\t]++|\A)"
    r"(?:\(([a-z][a-z0-9]*+) / (\w[\w.-]*+)|([\w.+-]++|\"[ !#-\[\]-~]*+\"))([ \n\t)]++)|."
)
_CONSTANT = re.compile(r'[-+0-9"]|(?:imperative|expressive|interrogative)\Z')

_ID = r"x[0-9]{1,6}+(?:_x?[0-9]{1,6}+)*+"
_WORD = r"[^\s\\\ufeff\u200b]++"
_NODE = rf"{_ID}\t(?!(?i:root)\t){_WORD}\t(?:-|{_ID})"
_TUPLES = re.compile(
    rf"([0-9]++\t)x0\troot\t-\t:top\t-\t-\t{_NODE}"
    rf"(?:\n\1{_NODE}\t:(?!ralign\t)[A-Za-z][\w-]*+\t(?:-\t-|{_ID}\t(?!-\t){_WORD})\t{_NODE})*+"
)


def plain_amr(text: str) -> Triples | None:
    """The triples of PENMAN without alignment marks, in which each variable is defined once."""
    units = _UNIT.findall(text) if text.startswith("(") and len(text) < _MOST_CHARACTERS else []
    if not 0 < len(units) < _MOST_UNITS:
        return None
    numbers: dict[str, int] = {}
    labels: list[Label] = [(0, (TOP, ""))]
    edges: list[Edge] = []
    atoms: list[tuple[int, str, str]] = []
    above: list[int] = []
    for written, variable, concept, atom, closers in units:
        if variable:
            node = len(numbers)
            if variable in numbers or (node and not above):
                return None
            numbers[variable] = node
            labels.append((node, _instance(concept)))
            if node:
                role, is_reversed = amr_role(written)
                edges.append((node, role, above[-1]) if is_reversed else (above[-1], role, node))
            above.append(node)
        elif atom and above:
            atoms.append((above[-1], written, atom))
        else:
            return None
        if ")" in closers:
            if (closed := closers.count(")")) > len(above):
                return None
            del above[-closed:]
    if above or not _add_atoms(atoms, numbers, labels, edges):
        return None
    return Triples(LabelledGraph(len(numbers), tuple(labels), tuple(edges)), tuple(numbers))


@functools.lru_cache(maxsize=1024)
def _instance(concept: str) -> tuple[str, str]:
    """Concepts recur, and a label that is shared is quicker to compare."""
    return INSTANCE, concept.lower()


def _add_atoms(
    atoms: list[tuple[int, str, str]], numbers: dict[str, int], labels: list[Label], edges: list[Edge]
) -> bool:
    """Add the re-entrancies and the constants. False if an atom is neither."""
    for node, written, atom in atoms:
        if (other := numbers.get(atom)) is not None:
            role, is_reversed = amr_role(written)
            if (edge := (other, role, node) if is_reversed else (node, role, other)) not in edges:
                edges.append(edge)
        elif not _CONSTANT.match(atom):
            return False
        elif (label := (node, (written[1:].lower(), amr_value(atom)))) not in labels:
            labels.append(label)
    return True


def plain_tuples(text: str, length: int) -> Triples | None:
    """The triples of tidy CAMR tuples that open with their ``:top`` row, for a sentence of ``length`` tokens."""
    cells = text.replace("\n", "\t").split("\t") if len(text) < _MOST_CHARACTERS else []
    if not 0 < len(cells) < 10 * _MOST_UNITS or not _TUPLES.fullmatch(text):
        return None
    # A row's two nodes are its cells 1 to 3 and 7 to 9. The first row has only the second.
    mentions = zip(cells[7::10] + cells[11::10], cells[8::10] + cells[12::10], cells[9::10] + cells[13::10])  # noqa: B905
    relations = list(zip(cells[11::10], cells[14::10], cells[15::10], cells[16::10], cells[17::10], strict=True))
    numbers: dict[str, int] = {}
    labels: list[Label] = []
    stems = []
    for node, (anchor, written, coref) in enumerate(dict.fromkeys(mentions)):
        numbers[anchor], concept = node, written.lower()
        labels.append((node, (INSTANCE, concept)))
        stems.append(camr_stem(concept) if "-" in concept else concept)
        if "_" in anchor:
            labels.append((node, (ANCHOR, spelt_out(anchor))))
        elif 0 < int(anchor[1:]) <= length:
            labels.append((node, (ANCHOR, anchor)))
        if coref != "-":
            relations.append((anchor, ":coref", "-", "-", coref))
    if len(numbers) < len(stems):
        return None
    root = cells[8].lower()
    edges: list[Edge] = [(0, (TOP, root, root), 0)]
    for first, written, anchor, word, second in relations:
        if second not in numbers:
            return None
        role, is_reversed = camr_role(written[1:])
        source, target = (numbers[second], numbers[first]) if is_reversed else (numbers[first], numbers[second])
        edges.append((source, (role, stems[source], stems[target]), target))
        if anchor != "-":
            edges.append((source, (f"{anchor}/{word.lower()}", stems[source], stems[target]), target))
    distinct = LabelledGraph(len(stems), tuple(labels), tuple(dict.fromkeys(edges)))
    return Triples(distinct, tuple(numbers), repeats=len(edges) - len(distinct.edges))
