"""A floor that needs no model: the same name, the same concept, and the coreference within a sentence's graph."""

import re
from collections.abc import Iterator

from srllm.structures.brackets import without_sense
from srllm.structures.coref.chains import ENTITY, ROOT, Chain, Clusters, rooted
from srllm.structures.coref.documents import Document, DocumentNode

_PRONOUN = re.compile(r"[我你您他她它咱]们?|其|之|自己|这|那|此")


def rule_chains(document: Document) -> list[Chain]:
    clusters = Clusters()
    for first, second in _links(document):
        clusters.link(first.place, second.place)
    chains = []
    for group in document.in_order(clusters):
        root, *rest = sorted((document.nodes[place] for place in group), key=lambda node: node.antecedent is not None)
        chains.append(
            rooted(ENTITY, [root.mention(ROOT), *(node.mention(_label(node, root)) for node in rest)], "homo")
        )
    return chains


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


def _label(node: DocumentNode, root: DocumentNode) -> str:
    if not node.wording:
        return "zero"
    if _PRONOUN.fullmatch(node.wording):
        return "pro"
    return "homo" if node.wording == root.wording else "alias"
