"""Describing an AMR graph in English sentences, by rule."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import penman

from srllm.structures.amr.frames import Frames
from srllm.structures.amr.roles import IDIOMS, MARKS, PLACINGS, PREPOSITIONS, REIFICATIONS, question, term, wording
from srllm.structures.amr.subgraphs import is_inverse_role
from srllm.structures.base import Facts
from srllm.structures.brackets import has_sense, unquote, without_sense
from srllm.structures.english import (
    NEGATIONS,
    NUMBER,
    indefinite,
    listed,
    ordinal,
    sentence,
    with_s,
    word_list,
    word_set,
)

_POSSESSIVES = {"i": "my", "you": "your", "he": "his", "she": "her", "it": "its", "we": "our", "they": "their"}
PRONOUNS = frozenset(_POSSESSIVES)
_MONTHS = word_list("January February March April May June July August September October November December")
_DATE_PARTS = word_list("weekday day month season quarter year decade century era dayperiod time timezone")
_DETERMINERS = word_list("all both such this that these those any some each every no another other")
# Words that cannot stand before a noun as its modifier.
_ADVERBS = word_set(
    "again alone already also altogether as-well at-all at-least either else even ever here however indeed just now "
    "still then there too yet"
)
_UNCOUNTED_UNIT = re.compile(r".*(s|molar|hertz|fahrenheit|kelvin|yen|yuan|percent|foot| per .*)|.{1,2}")
_JOINING = {"and": "and", "or": "or", "amr-choice": "or"}
_SLOT = re.compile(r"\{\w*\}")


@dataclass(frozen=True, slots=True)
class LinkedEdge:
    """``role`` has no colon and no -of. A constant ``target`` is as written, with any quotes."""

    role: str
    inverse: bool
    target: "LinkedNode | str"


@dataclass(eq=False, slots=True)
class LinkedNode:
    """``edges`` loses those that are said as part of the node's label. ``mentions`` counts the root's place too."""

    concept: str
    edges: list[LinkedEdge] = field(default_factory=list)
    mentions: int = 0
    has_inverse_argument: bool = False
    """Whether one of its arguments is written above it, as :ARG1-of."""

    @property
    def is_frame(self) -> bool:
        return has_sense(self.concept)

    @property
    def words(self) -> str:
        """The concept without its sense number and hyphens."""
        lemma = unquote(without_sense(self.concept))
        return "I" if lemma == "i" else re.sub(r"(?<=\w)-(?=[^\W\d])", " ", lemma)

    @property
    def is_leaf(self) -> bool:
        return self.mentions == 1 and not self.edges

    def operands(self, prefix: str = "op") -> list[LinkedEdge]:
        """The edges :op1, :op2 and so on, in the order of their numbers."""
        numbered = (edge for edge in self.edges if not edge.inverse and re.fullmatch(rf"{prefix}\d+", edge.role))
        return sorted(numbered, key=lambda edge: (len(edge.role), edge.role))


def linked_nodes(tree: penman.Tree) -> list[LinkedNode]:
    """The nodes of a valid tree without alignment marks, in the order written. Repeated edges and :wiki are dropped."""
    written = tree.nodes()
    nodes = {variable: LinkedNode(str(dict(branches)["/"])) for variable, branches in written}
    for variable, branches in written:
        edges = (_edge(role, target, nodes) for role, target in branches if role not in ("/", ":wiki"))
        nodes[variable].edges = list(dict.fromkeys(edges))
        for edge in nodes[variable].edges:
            if isinstance(edge.target, LinkedNode):
                edge.target.mentions += 1
                edge.target.has_inverse_argument |= edge.inverse and edge.role.startswith("arg")
    nodes[written[0][0]].mentions += 1
    return list(nodes.values())


def _edge(role: str, target: object, nodes: dict[str, LinkedNode]) -> LinkedEdge:
    role = role.removeprefix(":").lower()
    inverse = is_inverse_role(f":{role}")
    name = str(target[0] if isinstance(target, tuple) else target)
    return LinkedEdge(role.removesuffix("-of") if inverse else role, inverse, nodes.get(name, name))


@dataclass(slots=True)
class NodeLabels:
    """``names`` and ``numbers`` collect what has been spelt out so far."""

    names: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    frames: Frames = field(default_factory=dict)

    def assign(self, nodes: list[LinkedNode]) -> dict[LinkedNode, str]:
        """A label for each node that is not taken into another's. Takes the edges that it has said off the nodes."""
        links = ((node, edge) for node in nodes for edge in node.edges if _is_unknown(edge.target) and not edge.inverse)
        asked = {edge.target: question(node.concept, edge.role, self.frames) for node, edge in links}
        labels: dict[LinkedNode, str] = {}
        for node in nodes:
            if node.concept == "amr-unknown":
                labels[node] = f"the unknown ({asked.get(node, 'what?')})"
            elif node.concept == "name" and node.mentions:
                labels[node] = self._bare_name(node)
            else:
                labels[node] = self._label(node)
        return {node: label for node, label in labels.items() if node.mentions}

    def constant(self, written: str) -> str:
        """A constant without its quotes, noted as a name or a number if it is one."""
        text = unquote(written)
        if NUMBER.fullmatch(text):
            self.numbers.append(text)
        elif text != written and re.search(r"\w", text):
            self.names.append(text)
        return text

    def _label(self, node: LinkedNode) -> str:
        kind = term(node.concept)
        if not node.is_frame and not node.operands() and (name := self._name(node)):
            return f'the {kind or node.words} "{name}"'
        if kind is not None:
            value = self._value(node)
            if node.concept == "date-entity" and value and not re.search(r"[A-Z]|\d{3}", value):
                return f'"{value}"'  # a time of day or a season, which is not a date
            return f'the {kind} "{value}"' if value else f"the {kind}"
        words = self._modified(node)
        if NUMBER.fullmatch(node.words):
            self.numbers.append(node.words)
        operands = node.operands()
        if node.is_frame:
            return f'"{words}"'
        if len(operands) == 1 and isinstance(operands[0].target, str):
            words += f" {self._take(node, operands[0].role)}"
        elif not operands and any(edge.role == "mod" and isinstance(edge.target, str) for edge in node.edges):
            words += f" {self._take(node, 'mod', leaves=False)}"
        return f'"{words}"'

    def _name(self, node: LinkedNode) -> str | None:
        for edge in node.edges:
            if (
                edge.role == "name"
                and not edge.inverse
                and isinstance(edge.target, LinkedNode)
                and _is_name(edge.target)
            ):
                node.edges.remove(edge)
                edge.target.mentions = 0
                return self._spelt(edge.target)
        return None

    def _bare_name(self, node: LinkedNode) -> str:
        return f'the name "{self._spelt(node)}"' if _name_parts(node) else self._label(node)

    def _spelt(self, name: LinkedNode) -> str:
        parts = _name_parts(name)
        name.edges = [edge for edge in name.edges if edge not in parts]
        self.names.append(" ".join(unquote(str(edge.target)) for edge in parts))
        return self.names[-1]

    def _modified(self, node: LinkedNode) -> str:
        """``little boat``, ``very old``. Nothing is put before a frame, which may be a verb."""
        if node.is_frame or node.concept in PRONOUNS or node.operands() or node.concept in _ADVERBS:
            return node.words
        taken = [edge for edge in node.edges if edge.role in ("mod", "degree") and _is_plain_modifier(edge)]
        # The modifier that is written first is usually the one nearest its head.
        words = [self._absorb(node, edge) for edge in reversed(taken)]
        words.sort(key=lambda word: _DETERMINERS.index(word) if word in _DETERMINERS else len(_DETERMINERS))
        return " ".join([*words, node.words])

    def _value(self, node: LinkedNode) -> str | None:
        """The date, amount or value that one of AMR's own concepts stands for."""
        if node.concept == "date-entity":
            return " ".join(filter(None, (self._date_part(node, role) for role in _DATE_PARTS)))
        if node.concept.endswith("-quantity"):
            if _simple(node, "quant") is None:
                return None
            amount, unit = self._take(node, "quant"), self._take(node, "unit")
            counted = unit and NUMBER.fullmatch(amount or "") and amount != "1" and not _UNCOUNTED_UNIT.fullmatch(unit)
            return " ".join(filter(None, (amount, with_s(unit) if unit and counted else unit)))
        value = self._take(node, "value", leaves=False) if node.concept.endswith("-entity") else None
        if value and node.concept == "ordinal-entity" and re.fullmatch(r"-?[1-9]\d{0,8}", value):
            return self._ordinal(int(value))
        return f"{value}%" if value and node.concept == "percentage-entity" else value

    def _ordinal(self, position: int) -> str:
        """Replaces the number that was noted last."""
        self.numbers.pop()
        if position == -1:
            return "last"
        self.numbers.append(ordinal(abs(position)))
        return self.numbers[-1] + " from last" * (position < 0)

    def _date_part(self, node: LinkedNode, role: str) -> str | None:
        value = self._take(node, role)
        if value is None:
            return None
        is_small = bool(re.fullmatch(r"\d\d?", value))
        if role == "month" and is_small and 1 <= int(value) <= 12:
            self.numbers.pop()
            self.names.append(_MONTHS[int(value) - 1])
            return self.names[-1]
        if role in ("century", "quarter") and is_small:
            return f"{self._ordinal(int(value))} {role}"
        if role == "decade" and value.isdigit():
            self.numbers[-1:] = [f"{value}s"]
            return f"{value}s"
        if role == "year" and is_small and _simple(node, "era") is None:
            return f"year {value}"  # "May 12" would be read as a day
        if role == "month" or (role == "day" and _simple(node, "month") is None):
            return f"{role} {value}"
        return value.capitalize() if role == "weekday" else value

    def _take(self, node: LinkedNode, role: str, *, leaves: bool = True) -> str | None:
        edge = _simple(node, role, leaves=leaves)
        return None if edge is None else self._absorb(node, edge)

    def _absorb(self, node: LinkedNode, edge: LinkedEdge) -> str:
        node.edges.remove(edge)
        if isinstance(edge.target, str):
            return self.constant(edge.target)
        edge.target.mentions = 0
        return edge.target.words


