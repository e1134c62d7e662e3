"""The rules that an English AMR graph is checked by, beyond those that reading it enforces."""

import penman

from srllm.structures.amr.text import without_mark
from srllm.structures.brackets import Branch, Nest
from srllm.structures.findings import Checked, Finding


def check_amr(tree: penman.Tree) -> Checked[penman.Tree]:
    findings: list[Finding] = []
    return Checked(penman.Tree(_checked(tree.node, findings), dict(tree.metadata)), tuple(findings))


def _checked(nest: Nest, findings: list[Finding]) -> Nest:
    variable, (concept, *branches) = nest
    kept: list[Branch] = [concept]
    # A node's definition is never the copy that goes, since its own relations would go with it.
    seen = {(without_mark(role), target[0]) for role, target in branches if not isinstance(target, str)}
    for role, target in branches:
        if not isinstance(target, str):
            kept.append((role, _checked(target, findings)))
            continue
        relation = name, value = without_mark(role), without_mark(target)
        if value == variable:
            findings.append(Finding("self-loop", f"{variable} is its own {name}", "left the relation out"))
        elif relation in seen:
            findings.append(Finding("repeated-relation", f"{variable} has {name} {value} twice", "kept one"))
        else:
            seen.add(relation)
            kept.append((role, target))
    return variable, kept
