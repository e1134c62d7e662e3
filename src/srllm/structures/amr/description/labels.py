"""What each node is called. A label takes in the node's name, date, amount or plain modifiers."""

import re
from dataclasses import dataclass, field

from srllm.structures.amr.description.nodes import Edge, Node
from srllm.structures.amr.description.roles import QUESTIONS, term
from srllm.structures.brackets import unquote
from srllm.structures.english import NUMBER, ordinal, with_s, word_list, word_set

PRONOUNS = word_set("i you he she it we they")
_MONTHS = word_list("January February March April May June July August September October November December")
_DATE_PARTS = word_list("weekday day month season quarter year decade century era dayperiod time timezone")
_DETERMINERS = word_list("all both such this that these those any some each every no another other")
# Words that cannot stand before a noun as its modifier.
_ADVERBS = word_set(
    "again alone already also altogether as-well at-all at-least either else even ever here however indeed just now "
    "still then there too yet"
)
_UNCOUNTED_UNIT = re.compile(r".*(s|molar|hertz|fahrenheit|kelvin|yen|yuan|percent|foot| per .*)|.{1,2}")


@dataclass(slots=True)
class Labels:
    """``names`` and ``numbers`` collect what has been spelt out so far."""

    names: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)

    def assign(self, nodes: list[Node]) -> dict[Node, str]:
        """A label for each node that is not taken into another's. Takes the edges that it has said off the nodes."""
        asked = {edge.target: _question(node, edge) for node in nodes for edge in node.edges if not edge.inverse}
        labels: dict[Node, str] = {}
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

    def _label(self, node: Node) -> str:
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

    def _name(self, node: Node) -> str | None:
        for edge in node.edges:
            if edge.role == "name" and not edge.inverse and isinstance(edge.target, Node) and _is_name(edge.target):
                node.edges.remove(edge)
                edge.target.mentions = 0
                return self._spelt(edge.target)
        return None

    def _bare_name(self, node: Node) -> str:
        return f'the name "{self._spelt(node)}"' if _name_parts(node) else self._label(node)

    def _spelt(self, name: Node) -> str:
        parts = _name_parts(name)
        name.edges = [edge for edge in name.edges if edge not in parts]
        self.names.append(" ".join(unquote(str(edge.target)) for edge in parts))
        return self.names[-1]

    def _modified(self, node: Node) -> str:
        """``little boat``, ``very old``. Nothing is put before a frame, which may be a verb."""
        if node.is_frame or node.concept in PRONOUNS or node.operands() or node.concept in _ADVERBS:
            return node.words
        taken = [edge for edge in node.edges if edge.role in ("mod", "degree") and _is_plain_modifier(edge)]
        # The modifier that is written first is usually the one nearest its head.
        words = [self._absorb(node, edge) for edge in reversed(taken)]
        words.sort(key=lambda word: _DETERMINERS.index(word) if word in _DETERMINERS else len(_DETERMINERS))
        return " ".join([*words, node.words])

    def _value(self, node: Node) -> str | None:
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

    def _date_part(self, node: Node, role: str) -> str | None:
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

    def _take(self, node: Node, role: str, *, leaves: bool = True) -> str | None:
        edge = _simple(node, role, leaves=leaves)
        return None if edge is None else self._absorb(node, edge)

    def _absorb(self, node: Node, edge: Edge) -> str:
        node.edges.remove(edge)
        if isinstance(edge.target, str):
            return self.constant(edge.target)
        edge.target.mentions = 0
        return edge.target.words


def _question(node: Node, edge: Edge) -> str:
    return "why?" if (node.concept, edge.role) == ("cause-01", "arg0") else QUESTIONS.get(edge.role, "who or what?")


def _name_parts(name: Node) -> list[Edge]:
    return [edge for edge in name.operands() if isinstance(edge.target, str)]


def _is_name(node: Node) -> bool:
    """Whether a node is one thing's name, and nothing more."""
    return node.concept == "name" and node.mentions == 1 and 0 < len(_name_parts(node)) == len(node.edges)


def _is_word(target: Node | str) -> bool:
    return isinstance(target, Node) and target.is_leaf and target.concept != "amr-unknown" and not term(target.concept)


def _is_plain_modifier(edge: Edge) -> bool:
    word = edge.target
    if edge.inverse or not isinstance(word, Node) or not _is_word(word) or word.is_frame or word.concept in PRONOUNS:
        return False
    return word.concept not in _ADVERBS or (edge.role, word.concept) == ("degree", "too")


def _simple(node: Node, role: str, *, leaves: bool = True) -> Edge | None:
    """The first edge of this role to a constant or, with ``leaves``, to a word that nothing more is said of."""
    edges = (edge for edge in node.edges if edge.role == role and not edge.inverse)
    return next((edge for edge in edges if isinstance(edge.target, str) or (leaves and _is_word(edge.target))), None)
