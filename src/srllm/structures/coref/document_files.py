"""Files of documents: UMR, CAMR graphs with their sentences, or pairs of ``sentence#1`` and ``CAMR#1``."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.files import read_lines
from srllm.structures.blocks import Lines
from srllm.structures.brackets import CAMR
from srllm.structures.coref import umr
from srllm.structures.coref.documents import Document, Sentence, make_sentence, read_graph
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item, is_tuples, read_metadata
from srllm.structures.repairs import quoted
from srllm.structures.sentences import read_tokens, without_zero_width, write_tokens

_NUMBERED = re.compile(r"\s*(sentence|CAMR)\s*#\s*([0-9]{1,9})(?![0-9])(.*)", re.IGNORECASE)
#: The header key that opens a document and names it.
_DOCUMENT = "doc"


def read_documents(path: str | Path, *, skip_broken: bool = False) -> list[Document]:
    """A document without a ``# ::doc`` line is named for its file, or ``p0001`` and so on if the file has several."""
    lines = [(number, without_zero_width(line)) for number, line in read_lines(path)]
    if not any(line.strip() for _, line in lines):
        raise InputError("is empty. Give a document's graphs, in CAMR or UMR.", path)
    if is_umr(lines):
        documents = list(umr.read_umr(lines, path, skip_broken))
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


def is_umr(lines: Lines) -> bool:
    return any(umr.SENTENCE.match(line) for _, line in lines)


def document_key(name: str) -> str:
    """The task writes both ``p001`` and ``p0001``, which are the same document."""
    return re.sub(r"\A[pP]0*(?=[0-9]+\Z)", "p", name)


def require_own_ids(documents: Iterable[Document]) -> None:
    seen: dict[str, Document] = {}
    for document in documents:
        if (first := seen.setdefault(document_key(document.id), document)) is not document:
            problem = f"the document {document.id} has the id of the one at {first.path}:{first.sentences[0].line}."
            advice = "Give each its own file name, or its own `# ::doc ID` line."
            raise InputError(f"{problem} {advice}", document.path, document.sentences[0].line)


def _camr_documents(path: str | Path, skip_broken: bool) -> Iterator[Document]:
    groups: list[tuple[str, list[Sentence]]] = []
    for item in read_items(path):
        if is_tuples(item.text) or not item.tokens:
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
    name, sentences = "", list[Sentence]()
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


def _numbered_sentence(entry: Sequence[tuple[int, str]], path: str | Path | None, skip_broken: bool) -> Sentence:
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
