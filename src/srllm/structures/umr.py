"""Cutting a file of Uniform Meaning Representation (UMR) into sentences, each with its graph and its other layers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import penman

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.structures.graph_lines import ROOT, Lines
from srllm.structures.items import Item, read_metadata

GRAPH, ALIGNMENT, DOCUMENT = "graph", "alignment", "document"
#: With a space before its number, only the space after the colons tells it from AMR's ``# ::snt 1 cat``.
_SENTENCE = re.compile(r"\s*#\s*::(?:\s*snt|\s+snt )([0-9]{1,9})\b(.*)", re.IGNORECASE)
_SECTION = re.compile(
    r"\s*#\s*(?:sentence[ _-]level[ _-](graph|annotation)|(alignment)s?\s*(?::|$)|(document)[ _-]level[ _-])", re.I
)
_WORDS = re.compile(r"\s*(?:words|tx)(?:\s*:|\t|  )(.*)", re.IGNORECASE)
_LAYER = re.compile(r"\s*([^\W\d][\w ()-]{0,40}+):(.*)")
_PREFIX = re.compile(r"\(\s*+s([0-9]{1,9})[^\W\d][^\s/()]*+\s*+/")
_META = re.compile(r"::\s*+([\w-]++)\s*+=((?:(?!::).)*+)")


@dataclass
class UmrSentence:
    number: int
    line: int
    words: str = ""
    #: What stands above the graph: glosses, translations and the keys of ``# meta-info``.
    layers: dict[str, str] = field(default_factory=dict)
    #: For ``GRAPH``, ``ALIGNMENT`` and ``DOCUMENT``, the line on which the section starts, and its lines.
    sections: dict[str, tuple[int, list[str]]] = field(default_factory=dict)

    def section(self, name: str, path: str | Path | None) -> Item:
        line, lines = self.sections.get(name, (self.line, []))
        text = "\n".join(lines).rstrip()
        body = text.lstrip("\n")
        return Item(body, line=line + len(text) - len(body), path=path)


def is_umr(lines: Iterable[str]) -> bool:
    return any(_SENTENCE.match(line) or ((found := _SECTION.match(line)) and found[1]) for line in lines)


def is_umr_graph(tree: penman.Tree) -> bool:
    """Whether the root's variable opens with the number of its sentence, as UMR's do."""
    return _PREFIX.match(f"({tree.node[0]} /") is not None


def umr_items(lines: Lines, path: str | Path) -> Iterator[Item]:
    """The sentence graphs. Every other layer of a sentence is its metadata."""
    for sentence in umr_sentences(lines, path):
        graph = sentence.section(GRAPH, path)
        sections = {name: sentence.section(name, path).text for name in (ALIGNMENT, DOCUMENT)}
        layers = {"snt": sentence.words, **sentence.layers, **sections}
        yield Item(
            graph.text, {key: " ".join(text.split()) for key, text in layers.items() if text.strip()}, graph.line, path
        )


def umr_sentences(lines: Lines, path: str | Path | None) -> Iterator[UmrSentence]:
    """Stream the sentences of a UMR file.

    A sentence whose header is out of sequence takes the number that its variables have, if that is the next.
    """
    due = 1
    for sentence in _sentences(lines):
        prefixes = Counter(_PREFIX.findall(sentence.section(GRAPH, path).text)).most_common(1)
        if sentence.number not in (0, due) and prefixes and int(prefixes[0][0]) == due:
            problem = f"the header says snt{sentence.number}, but the variables say sentence {due}: read it as that."
            warn(str(InputError(problem, path, sentence.line)), once=True)
            sentence.number = due
        sentence.number = sentence.number or due
        due = sentence.number + 1
        yield sentence


def _sentences(lines: Lines) -> Iterator[UmrSentence]:
    """The sentences, numbered as their headers say, or 0 without one."""
    sentence, above = None, UmrSentence(0, 0)
    section: list[str] | None = None
    for number, line in lines:
        header, heading = _SENTENCE.match(line), _SECTION.match(line)
        name = heading and (GRAPH if heading[1] else (heading[2] or heading[3]).lower())
        if header or (name == GRAPH and (sentence is None or GRAPH in sentence.sections)):
            yield from [sentence] if sentence else []
            sentence, above, section = above, UmrSentence(0, 0), None
            sentence.line = number
        if sentence and header:
            sentence.number, sentence.words = int(header[1]), header[2]
        elif sentence and name:
            sentence.sections[name] = number + 1, (section := [])
        elif line.lstrip().startswith("#"):
            current = sentence if sentence and section is None else above
            current.layers |= read_metadata(line) | dict(_META.findall(line))
            if section is not None:
                section.append("")
        elif sentence and section is None and ROOT.match(line.lstrip()):
            sentence.sections[GRAPH] = number, (section := [line])
        elif section is not None and not _WORDS.match(line) and not line.startswith("Index:"):
            section.append(line)
        else:
            _add_layer(sentence if sentence and section is None else above, line)
    yield from [sentence] if sentence else []


def _add_layer(sentence: UmrSentence, line: str) -> None:
    if (found := _WORDS.match(line)) and found[1].strip():
        if sentence.words.split() not in ([], found[1].split()):
            sentence.layers["sentence"] = sentence.words
        sentence.words = found[1]
    elif (found := _LAYER.match(line)) and found[1].lower() != "index":
        sentence.layers["-".join(re.findall(r"\w+", found[1].lower()))] = found[2]
