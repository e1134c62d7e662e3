"""English AMR on one line without variables, which is shorter than PENMAN and easier for a small model to learn.

    ( try-01 :ARG0 ( owl) :ARG1 ( hunt-01 :ARG0 owl))

A re-entrancy is its node's concept, with ``_2`` for the second node of that concept, and so on. The space after a
bracket makes a concept the same token as the word in the sentence.
"""

import re
from collections import defaultdict

import penman

from srllm.structures.amr.text import plain, repair_amr, write_amr
from srllm.structures.brackets import Nest
from srllm.structures.nests import walk
from srllm.structures.repairs import Reading

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[()]|:?[^\s():]+|\S')
_CONSTANT = re.compile(r'".*|[-+]|[-+.]?[0-9].*|imperative|expressive|interrogative', re.DOTALL)
_HAS_VARIABLES = re.compile(r'\(\s*+[^\s"()/:]++\s*+/')


def write_graph(tree: penman.Tree, *, variables: bool, wiki: bool = False) -> str:
    """One line for a model to read or write, without alignment marks: PENMAN, or the form without variables."""
    root = plain(tree.node, wiki=wiki)
    if variables:
        return write_amr(penman.Tree(root), one_line=True)
    references = _references([(variable, branches[0][1]) for variable, branches in walk(root)])

    def written(nest: Nest) -> str:
        (_, concept), *branches = nest[1]
        parts = [f"( {concept}"]
        for role, target in branches:
            parts.append(f"{role} {atom(target) if isinstance(target, str) else written(target)}")
        return " ".join(parts) + ")"

    def atom(value: str) -> str:
        # Any other bare symbol would be read back as a node.
        return references.get(value) or (value if _CONSTANT.fullmatch(value) else f'"{value}"')

    return written(root)


def read_graph(text: str) -> Reading[penman.Tree]:
    """Read model output in either form. Any string gives a valid tree and its repairs, or the reason why it cannot."""
    return repair_amr(as_penman(text))


def as_penman(text: str) -> str:
    """Give a graph its variables if it has none. Its faults stay, for the tolerant reader to count."""
    if _HAS_VARIABLES.search(re.sub(r'"[^"\n]*"', "", text)) or "(" not in text:
        return text
    tokens = _TOKEN.findall(text)
    is_value = [token[0] not in "():" for token in tokens]
    nodes = [at for at in range(1, len(tokens)) if tokens[at - 1] == "(" and is_value[at]]
    references = _references([(f"z{number}", tokens[at]) for number, at in enumerate(nodes, 1)])
    variables = {reference: variable for variable, reference in references.items()}
    written = list(tokens)
    for number, at in enumerate(nodes, 1):
        written[at] = f"z{number} / {tokens[at]}"
    for at, token in enumerate(tokens):
        if at and tokens[at - 1].startswith(":") and is_value[at]:
            # A reference to no node becomes an undefined variable.
            written[at] = variables.get(token) or (token if _CONSTANT.fullmatch(token) else "z0")
    return " ".join(written)


def _references(concepts: list[tuple[str, str]]) -> dict[str, str]:
    """What stands for each variable, given the variables with their concepts in the order of the text."""
    seen: defaultdict[str, int] = defaultdict(int)
    references: dict[str, str] = {}
    for variable, concept in concepts:
        seen[concept] += 1
        if _CONSTANT.fullmatch(concept):  # alone, it would be read as that constant
            references[variable] = f"_{len(references) + 1}"
        elif seen[concept] > 1 or re.search(r"_[0-9]+\Z", concept):
            references[variable] = f"{concept}_{seen[concept]}"
        else:
            references[variable] = concept
    return references