def _is_unknown(target: LinkedNode | str) -> bool:
    return isinstance(target, LinkedNode) and target.concept == "amr-unknown"


def _name_parts(name: LinkedNode) -> list[LinkedEdge]:
    return [edge for edge in name.operands() if isinstance(edge.target, str)]


def _is_name(node: LinkedNode) -> bool:
    """Whether a node is one thing's name, and nothing more."""
    return node.concept == "name" and node.mentions == 1 and 0 < len(_name_parts(node)) == len(node.edges)


def _is_word(target: LinkedNode | str) -> bool:
    return (
        isinstance(target, LinkedNode)
        and target.is_leaf
        and target.concept != "amr-unknown"
        and not term(target.concept)
    )


def _is_plain_modifier(edge: LinkedEdge) -> bool:
    word = edge.target
    if (
        edge.inverse
        or not isinstance(word, LinkedNode)
        or not _is_word(word)
        or word.is_frame
        or word.concept in PRONOUNS
    ):
        return False
    return word.concept not in _ADVERBS or (edge.role, word.concept) == ("degree", "too")


def _simple(node: LinkedNode, role: str, *, leaves: bool = True) -> LinkedEdge | None:
    """The first edge of this role to a constant or, with ``leaves``, to a word that nothing more is said of."""
    edges = (edge for edge in node.edges if edge.role == role and not edge.inverse)
    return next((edge for edge in edges if isinstance(edge.target, str) or (leaves and _is_word(edge.target))), None)


