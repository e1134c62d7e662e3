"""The files of a parse: the texts that are read, and the structures that are written."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from srllm.core.tables import is_table
from srllm.parsing.parser import Parse
from srllm.structures.base import NO_PARSE, Entry, line_entries, read_entries
from srllm.structures.items import write_metadata
from srllm.structures.registry import STRUCTURES


def read_texts(path: str | Path, column: str | None = None) -> Iterator[Entry]:
    """One text a line, blank ones too, or a table's ``column``, which by default is ``text``."""
    if column is None and not is_table(path, ["text"]):
        return line_entries(path)
    return read_entries(path, column or "text", (), line_entries)


def parse_as_json(structure: str, item: Entry, parse: Parse) -> str:
    row = {"id": item.id or str(item.line), "text": item.text, structure: parse.structure, "error": parse.problem}
    extras = {"repaired": parse.repaired, "tokens": parse.tokens}
    return json.dumps(row | {key: value for key, value in extras.items() if value}, ensure_ascii=False)


def parse_as_text(structure: str, item: Entry, parse: Parse) -> str:
    """One line for a text's structures; or, where they have headers, a block that ends with a blank line."""
    kind = STRUCTURES[structure]
    written = kind.joined(parse.structure) if parse.structure else NO_PARSE
    if not kind.has_headers:
        return written
    comments = {
        "id": item.id or str(item.line),
        "snt": item.text,
        "tok": " ".join(parse.tokens),
        "error": parse.problem,
    }
    comments["repaired"] = "yes" if parse.repaired else None
    # In a header, "::" would start another key.
    values = {key: re.sub(r":(?=:)", ": ", " ".join(value.split())) for key, value in comments.items() if value}
    return f"{write_metadata(values)}{written}\n"
