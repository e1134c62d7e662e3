"""Checking a graph's roles against the inventory of AMR or CAMR, and its frames against PropBank.

No rule can tell what was meant instead, so these findings have no fix, and no parser's output is changed by them.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import penman

from srllm.structures.amr.codec import plain
from srllm.structures.amr.frames import Frames
from srllm.structures.brackets import has_sense, walk, without_sense
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.english import listed, word_set
from srllm.structures.repairs import Finding

#: A source, a role as it is written but for its colon, and a target.
_Relation: TypeAlias = tuple[str, str, str]
#: No frame of PropBank has these. Some of AMR's own -91 frames do.
_HIGH_ARGUMENTS = word_set("arg7 arg8 arg9")
_SHARED = word_set(
    "accompanier age beneficiary cause compared-to concession condition consist-of cost degree destination direction "
    "domain duration example extent frequency instrument li location manner medium mod mode name ord part path "
    "polarity polite poss purpose quant range scale source subevent subset superset time topic unit value wiki "
    "calendar century day dayperiod decade era month quarter season timezone week weekday year year2"
)


@dataclass(frozen=True)
class _Inventory:
    title: str
    roles: frozenset[str]
    #: The roles that are made with a number or a preposition.
    families: re.Pattern[str]

    def __contains__(self, role: str) -> bool:
        return role in self.roles or self.families.fullmatch(role) is not None

    def oriented(self, role: str) -> tuple[str, bool]:
        """The role in lower case without any -of, and whether it was an inverse. :consist-of is none."""
        role = role.lower()
        return (role[:-3], True) if role.endswith("-of") and role not in self else (role, False)


# :cause, :cost, :subset, :superset and these four are the AMR editor's shortcuts, which some corpora keep.
_AMR = _Inventory(
    "AMR",
    _SHARED | word_set("employed-by instead-of meaning role"),
    re.compile(r"arg[0-9]|(op|snt)[1-9][0-9]*|(prep|conj)-[a-z-]+"),
)
_CAMR = _Inventory(
    "CAMR",
    _SHARED | word_set("aspect coref cunit dcopy perspective refer smood tense"),
    re.compile(r"arg[0-9]|(op|snt)[1-9][0-9]*"),
)


def amr_findings(tree: penman.Tree, frames: Frames | None = None) -> tuple[Finding, ...]:
    """Unknown roles and repeated arguments; with ``frames``, also the senses and arguments that PropBank lacks."""
    subtrees = list(walk(plain(tree.node)))
    concepts = {variable: str(branches[0][1]) for variable, branches in subtrees}
    relations = [
        (variable, role[1:], target if isinstance(target, str) else target[0])
        for variable, branches in subtrees
        for role, target in branches[1:]
    ]
    return _findings(concepts, relations, _AMR, frames)


def camr_findings(graph: CamrGraph) -> tuple[Finding, ...]:
    """Unknown roles and repeated arguments."""
    relations = [(edge.source, edge.role, edge.target) for edge in graph.edges]
    return _findings({node.id: node.concept for node in graph.nodes}, relations, _CAMR, None)


def _findings(
    concepts: Mapping[str, str], relations: Sequence[_Relation], inventory: _Inventory, frames: Frames | None
) -> tuple[Finding, ...]:
    arguments = _arguments(relations, inventory)
    findings = [
        *_unknown_roles(relations, inventory),
        *_repeated(arguments, concepts),
        *(_unknown_senses(concepts, frames) if frames else ()),
        *_unknown_arguments(arguments, concepts, frames or {}),
    ]
    return tuple(dict.fromkeys(findings))


def _unknown_roles(relations: Iterable[_Relation], inventory: _Inventory) -> Iterator[Finding]:
    for source, written, _ in relations:
        role, is_inverse = inventory.oriented(written)
        if role not in inventory:
            nearest = difflib.get_close_matches(role, sorted(inventory.roles), n=1, cutoff=0.75)
            hint = f"; the nearest is :{nearest[0]}{'-of' * is_inverse}" if nearest else ""
            yield Finding("unknown-role", f"{source} has :{written}, which is no role of {inventory.title}{hint}")


def _arguments(relations: Iterable[_Relation], inventory: _Inventory) -> dict[tuple[str, str], list[str]]:
    """What fills each numbered role of each node, wherever the relation is written."""
    fillers = defaultdict(list)
    for source, written, target in dict.fromkeys(relations):
        role, is_inverse = inventory.oriented(written)
        if re.fullmatch(r"(arg|op|snt)[0-9]+", role):
            head, filler = (target, source) if is_inverse else (source, target)
            fillers[head, role].append(filler)
    return fillers


def _spelt(role: str) -> str:
    return ":" + role.replace("arg", "ARG")


def _repeated(arguments: Mapping[tuple[str, str], list[str]], concepts: Mapping[str, str]) -> Iterator[Finding]:
    for (head, role), fillers in arguments.items():
        if head in concepts and len(distinct := list(dict.fromkeys(fillers))) > 1:
            problem = f"{head} / {concepts[head]} has more than one {_spelt(role)}: {listed(distinct)}"
            yield Finding("repeated-argument", problem)


def _unknown_senses(concepts: Mapping[str, str], frames: Frames) -> Iterator[Finding]:
    for variable, concept in concepts.items():
        # AMR gives the sense 00 to a predicate for which PropBank has no frame.
        if has_sense(concept) and concept.lower() not in frames and not concept.endswith("-00"):
            lemma = without_sense(concept).lower()
            senses = [sense for number in range(100) if (sense := f"{lemma}-{number:02}") in frames]
            known = f", which has {listed(senses)}" if senses else ""
            yield Finding("unknown-frame", f"{variable} / {concept} is not in PropBank{known}")


def _unknown_arguments(
    arguments: Iterable[tuple[str, str]], concepts: Mapping[str, str], frames: Frames
) -> Iterator[Finding]:
    for head, role in arguments:
        concept = concepts.get(head, "")
        defined = frames.get(concept.lower())
        if defined is None and role in _HIGH_ARGUMENTS and not concept.endswith("-91"):
            yield Finding("unknown-argument", f"{head} / {concept} has {_spelt(role)}, but frames end at :ARG6")
        elif defined is not None and role.startswith("arg") and role not in defined:
            takes = listed([_spelt(known) for known in sorted(defined)]) or "no argument"
            yield Finding("unknown-argument", f"{head} / {concept} has {_spelt(role)}, but takes {takes}")