@dataclass(frozen=True, slots=True)
class _Claim:
    """A verb phrase, with a filler for each of its slots."""

    template: str
    fillers: tuple["LinkedNode | str | _Group", ...] = ()


@dataclass(frozen=True, slots=True)
class _Group:
    conjunction: str
    members: tuple[LinkedNode | str, ...]


def describe_graph(tree: penman.Tree, frames: Frames | None = None) -> tuple[str, Facts]:
    """The description of a valid graph without alignment marks, and the facts that it states.

    PropBank's ``frames`` name the numbered arguments that srllm has no name of its own for.
    """
    writer = _Writer(linked_nodes(tree), frames or {})
    return writer.text(), writer.facts()


class _Writer:
    def __init__(self, nodes: list[LinkedNode], frames: Frames) -> None:
        self._root = nodes[0]
        self._negations = sum(_negates(node, edge) for node in nodes for edge in node.edges)
        self._negations += sum(word in NEGATIONS for node in nodes for word in node.words.split())
        self._spelling = NodeLabels(frames=frames)
        labels = self._spelling.assign(nodes)
        labels |= _relatives(labels)
        # Parents come first, so a node that its parent's claim has taken in is known by the time it is reached.
        self._claims = {node: _claims(node, frames) for node in labels if node.mentions}
        self._labels = {node: label for node, label in labels.items() if node.mentions}
        self._namesakes = Counter(self._labels.values())
        self._numbered = Counter[str]()
        self._mentioned: set[LinkedNode] = set()
        self._waiting: list[LinkedNode] = []

    def text(self) -> str:
        root = self._root
        parts = root.operands("snt")
        if root.concept != "multi-sentence" or root.mentions > 1 or not parts or len(parts) < len(root.edges):
            return self._passage(root, "the main concept")
        return " ".join(self._passage(edge.target, f"the main concept of sentence {edge.role[3:]}") for edge in parts)

    def facts(self) -> Facts:
        return Facts.of(self._spelling.names, self._spelling.numbers, self._negations)

    def _passage(self, top: LinkedNode | str, opening: str) -> str:
        label = self._mention(top)
        if is_common := re.fullmatch(r'the ([^"]+)', label):
            label = indefinite(is_common[1])
        if isinstance(top, str) or not self._claims.get(top):
            return sentence(f"{opening} is {label}")
        self._waiting.clear()
        subject = f"{opening} is {label} that" if is_common else f"{opening}, {label},"
        sentences = [sentence(f"{subject} {self._predicate(top)}")]
        stack: list[LinkedNode] = []
        while stack := stack + self._waiting[::-1]:
            self._waiting.clear()
            node = stack.pop()
            if self._claims.get(node):
                sentences.append(sentence(f"{self._labels[node]} {self._predicate(node)}"))
        return " ".join(sentences)

    def _predicate(self, node: LinkedNode, *, may_chain: bool = True) -> str:
        claims = self._claims.pop(node)
        phrases = []
        for has, run in itertools.groupby(claims, lambda claim: claim.template.startswith("has {} ")):
            filled = [self._filled(claim) for claim in run]
            phrases += ["has " + _series([phrase[4:] for phrase in filled])] if has else filled
        text = _series(phrases)
        # A node that ends the sentence, and has little said of it, is finished in a relative clause.
        last = claims[-1].fillers[-1] if claims[-1].template.endswith("}") else None
        if (
            may_chain
            and isinstance(last, LinkedNode)
            and last.mentions == 1
            and 0 < len(self._claims.get(last, ())) < 3
        ):
            return f"{text}, which {self._predicate(last, may_chain=False)}"
        return text

    def _filled(self, claim: _Claim) -> str:
        mentions = map(self._mention, claim.fillers)
        return _SLOT.sub(lambda slot: next(mentions, slot[0]), claim.template)

    def _mention(self, filler: LinkedNode | str | _Group) -> str:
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


