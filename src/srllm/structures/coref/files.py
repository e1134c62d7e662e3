"""Reading files of documents and of chains: UMR, CAMR graphs with their sentences, and JSON lines."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.reading import read_lines, read_text
from srllm.core.tables import holds_records, read_table
from srllm.structures.brackets import AMR, CAMR, Node, walk
from srllm.structures.coref.chains import SAME, Chain, ChainReading, Clusters, Place, read_chains, repair_chains, rooted
from srllm.structures.coref.documents import Document, DocumentSentence, make_sentence, read_graph
from srllm.structures.graph_files import read_items
from srllm.structures.graph_lines import Lines
from srllm.structures.items import (
    NO_GRAPH,
    Item,
    is_tuples,
    read_metadata,
    read_tokens,
    server_message,
    without_zero_width,
    write_tokens,
)
from srllm.structures.repairs import quoted
from srllm.structures.umr import DOCUMENT, GRAPH, UmrSentence, is_umr, umr_sentences

#: The last choice is a link that lacks an end or a bracket.
_LINK = re.compile(r"\(\s*+([^\s():]++)\s*+:same-(entity|event)\s++([^\s()]++)\s*+\)|:same-e", re.IGNORECASE)
#: Nearly every predicate has these, and they say nothing of what it refers to.
_UNSHOWN = frozenset({":aspect", ":modstr", ":modal-strength"})
_NUMBERED = re.compile(r"\s*(sentence|CAMR)\s*#\s*([0-9]{1,9})(?![0-9])(.*)", re.IGNORECASE)
#: The header key that opens a document and names it.
_DOCUMENT = "doc"


def read_umr(lines: Lines, path: str | Path | None, skip_broken: bool) -> Iterator[Document]:
    """In files that were joined, each document starts again from sentence 1."""
    blocks: list[UmrSentence] = []
    for block in umr_sentences(lines, path):
        if blocks and block.number == 1:
            yield _document(blocks, path, skip_broken)
            blocks = []
        if blocks and block.number <= blocks[-1].number:
            raise InputError(f"snt{block.number} follows snt{blocks[-1].number}. Renumber it.", path, block.line)
        blocks.append(block)
    yield _document(blocks, path, skip_broken)


def _document(blocks: Sequence[UmrSentence], path: str | Path | None, skip_broken: bool) -> Document:
    sentences: list[DocumentSentence] = []
    places: dict[str, Place] = {}
    for block in blocks:
        root = read_graph(block.section(GRAPH, path), AMR, skip_broken, mend=True)
        variables = _short_variables(root, block.number) if root else {}
        for written, variable in variables.items():
            # A graph may borrow another sentence's prefix by mistake. The variable then belongs to that sentence.
            if variable != written or written not in places:
                places[written] = block.number, variable
        words = " ".join(block.words.split())
        sentences.append(make_sentence(block.number, words, root and _shown(root, variables), block.line))
    document = Document(_name(blocks[0].layers.get(_DOCUMENT, "")), tuple(sentences), path)
    links, kinds, dangling = [], dict[Place, str](), 0
    for block in blocks:
        item = block.section(DOCUMENT, path)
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


def _short_variables(root: Node, number: int) -> dict[str, str]:
    """Each variable's name within its sentence: ``x3`` for ``s12x3`` in sentence 12."""
    written = [variable for variable, _ in walk(root)]
    short = {variable: re.sub(rf"\As{number}(?=[A-Za-z])", "", variable) for variable in written}
    return {variable: variable if name in short else name for variable, name in short.items()}


def _shown(subtree: Node, variables: Mapping[str, str]) -> Node:
    branches = [
        (role, variables.get(target, target) if isinstance(target, str) else _shown(target, variables))
        for role, target in subtree[1]
        if role not in _UNSHOWN or not isinstance(target, str)
    ]
    return variables[subtree[0]], branches


def _chains(document: Document, links: Sequence[tuple[Place, Place]], kinds: Mapping[Place, str]) -> tuple[Chain, ...]:
    clusters = Clusters()
    for link in links:
        clusters.link(*link)
    return tuple(
        rooted(kinds[group[0]], (document.nodes[place].mention() for place in group), SAME)
        for group in document.in_order(clusters)
    )


def read_documents(path: str | Path, *, skip_broken: bool = False) -> list[Document]:
    """The documents of a CAMR or UMR file.

    A document without a ``# ::doc`` line is named for its file, or ``p0001`` and so on if the file has several.
    """
    lines = [(number, without_zero_width(line)) for number, line in read_lines(path)]
    if not any(line.strip() for _, line in lines):
        raise InputError("is empty. Give a document's graphs, in CAMR or UMR.", path)
    if is_umr(line for _, line in lines):
        documents = list(read_umr(lines, path, skip_broken))
    elif any(_NUMBERED.match(line) for _, line in lines):
        documents = list(_numbered_documents(lines, path, skip_broken))
    else:
        documents = list(_camr_documents(path, skip_broken))
    stem = re.sub(r"\s+|^#", "_", Path(path).stem) if len(documents) == 1 and Path(path).is_file() else ""
    named = [replace(one, id=one.id or stem or f"p{at:04}") for at, one in enumerate(documents, 1)]
    require_own_ids(named)
    return named


def read_linear_document(text: str, name: str) -> Document:
    """The way back from ``write_sentences``."""
    (document,) = _numbered_documents(enumerate(text.split("\n"), 1), None, skip_broken=False)
    return replace(document, id=name)


def document_key(name: str) -> str:
    """The name by which documents pair: the task writes both ``p001`` and ``p0001`` for one document."""
    return re.sub(r"\A[pP]0*(?=[0-9]+\Z)", "p", unicodedata.normalize("NFC", name))


