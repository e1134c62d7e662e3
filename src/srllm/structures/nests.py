"""Walking and mending the nested nodes that the bracket parser gives."""

from collections.abc import Iterator

from srllm.core.errors import InputError
from srllm.structures.brackets import Nest, concept_of
from srllm.structures.limits import MAX_DEPTH, too_large
from srllm.structures.repairs import Faults, quoted


def walk(root: Nest) -> Iterator[Nest]:
    """Each node in the order of the text. The branches of the node just given may be changed."""
    stack = [(root, 1)]
    while stack:
        nest, depth = stack.pop()
        if depth > MAX_DEPTH:
            raise too_large(MAX_DEPTH, "levels")
        yield nest
        stack.extend((target, depth + 1) for _, target in reversed(nest[1]) if not isinstance(target, str))


def without_empty_nodes(root: Nest, faults: Faults) -> Nest:
    """Drop each node that has no concept. Its first child takes its place, and adopts the others."""
    kept = _pruned(root, faults)
    if kept is None:
        raise InputError(f"{quoted(faults.item.text)} has no concept. Write a node as (variable / concept).")
    return kept


def _pruned(nest: Nest, faults: Faults) -> Nest | None:
    variable, branches = nest
    kept = []
    for role, target in branches:
        if isinstance(target, str) or (target := _pruned(target, faults)):
            kept.append((role, target))
    if concept_of(nest):
        return variable, kept
    if variable:
        faults.add("missing-concept", f"{quoted(variable)} has no concept", "left the node out", faults.last(variable))
    else:
        faults.add("bracket", "a pair of brackets has no variable and no concept", "left it out")
    for at, (role, heir) in enumerate(kept):
        if not isinstance(heir, str) and role != ":ralign":
            return heir[0], heir[1] + kept[:at] + kept[at + 1 :]
    return None
