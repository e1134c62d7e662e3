"""A tree in English."""

import re

from srllm.structures.facts import Facts
from srllm.structures.pst.tags import PHRASES, WORDS, standard
from srllm.structures.pst.tree import Tree


def describe_tree(tree: Tree) -> str:
    names = PHRASES | WORDS
    return " ".join(
        f'"{" ".join(node.words())}": {names.get(standard(node.category) or "", node.category)}.'
        for node in tree.subtrees()
    )


def tree_facts(trees: list[Tree]) -> Facts:
    tagged = [(word, standard(tag)) for tree in trees for word, tag in tree.tagged()]
    return Facts.of(
        (word for word, tag in tagged if tag in ("NNP", "NNPS")),
        (word for word, tag in tagged if tag == "CD"),
        sum(bool(re.fullmatch("not|n't|no|never", word.lower())) for word, _ in tagged),
    )
