"""Version 1 of the rules, by which a dataset that was built for them is still scored, so that its scores repeat."""

from collections.abc import Iterator

from srllm.jobs.coref.rules import chains_of
from srllm.structures.brackets import without_sense
from srllm.structures.coref.chains import Chain, Clusters
from srllm.structures.coref.documents import Document, DocumentNode


def first_rule_chains(document: Document) -> list[Chain]:
    """Links the same name, the same noun as ``:arg0`` of neighbouring sentences, and what a graph itself marks."""
    clusters = Clusters()
    for first, second in _links(document):
        clusters.link(first.place, second.place)
    return chains_of(document, clusters)


def _links(document: Document) -> Iterator[tuple[DocumentNode, DocumentNode]]:
    names: dict[str, DocumentNode] = {}
    nouns: dict[str, DocumentNode] = {}
    for sentence in document.sentences:
        for node in sentence.nodes.values():
            if node.antecedent:
                yield sentence.nodes[node.antecedent], node
            elif node.name and node.role != "name" and (name := _letters(node.name)):
                yield names.setdefault(name, node), node
            elif _is_agent(node):
                if (last := nouns.get(node.concept)) and node.sentence == last.sentence + 1:
                    yield last, node
                nouns[node.concept] = node


def _letters(name: str) -> str:
    """A title is the same with and without its brackets."""
    return "".join(filter(str.isalnum, name)).casefold()


def _is_agent(node: DocumentNode) -> bool:
    """A common noun that comes again in another role, or further on, is more often another thing than the same."""
    return bool(node.wording and without_sense(node.concept) == node.concept and node.role.lower() == "arg0")
