"""The files on either side of a parser: texts going in, and structures coming out in each one's usual format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import penman

from srllm.core.tables import is_table
from srllm.methods.parsing import Parse
from srllm.structures.entries import Entry, line_entries, read_entries
from srllm.structures.kinds import KINDS

#: What treebank parsers write for a sentence that they cannot parse. Unlike a blank line, no reader skips it.
NO_PARSE = "(())"


def read_texts(path: str | Path, column: str | None = None) -> Iterator[Entry]:
    """One text a line, blank ones too, or a table's ``column``, which by default is ``text``."""
    if column is None and not is_table(path, ["text"]):
        return line_entries(path)
    return read_entries(path, column or "text", (), line_entries)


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
