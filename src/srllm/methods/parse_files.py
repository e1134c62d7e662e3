"""The files on either side of a parser: texts going in, and structures coming out in each one's usual format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import penman

from srllm.core.files import open_bytes, read_lines
from srllm.methods.parsing import Parse
from srllm.structures.entries import Entry, read_entries
from srllm.structures.kinds import KINDS

#: What treebank parsers write for a sentence that they cannot parse. Unlike a blank line, no reader skips it.
NO_PARSE = "(())"


def read_texts(path: str | Path, column: str | None = None) -> Iterator[Entry]:
    """One text a line, blank ones too, or a table's ``column``, which by default is ``text``."""
    if column is None and not _is_table(path):
        return (Entry(number, None, line) for number, line in read_lines(path))
    entries = read_entries(path, column or "text", "text", lambda lines: iter(()))
    # JSON can spell half an emoji, which cannot be written as UTF-8.
    return (entry._replace(text=re.sub(r"[\ud800-\udfff]", "", entry.text)) for entry in entries)


def _is_table(path: str | Path) -> bool:
    """A sentence may have commas, so CSV and TSV cannot be told from their content."""
    with open_bytes(path) as stream:
        if stream.read(4) == b"PAR1" or Path(path).suffix.lower() in (".csv", ".tsv", ".json", ".jsonl"):
            return True
    first = next((line for _, line in read_lines(path) if line.strip()), "")
    return bool(re.match(r'\s*\[?\s*\{\s*"[^"]*"\s*:', first))


def parse_as_json(structure: str, item: Entry, parse: Parse) -> str:
    row = {"id": item.id or str(item.line), "text": item.text, structure: parse.structure, "error": parse.problem}
    return json.dumps(row | ({"repaired": True} if parse.repaired else {}), ensure_ascii=False)


def parse_as_text(structure: str, item: Entry, parse: Parse) -> str:
    """One line for a text's trees or formulas; for AMR, a block of PENMAN that ends with a blank line."""
    if structure == "amr":
        comments = {"id": item.id or str(item.line), "snt": item.text, "error": parse.problem}
        comments["repaired"] = "yes" if parse.repaired else None
        # In a header, "::" would start another key.
        values = {key: re.sub(r":(?=:)", ": ", " ".join(value.split())) for key, value in comments.items() if value}
        lines = [f"# ::{key} {value}" for key, value in values.items()]
        return "\n".join([*lines, one_graph(parse.structure) if parse.structure else NO_PARSE, ""])
    if parse.structure is None:
        return NO_PARSE
    parts = parse.structure.split("\n")
    return KINDS["fol"].normalise(f"({') ∧ ('.join(parts)})") if structure == "fol" else " ".join(parts)


def one_graph(graphs: str) -> str:
    trees = [penman.parse(line) for line in graphs.split("\n")]
    if len(trees) == 1:
        return penman.format(trees[0])
    for number, tree in enumerate(trees, 1):
        tree.reset_variables(f"s{number}{{prefix}}{{j}}")
    sentences = [(f":snt{number}", tree.node) for number, tree in enumerate(trees, 1)]
    return penman.format(penman.Tree(("m", [("/", "multi-sentence"), *sentences])))
