"""Checking a file of coreference chains: their labels, their roots and, given the documents, their mentions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import unknown
from srllm.structures.coref.chains import LABELS, ROOT, Chain, Mention, Place, is_label
from srllm.structures.coref.documents import Document
from srllm.structures.coref.files import document_key, read_chain_file
from srllm.structures.items import UNANSWERED
from srllm.structures.repairs import Finding, quoted


@dataclass(frozen=True, slots=True)
class CheckedDocument:
    """The findings in one document's chains, each with its line. No rule settles one."""

    id: str
    chains: int
    findings: list[tuple[int, Finding]]


def check_chain_file(path: str | Path, documents: Sequence[Document] | None = None) -> Iterator[CheckedDocument]:
    """One result for each document that the file has chains for."""
    reading = read_chain_file(path, reference=False)
    known = {document_key(document.id): document for document in documents or ()}
    if marks := [
        (line, Finding("unanswered", UNANSWERED + message.rstrip("."))) for line, message in reading.unanswered
    ]:
        yield CheckedDocument("", 0, marks)
    for name in dict.fromkeys([*reading.documents, *reading.strays]):
        chains = reading.documents.get(name, [])
        findings = [
            (line, Finding("unreadable", f"{quoted(text)} is neither a header nor a mention"))
            for line, text in reading.strays.get(name, ())
        ]
        # The linear form names no document.
        document = known.get(document_key(name)) or (
            documents[0] if documents and len(known) == 1 and not name else None
        )
        if documents is not None and document is None and chains:
            findings.append((chains[0].mentions[0].line, Finding("unknown-document", "no document has this id")))
        findings += [(one.line, finding) for chain in chains for one, finding in _findings(chain, document)]
        yield CheckedDocument(name, len(chains), sorted(findings, key=lambda found: found[0]))


def _findings(chain: Chain, document: Document | None) -> Iterator[tuple[Mention, Finding]]:
    roots = [mention for mention in chain.mentions if mention.label == ROOT]
    if not roots:
        yield chain.mentions[0], Finding("root", "the chain has no root")
    for mention in roots[1:]:
        yield mention, Finding("root", f"{_name(mention)} is a second root")
    if len(chain.mentions) == 1:
        yield chain.mentions[0], Finding("lone-mention", f"{_name(chain.mentions[0])} is alone in its chain")
    seen: set[Place] = set()
    for mention in chain.mentions:
        if not is_label(mention.label):
            yield mention, Finding("unknown-label", unknown("label", mention.label, LABELS).rstrip("."))
        if mention.place in seen:
            yield mention, Finding("repeated-mention", f"{_name(mention)} is in the chain twice")
        seen.add(mention.place)
        if document is not None and (node := document.nodes.get(mention.place)) is None:
            yield mention, Finding("unknown-node", f"sentence {mention.sentence} has no node {mention.variable}")
        elif document is not None and node and mention.concept not in (node.concept, node.name, node.antecedent):
            yield mention, Finding("wrong-concept", f"{_name(mention)} is {node.concept}, not {mention.concept}")


def _name(mention: Mention) -> str:
    return f"s{mention.sentence}_{mention.variable}"