def _relatives(labels: dict[LinkedNode, str]) -> dict[LinkedNode, str]:
    """``"my father"``, for each unnamed person who is a pronoun's relative. The tie is taken off the graph."""
    namesakes = Counter(node.concept for node in labels)
    owners = {
        node: _POSSESSIVES[node.concept]
        for node, label in labels.items()
        if node.concept in PRONOUNS and namesakes[node.concept] == 1 and label == f'"{node.words}"' and not node.edges
    }
    relatives = {}
    for person in (node for node, label in labels.items() if label == '"person"'):
        for edge, tie, owner, title in _ties(person):
            if owner in owners and _is_word(title) and labels[title].startswith('"'):
                person.edges.remove(edge)
                for node in (tie, owner, title):
                    node.mentions -= 1
                relatives[person] = f'"{owners[owner]} {labels[title][1:]}'
                break
    return relatives


def _ties(person: LinkedNode) -> Iterator[tuple[LinkedEdge, LinkedNode, LinkedNode, LinkedNode]]:
    """Each have-rel-role-91 that says only whose what the person is: the edge to it, itself, the whose and the what."""
    for edge in person.edges:
        tie = edge.target
        if (edge.role, edge.inverse) != ("arg0", True) or isinstance(tie, str) or tie.concept != "have-rel-role-91":
            continue
        parts = {part.role: part.target for part in tie.edges if not part.inverse}
        owner, title = parts.get("arg1"), parts.get("arg2")
        if (
            tie.mentions == 1
            and len(tie.edges) == 2
            and isinstance(owner, LinkedNode)
            and isinstance(title, LinkedNode)
        ):
            yield edge, tie, owner, title


