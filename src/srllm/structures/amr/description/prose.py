"""The sentences of a description: one for each node that has something said of it, from the root down."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

import penman

from srllm.structures.amr.description.labels import PRONOUNS, Labels
from srllm.structures.amr.description.nodes import Edge, Node, linked_nodes
from srllm.structures.amr.description.roles import IDIOMS, MARKS, PLACINGS, PREPOSITIONS, REIFICATIONS, wording
from srllm.structures.english import NEGATIONS, NUMBER, indefinite, listed, sentence
from srllm.structures.facts import Facts

_JOINING = {"and": "and", "or": "or", "amr-choice": "or"}
_SLOT = re.compile(r"\{\w*\}")


@dataclass(frozen=True, slots=True)
class _Claim:
    """A verb phrase, with a filler for each of its slots."""

    template: str
    fillers: tuple["Node | str | _Group", ...] = ()


@dataclass(frozen=True, slots=True)
class _Group:
    conjunction: str
    members: tuple[Node | str, ...]


def describe_graph(tree: penman.Tree) -> tuple[str, Facts]:
    """The description of a valid graph without alignment marks, and the facts that it states."""
    writer = _Writer(linked_nodes(tree))
    return writer.text(), writer.facts()


class _Writer:
    def __init__(self, nodes: list[Node]) -> None:
        self._root = nodes[0]
        self._negations = sum(_negates(node, edge) for node in nodes for edge in node.edges)
        self._negations += sum(word in NEGATIONS for node in nodes for word in node.words.split())
        self._spelling = Labels()
        labels = self._spelling.assign(nodes)
        # Parents come first, so a node that its parent's claim has taken in is known by the time it is reached.
        self._claims = {node: _claims(node) for node in labels if node.mentions}
        self._labels = {node: label for node, label in labels.items() if node.mentions}
        self._namesakes = Counter(self._labels.values())
        self._numbered = Counter[str]()
        self._mentioned: set[Node] = set()
        self._waiting: list[Node] = []

    def text(self) -> str:
        root = self._root
        parts = root.operands("snt")
        if root.concept != "multi-sentence" or root.mentions > 1 or not parts or len(parts) < len(root.edges):
            return self._passage(root, "the main concept")
        return " ".join(self._passage(edge.target, f"the main concept of sentence {edge.role[3:]}") for edge in parts)

    def facts(self) -> Facts:
        return Facts.of(self._spelling.names, self._spelling.numbers, self._negations)

    def _passage(self, top: Node | str, opening: str) -> str:
        label = self._mention(top)
        if is_common := re.fullmatch(r'the ([^"]+)', label):
            label = indefinite(is_common[1])
        if isinstance(top, str) or not self._claims.get(top):
            return sentence(f"{opening} is {label}")
        self._waiting.clear()
        subject = f"{opening} is {label} that" if is_common else f"{opening}, {label},"
        sentences = [sentence(f"{subject} {self._predicate(top)}")]
        stack: list[Node] = []
        while stack := stack + self._waiting[::-1]:
            self._waiting.clear()
            node = stack.pop()
            if self._claims.get(node):
                sentences.append(sentence(f"{self._labels[node]} {self._predicate(node)}"))
        return " ".join(sentences)

    def _predicate(self, node: Node, *, may_chain: bool = True) -> str:
        claims = self._claims.pop(node)
        phrases = []
        for has, run in itertools.groupby(claims, lambda claim: claim.template.startswith("has {} ")):
            filled = [self._filled(claim) for claim in run]
            phrases += ["has " + _series([phrase[4:] for phrase in filled])] if has else filled
        text = _series(phrases)
        # A node that ends the sentence, and has little said of it, is finished in a relative clause.
        last = claims[-1].fillers[-1] if claims[-1].template.endswith("}") else None
        if may_chain and isinstance(last, Node) and last.mentions == 1 and 0 < len(self._claims.get(last, ())) < 3:
            return f"{text}, which {self._predicate(last, may_chain=False)}"
        return text

    def _filled(self, claim: _Claim) -> str:
        mentions = map(self._mention, claim.fillers)
        return _SLOT.sub(lambda slot: next(mentions, slot[0]), claim.template)

    def _mention(self, filler: Node | str | _Group) -> str:
        if isinstance(filler, _Group):
            return listed([self._mention(member) for member in filler.members], filler.conjunction)
        if isinstance(filler, str):
            text = self._spelling.constant(filler)
            return text if NUMBER.fullmatch(text) else f'"{text}"'
        label = self._labels[filler]
        if filler in self._mentioned:
            return label if filler.concept in PRONOUNS else f"the same {label.removeprefix('the ')}"
        self._mentioned.add(filler)
        self._waiting.append(filler)
        # Nodes that share a label are numbered, so that one label always means one thing.
        if self._namesakes[label] > 1:
            self._numbered[label] += 1
            self._labels[filler] = f"{label.removeprefix('the ')} #{self._numbered[label]}"
        return self._labels[filler]


def _series(phrases: list[str]) -> str:
    return listed(phrases, comma=any(" and " in phrase or " or " in phrase for phrase in phrases))


def _negates(node: Node, edge: Edge) -> bool:
    is_polarity = edge.role == "polarity" or (node.concept, edge.role) == ("have-polarity-91", "arg2")
    return is_polarity and edge.target in ("-", '"-"')


def _claims(node: Node) -> list[_Claim]:
    """All that is left to say of a node: marks such as negation, operands, arguments, other roles, inverse roles."""
    operands = _sides(node) if node.concept == "contrast-01" else node.operands()
    said = set(operands)
    marks, others = [], []
    for edge in sorted((edge for edge in node.edges if edge not in said), key=_order):
        if mark := _mark(node, edge):
            marks.append(_Claim(mark))
        else:
            others.append(_whole_frame(edge) or _placing(edge) or _role_claim(node, edge))
    others.sort(key=lambda claim: not claim.template.startswith("has {} "))
    return marks + _operand_claims(node, operands) + _merged(others)


def _merged(claims: list[_Claim]) -> list[_Claim]:
    """``is modified by X and Y``, for two claims that are worded alike."""
    merged = []
    for template, group in itertools.groupby(claims, lambda claim: claim.template):
        run = list(group)
        members = tuple(filler for claim in run for filler in claim.fillers if not isinstance(filler, _Group))
        is_list = len(members) == len(run) > 1 and template.count("{}") == 1
        merged += [_Claim(template, (_Group("and", members),))] if is_list else run
    return merged


def _sides(node: Node) -> list[Edge]:
    """The two sides of a contrast, or the second alone where a sentence opens with "but"."""
    sides = sorted((edge for edge in node.edges if edge.role in ("arg1", "arg2") and not edge.inverse), key=_order)
    roles = [edge.role for edge in sides]
    return sides if roles == ["arg1", "arg2"] or (roles == ["arg2"] and not node.has_inverse_argument) else []


def _order(edge: Edge) -> tuple[bool, str]:
    return edge.inverse, edge.role if edge.role.startswith("arg") else "other"


def _mark(node: Node, edge: Edge) -> str | None:
    target = edge.target
    if _negates(node, edge) and edge.role != "polarity":
        return "marks its theme as negated"
    if isinstance(target, str):
        return MARKS.get((edge.role, target.strip('"')))
    if target.is_leaf and not edge.inverse and (mark := MARKS.get((edge.role, target.concept))):
        target.mentions = 0
        return mark
    return None


def _operand_claims(node: Node, operands: list[Edge]) -> list[_Claim]:
    if not operands:
        return []
    if node.concept == "contrast-01":
        template = "sets {} against {}" if len(operands) == 2 else "sets {} against what came before"
        return [_Claim(template, tuple(_filler(edge.target) for edge in operands))]
    group = _Group(_JOINING.get(node.concept, "and"), tuple(edge.target for edge in operands))
    if node.concept not in _JOINING:
        if node.concept.endswith("-interval") and len(operands) == 2:
            return [_Claim("runs from {} to {}", group.members)]
        return [_Claim("is relative to {}" if node.concept == "relative-position" else "applies to {}", (group,))]
    if len(operands) == 1 and operands[0].role == "op1":
        return [_Claim("begins with {}", group.members)]
    if len(operands) == 1:
        return [_Claim("adds {} to what came before", group.members)]
    return [_Claim("joins {}" if node.concept == "and" else "offers {}", (group,))]


def _role_claim(node: Node, edge: Edge) -> _Claim:
    target = edge.target
    if edge.role == "mod" and isinstance(target, str):
        return _Claim("is labelled {}", (target,))
    source = target if edge.inverse and isinstance(target, Node) else node
    # A whole sentence may get a passage of its own, which needs a node to start from.
    filler = target if node.concept == "multi-sentence" else _filler(target)
    return _Claim(wording(source.concept, edge.role, edge.inverse), (filler,))


def _filler(target: Node | str) -> Node | str | _Group:
    """A bare conjunction is said as the list of its members."""
    if isinstance(target, Node) and target.concept in ("and", "or") and target.mentions == 1:
        operands = target.operands()
        if len(operands) == len(target.edges) > 1:
            target.mentions = 0
            return _Group(target.concept, tuple(edge.target for edge in operands))
    return target


def _placing(edge: Edge) -> _Claim | None:
    """``occurs before X``, for :time (b / before :op1 X)."""
    link = edge.target
    if edge.inverse or edge.role not in PLACINGS or isinstance(link, str) or link.concept not in PREPOSITIONS:
        return None
    operands = link.operands()
    if link.mentions > 1 or not operands or len(operands) < len(link.edges):
        return None
    link.mentions = 0
    members = tuple(operand.target for operand in operands)
    filler = _filler(members[0]) if len(members) == 1 else _Group("and", members)
    return _Claim(f"{PLACINGS[edge.role]} {link.words} {{}}", (filler,))


def _whole_frame(edge: Edge) -> _Claim | None:
    """One verb phrase for a frame that only links its arguments: ``is caused by X``."""
    frame = edge.target
    if not edge.inverse or isinstance(frame, str) or frame.mentions > 1 or any(other.inverse for other in frame.edges):
        return None
    roles = tuple(sorted(other.role for other in frame.edges))
    template = IDIOMS.get((frame.concept, edge.role, roles))
    if frame.concept in REIFICATIONS and len(roles) == 1:
        role, source, target = REIFICATIONS[frame.concept]
        if {edge.role, roles[0]} == {source, target} and role not in ("polarity", "mode", "polite"):
            template = wording("", role, edge.role == target).replace("{}", f"{{{roles[0]}}}")
    if template is None:
        return None
    frame.mentions = 0
    arguments = {f"{{{other.role}}}": other.target for other in frame.edges}
    return _Claim(_SLOT.sub("{}", template), tuple(_filler(arguments[slot]) for slot in _SLOT.findall(template)))