def require_own_ids(documents: Iterable[Document]) -> None:
    seen: dict[str, Document] = {}
    for document in documents:
        if (first := seen.setdefault(document_key(document.id), document)) is not document:
            problem = f"the document {document.id} has the id of the one at {first.path}:{first.sentences[0].line}."
            advice = "Give each its own file name, or its own `# ::doc ID` line."
            raise InputError(f"{problem} {advice}", document.path, document.sentences[0].line)


def _camr_documents(path: str | Path, skip_broken: bool) -> Iterator[Document]:
    groups: list[tuple[str, list[DocumentSentence]]] = []
    for item in read_items(path):
        if is_tuples(item.text) or not (item.tokens or item.text.strip() in ("", NO_GRAPH)):
            advice = "Give UMR, or bracketed CAMR graphs that each have a `# ::wid` or `# ::snt` line."
            raise InputError(f"this is not a graph with its sentence. {advice}", path, item.line)
        name = _name(item.metadata.get(_DOCUMENT, ""))
        if not groups or name not in ("", groups[-1][0]):
            groups.append((name, []))
        sentences = groups[-1][1]
        sentences.append(
            make_sentence(len(sentences) + 1, write_tokens(item.tokens), read_graph(item, CAMR, skip_broken), item.line)
        )
    if not groups:
        raise InputError("holds no graph. Give a document's graphs, in CAMR or UMR.", path)
    return (Document(name, tuple(sentences), path) for name, sentences in groups)


def _numbered_documents(lines: Lines, path: str | Path | None, skip_broken: bool) -> Iterator[Document]:
    name, sentences = "", list[DocumentSentence]()
    for named, entry in _entries(lines, path):
        sentence = _numbered_sentence(entry, path, skip_broken)
        if sentences and (named not in ("", name) or sentence.number == 1):
            yield Document(name, tuple(sentences), path)
            name, sentences = "", []
        if sentences and sentence.number <= sentences[-1].number:
            problem = f"sentence#{sentence.number} follows sentence#{sentences[-1].number}. Renumber it."
            raise InputError(problem, path, sentence.line)
        name = named or name
        sentences.append(sentence)
    yield Document(name, tuple(sentences), path)


def _entries(lines: Lines, path: str | Path | None) -> list[tuple[str, list[tuple[int, str]]]]:
    """Each sentence's lines, with the document that a header above it names."""
    entries: list[tuple[str, list[tuple[int, str]]]] = []
    name = ""
    for number, line in lines:
        if line.lstrip().startswith("#"):
            name, line = _name(read_metadata(line).get(_DOCUMENT, "")) or name, ""
        if (found := _NUMBERED.match(line)) and found[1].lower() == "sentence":
            entries.append((name, []))
            name = ""
        if entries:
            entries[-1][1].append((number, line))
        elif line.strip():
            advice = "Start its line with #, or write `# ::doc ID` to name the document."
            raise InputError(f"{quoted(line)} stands before the first sentence. {advice}", path, number)
    return entries


def _numbered_sentence(
    entry: Sequence[tuple[int, str]], path: str | Path | None, skip_broken: bool
) -> DocumentSentence:
    (line, opening), *rest = entry
    _, number, words = _NUMBERED.findall(opening)[0]
    rest = list(itertools.dropwhile(lambda pair: not pair[1].strip(), rest))
    found = _NUMBERED.match(rest[0][1]) if rest else None
    if not found or int(found[2]) != int(number):
        raise InputError(f"sentence#{number} is not followed by CAMR#{number} and its graph. Add it.", path, line)
    item = Item("\n".join([found[3], *(text for _, text in rest[1:])]), line=rest[0][0], path=path)
    words = write_tokens(read_tokens(words)) if words.lstrip().startswith("x1_") else " ".join(words.split())
    return make_sentence(int(number), words, read_graph(item, CAMR, skip_broken), line)


def _name(written: str) -> str:
    return "_".join(written.split())


def read_chain_file(path: str | Path, *, reference: bool, column: str | None = None) -> ChainReading:
    """A file's chains by document.

    A fault in a reference raises. Ids that name one document, such as p001 and p0001, are read as the first.
    """
    if column or holds_records(path):
        reading = _rows(path, reference, column)
    elif is_umr((text := read_text(path)).split("\n")):
        documents = read_documents(path, skip_broken=not reference)
        reading = ChainReading({document.id: list(document.chains or ()) for document in documents}, {})
    else:
        reading = read_chains(text, path) if reference else repair_chains(text)
    joined, names = ChainReading({}, {}, reading.unanswered), dict[str, str]()
    for name, chains in reading.documents.items():
        joined.documents.setdefault(names.setdefault(document_key(name), name), []).extend(chains)
    for name, strays in reading.strays.items():
        joined.strays.setdefault(names.get(document_key(name), name), []).extend(strays)
    return joined


def _rows(path: str | Path, reference: bool, chosen: str | None) -> ChainReading:
    """One document a row, as ``srllm parse --json`` and a run have them. Without an id, its headers name it."""
    columns = ("reference" if reference else "prediction", "chains")
    found, keys = ChainReading({}, {}), set[str]()
    for position, row in enumerate(read_table(path, [chosen] if chosen else ()), 1):
        column = chosen or next((column for column in columns if column in row.values), None)
        if column is None or not isinstance(text := row.values.get(column) or "", str):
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
        found.documents[name] = [
            replace(chain, mentions=tuple(replace(one, line=row.line) for one in chain.mentions))
            for chain in reading.chains
        ]
        found.strays[name] = [(row.line, stray) for strays in reading.strays.values() for _, stray in strays]
        messages = [server_message(row.values), *(message for _, message in reading.unanswered)]
        found.unanswered.extend((row.line, message) for message in messages if message)
    return found
