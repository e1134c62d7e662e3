"""Setting clauses that only a comma joins side by side, where spaCy hangs the first from the second."""

from srllm.structures.pst.tree import Tree

_COMPLEMENTS = ("NP", "PP", "ADJP", "VP", "S", "SBAR")


def with_run_ons_level(tree: Tree) -> Tree:
    """``(S (S it rained) , (NP we) (VP went home))`` becomes ``(S (S it rained) , (S we went home))``.

    A verb with no complement of its own reports the first clause, as in "It rained, she said", and is left alone.
    """
    if tree.is_word:
        return tree
    parts = [with_run_ons_level(child) for child in tree.children if isinstance(child, Tree)]
    if tree.label == "S":
        for at in range(len(parts) - 2):
            rest = Tree("S", tuple(parts[at + 2 :]))
            if _is_statement(parts[at]) and parts[at + 1].label == "," and _stands_alone(rest):
                return Tree("S", (*parts[: at + 2], rest))
    return Tree(tree.label, tuple(parts))


def _is_statement(tree: Tree) -> bool:
    has_subject = bool(_having(tree, "NP") and _having(tree, "VP"))
    return tree.label == "S" and (has_subject or any(map(_is_statement, _having(tree, "S"))))


def _stands_alone(tree: Tree) -> bool:
    return bool(_having(tree, "NP")) and any(_having(verb, *_COMPLEMENTS) for verb in _having(tree, "VP"))


def _having(tree: Tree, *labels: str) -> list[Tree]:
    return [child for child in tree.children if isinstance(child, Tree) and child.label in labels]
