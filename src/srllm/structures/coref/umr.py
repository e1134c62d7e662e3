"""Reading Uniform Meaning Representation (UMR) files. Their links of identity close into chains."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.structures.blocks import Lines
from srllm.structures.brackets import AMR, Nest
from srllm.structures.coref.chains import SAME, Chain, Place, rooted
from srllm.structures.coref.clusters import Clusters
from srllm.structures.coref.documents import Document, Sentence, make_sentence, read_graph
from srllm.structures.items import Item
from srllm.structures.nests import walk

SENTENCE = re.compile(r"\s*#\s*::\s*snt([0-9]{1,9})\b(.*)", re.IGNORECASE)
#: The last choice is a link that lacks an end or a bracket.
_LINK = re.compile(r"\(\s*+([^\s():]++)\s*+:same-(entity|event)\s++([^\s()]++)\s*+\)|:same-e", re.IGNORECASE)
_SECTION = re.compile(r"\s*#\s*(sentence level graph|alignment|document level annotation)", re.IGNORECASE)
#: Nearly every predicate has these, and they say nothing of what it refers to.
_UNSHOWN = frozenset({":aspect", ":modstr", ":modal-strength"})


@dataclass
class _Block:
    number: int
    line: int
    words: str
    #: By its heading, the line on which a section starts, and its lines.
    sections: dict[str, tuple[int, list[str]]] = field(default_factory=dict)

    def section(self, heading: str, path: str | Path | None) -> Item:
        line, lines = self.sections.get(heading, (self.line, []))
        return Item("\n".join(lines), line=line, path=path)


def read_umr(lines: Lines, path: str | Path | None, skip_broken: bool) -> Iterator[Document]:
    """Documents without ids. In files that were joined, each starts again from sentence 1."""
    blocks: list[_Block] = []
    for block in _blocks(lines):
        if blocks and block.number == 1:
            yield _document(blocks, path, skip_broken)
            blocks = []
        if blocks and block.number <= blocks[-1].number:
            raise InputError(f"snt{block.number} follows snt{blocks[-1].number}. Renumber it.", path, block.line)
        blocks.append(block)
    yield _document(blocks, path, skip_broken)


def _blocks(lines: Lines) -> list[_Block]:
    blocks: list[_Block] = []
    section: list[str] | None = None
    for number, line in lines:
        if found := SENTENCE.match(line):
            blocks.append(_Block(int(found[1]), number, found[2]))
            section = None
        elif blocks and (found := _SECTION.match(line)):
            blocks[-1].sections[found[1].lower()] = number + 1, (section := [])
        elif section is not None:
            section.append("" if line.lstrip().startswith("#") else line)
        elif blocks and line.lstrip().lower().startswith("words:"):
            blocks[-1].words = line.partition(":")[2]
    return blocks


def _document(blocks: Sequence[_Block], path: str | Path | None, skip_broken: bool) -> Document:
    sentences: list[Sentence] = []
    places: dict[str, Place] = {}
    for block in blocks:
        root = read_graph(block.section("sentence level graph", path), AMR, skip_broken)
        variables = _short_variables(root, block.number) if root else {}
        for written, variable in variables.items():
            # A graph may borrow another sentence's prefix by mistake. The variable then belongs to that sentence.
            if variable != written or written not in places:
                places[written] = block.number, variable
        words = " ".join(block.words.split())
        sentences.append(make_sentence(block.number, words, root and _shown(root, variables), block.line))
    document = Document("", tuple(sentences), path)
    links, kinds, dangling = [], dict[Place, str](), 0
    for block in blocks:
        item = block.section("document level annotation", path)
        for found in _LINK.finditer(item.text):
            first, kind, second = found.groups()
            if absent := [end for end in (first, second) if places.get(end) not in document.nodes]:
                line = item.line + item.text.count("\n", 0, found.start())
                problem = "a link is not of the form (s1a :same-entity s2b): left it out."
                problem = f"no graph has the variable {absent[0]}: left its link out." if kind else problem
                warn(str(InputError(problem, path, line)), once=True)
                dangling += 1
            elif first != second:
                links.append((places[first], places[second]))
                kinds |= dict.fromkeys(links[-1], kind.lower())
    return replace(document, chains=_chains(document, links, kinds), links=tuple(links), dangling=dangling)


def _short_variables(root: Nest, number: int) -> dict[str, str]:
    """``s12x3`` is ``x3`` of sentence 12, as a mention names its sentence anyway."""
    written = [variable for variable, _ in walk(root)]
    short = {variable: re.sub(rf"\As{number}(?=[A-Za-z])", "", variable) for variable in written}
    return {variable: variable if name in short else name for variable, name in short.items()}


def _shown(nest: Nest, variables: Mapping[str, str]) -> Nest:
    branches = [
        (role, variables.get(target, target) if isinstance(target, str) else _shown(target, variables))
        for role, target in nest[1]
        if role not in _UNSHOWN or not isinstance(target, str)
    ]
    return variables[nest[0]], branches


def _chains(document: Document, links: Sequence[tuple[Place, Place]], kinds: Mapping[Place, str]) -> tuple[Chain, ...]:
    clusters = Clusters()
    for link in links:
        clusters.link(*link)
    return tuple(
        rooted(kinds[group[0]], (document.nodes[place].mention() for place in group), SAME)
        for group in document.in_order(clusters)
    )
