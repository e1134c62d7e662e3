"""Files of chains, by document: the corpus's or a submission's text, UMR, or JSON lines."""

from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.files import read_text
from srllm.core.tables import holds_records, read_table
from srllm.structures.coref.chain_text import ChainReading, read_chains, repair_chains
from srllm.structures.coref.document_files import document_key, is_umr, read_documents


def read_chain_file(path: str | Path, *, reference: bool) -> ChainReading:
    """A fault in a reference raises. Ids that name one document, such as p001 and p0001, are read as the first."""
    if holds_records(path):
        reading = _rows(path, reference)
    elif is_umr(enumerate((text := read_text(path)).split("\n"))):
        reading = ChainReading({document.id: list(document.chains or ()) for document in read_documents(path)}, {})
    else:
        reading = read_chains(text, path) if reference else repair_chains(text)
    joined, names = ChainReading({}, {}), dict[str, str]()
    for name, chains in reading.documents.items():
        joined.documents.setdefault(names.setdefault(document_key(name), name), []).extend(chains)
    for name, strays in reading.strays.items():
        joined.strays.setdefault(names.get(document_key(name), name), []).extend(strays)
    return joined


def _rows(path: str | Path, reference: bool) -> ChainReading:
    """One document a row, as ``srllm parse --json`` and a run have them. Without an id, its headers name it."""
    columns = ("reference" if reference else "prediction", "chains")
    found, keys = ChainReading({}, {}), set[str]()
    for position, row in enumerate(read_table(path), 1):
        column = next((column for column in columns if column in row.values), None)
        if column is None or not isinstance(text := row.values[column] or "", str):
            raise InputError(f'no field holds chains as a string. Call it "{columns[0]}" or "chains".', path, row.line)
        try:
            reading = read_chains(text) if reference else repair_chains(text)
        except InputError as error:
            raise InputError(error.problem, path, row.line) from None
        headed = list({document_key(name): name for name in reading.documents if name}.values())
        if len(headed) > 1:
            problem = f"the row has the documents {headed[0]} and {headed[1]}."
            raise InputError(f"{problem} Give each document one row.", path, row.line)
        name = next(str(one) for one in (row.values.get("id"), *headed, f"p{position:04}") if one not in (None, ""))
        if document_key(name) in keys:
            raise InputError(f"an earlier row has the id {name} too. Give each document one row.", path, row.line)
        keys.add(document_key(name))
        found.documents[name] = reading.chains
        found.strays[name] = [(row.line, stray) for strays in reading.strays.values() for _, stray in strays]
    return found
