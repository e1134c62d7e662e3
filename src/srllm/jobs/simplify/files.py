"""The files on either side of a simplifier: sentences or their graphs going in, and three forms of result."""

import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from srllm.core.errors import InputError, option
from srllm.core.reading import first_lines
from srllm.core.tables import holds_records
from srllm.jobs.simplify.amrcoc import CHECKS
from srllm.jobs.simplify.results import Simplification, SubgraphResult
from srllm.parsing.files import read_texts
from srllm.parsing.parser import Parse
from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.base import NO_PARSE
from srllm.structures.graph_files import read_items, recognise
from srllm.structures.items import Item
from srllm.structures.registry import STRUCTURES

_LINES_LOOKED_AT = 200
_GRAPH = re.compile(r"#\s*+::\w|\(\s*+[a-z]\w*+\s*+/\s*+[^\s()]++\s*+(?::\w|\)\s*+$|$)")


class SourceSentence(NamedTuple):
    line: int
    id: str | None
    text: str
    #: The graph that the file has for it.
    graph: Parse | None = None


def holds_graphs(path: str | Path) -> bool:
    """Whether the file opens with a graph, below any comments, or with a ``# ::`` header, below any title."""
    head = [] if holds_records(path) else first_lines(path, _LINES_LOOKED_AT)
    opening = next((line for line in head if not line.startswith("#")), "")
    return any(_GRAPH.match(line) for line in head if line.startswith("#") or line == opening)


def read_sources(path: str | Path, column: str | None = None) -> Iterator[SourceSentence]:
    """Sentences as :func:`read_texts` reads them, or the ``::snt`` of each AMR graph together with that graph."""
    if not holds_graphs(path):
        return (SourceSentence(*entry) for entry in read_texts(path, column))
    if column is not None:
        raise InputError(f"holds AMR graphs, and so has no columns. Remove {option('column')}.", path)
    if recognise(path).is_camr:
        raise InputError("holds Chinese AMR with alignments. Give English sentences, or their AMR graphs.", path)
    return map(with_graph, read_items(path))


def is_graph(text: str) -> bool:
    return bool(_GRAPH.match(text.lstrip().partition("\n")[0]))


def with_graph(item: Item) -> SourceSentence:
    text = item.metadata.get("snt") or item.metadata.get("tok") or ""
    if item.text.strip() in ("", NO_PARSE):
        graph = Parse(None, item.metadata.get("error") or "the file has none for it.")
    elif not text:
        raise InputError("the graph has no sentence. Write it above the graph, after `# ::snt`.", item.path, item.line)
    else:
        try:
            graph = Parse(STRUCTURES["amr"].normalise(item.text), repaired=item.metadata.get("repaired") == "yes")
        except InputError as error:
            graph = Parse(None, error.problem)
    return SourceSentence(item.line, item.metadata.get("id"), text, graph)


def as_line(source: SourceSentence, result: Simplification) -> str:
    return " ".join(result.text.splitlines())


def as_json(source: SourceSentence, result: Simplification) -> str:
    return json.dumps({"id": source.id or str(source.line)} | result.as_row(), ensure_ascii=False)


def as_explanation(source: SourceSentence, result: Simplification) -> str:
    """A block that ends with a blank line: the source, the result, then each subgraph below its own sentence."""
    lines = [f"[{source.id or source.line}] {' '.join(result.source.split())}".rstrip()]
    if result.problem:
        lines.append(f"  unchanged: {result.problem}")
        lines += [f"  rejected: {' '.join(result.rejected)}"] if result.rejected else []
    elif result.sentences:
        lines.append(f"  => {result.text}")
    if result.reply and (result.flags or result.checks):
        lines += ["  reply:", textwrap.indent(result.reply, " " * 5)]
    if result.checks:
        lines.append(f"  checks: {checks_in_words(result.checks)}")
    if result.graph and not result.subgraphs:
        lines += ["  graph:", _indented(result.graph)]
    for number, part in enumerate(result.subgraphs, 1):
        heading = " ".join(filter(None, [f"{number}.", part.text, f"[{'; '.join(_notes(part))}]"]))
        lines += [f"  {heading}", _indented(part.graph)]
    return "\n".join([*lines, ""])


def checks_in_words(checks: dict[str, float]) -> str:
    return ", ".join(f"{title[0].lower()}{title[1:]} {checks[key]:.1%}" for key, title in CHECKS.items())


def _notes(part: SubgraphResult) -> Iterator[str]:
    yield part.split
    if part.under:
        yield f"split out from under {part.under}"
    if part.dropped:
        yield f"left out: {', '.join(part.dropped)}"
    if part.problem:
        yield part.problem.rstrip(".")


def _indented(graph: str) -> str:
    return textwrap.indent(write_amr(read_amr(graph)), " " * 5)