def _series(phrases: list[str]) -> str:
    return listed(phrases, comma=any(" and " in phrase or " or " in phrase for phrase in phrases))


def _negates(node: LinkedNode, edge: LinkedEdge) -> bool:
    is_polarity = edge.role == "polarity" or (node.concept, edge.role) == ("have-polarity-91", "arg2")
    return is_polarity and edge.target in ("-", '"-"')


def _claims(node: LinkedNode, frames: Frames) -> list[_Claim]:
    """All that is left to say of a node: marks such as negation, operands, arguments, other roles, inverse roles."""
    operands = _sides(node) if node.concept == "contrast-01" else node.operands()
    said = set(operands)
    marks, others = [], []
    for edge in sorted((edge for edge in node.edges if edge not in said), key=_order):
        if mark := _mark(node, edge):
            marks.append(_Claim(mark))
        else:
            others.append(_whole_frame(edge) or _placing(edge) or _role_claim(node, edge, frames))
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


def _sides(node: LinkedNode) -> list[LinkedEdge]:
    """The two sides of a contrast, or the second alone where a sentence opens with "but"."""
    sides = sorted((edge for edge in node.edges if edge.role in ("arg1", "arg2") and not edge.inverse), key=_order)
    roles = [edge.role for edge in sides]
    return sides if roles == ["arg1", "arg2"] or (roles == ["arg2"] and not node.has_inverse_argument) else []


def _order(edge: LinkedEdge) -> tuple[bool, str]:
    return edge.inverse, edge.role if edge.role.startswith("arg") else "other"


def _mark(node: LinkedNode, edge: LinkedEdge) -> str | None:
    target = edge.target
    if _negates(node, edge) and edge.role != "polarity":
        return "marks its theme as negated"
    if isinstance(target, str):
        return MARKS.get((edge.role, target.strip('"')))
    if target.is_leaf and not edge.inverse and (mark := MARKS.get((edge.role, target.concept))):
        target.mentions = 0
        return mark
    return None


def _operand_claims(node: LinkedNode, operands: list[LinkedEdge]) -> list[_Claim]:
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


def _role_claim(node: LinkedNode, edge: LinkedEdge, frames: Frames) -> _Claim:
    target = edge.target
    if edge.role == "mod" and isinstance(target, str):
        return _Claim("is labelled {}", (target,))
    source = target if edge.inverse and isinstance(target, LinkedNode) else node
    # A whole sentence may get a passage of its own, which needs a node to start from.
    filler = target if node.concept == "multi-sentence" else _filler(target)
    return _Claim(wording(source.concept, edge.role, edge.inverse, frames), (filler,))


def _filler(target: LinkedNode | str) -> LinkedNode | str | _Group:
    """A bare conjunction is said as the list of its members."""
    if isinstance(target, LinkedNode) and target.concept in ("and", "or") and target.mentions == 1:
        operands = target.operands()
        if len(operands) == len(target.edges) > 1:
            target.mentions = 0
            return _Group(target.concept, tuple(edge.target for edge in operands))
    return target


def _placing(edge: LinkedEdge) -> _Claim | None:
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


def _whole_frame(edge: LinkedEdge) -> _Claim | None:
    """One verb phrase for a frame that only links its arguments: ``is caused by X``."""
    frame = edge.target
    if not edge.inverse or isinstance(frame, str) or frame.mentions > 1 or any(other.inverse for other in frame.edges):
        return None
    roles = tuple(sorted(other.role for other in frame.edges))
    template = IDIOMS.get((frame.concept, edge.role, roles))
    if frame.concept in REIFICATIONS and len(roles) == 1:
        role, source, target = REIFICATIONS[frame.concept]
        if {edge.role, roles[0]} == {source, target} and role not in ("polarity", "mode", "polite"):
            template = wording("", role, edge.role == target, {}).replace("{}", f"{{{roles[0]}}}")
    if template is None:
        return None
    frame.mentions = 0
    arguments = {f"{{{other.role}}}": other.target for other in frame.edges}
    return _Claim(_SLOT.sub("{}", template), tuple(_filler(arguments[slot]) for slot in _SLOT.findall(template)))
