"""English names for the encoder parser, which decides on a name's words, its ``name`` node and its type one by one.

Where those decisions disagree, the words win: each run of them is one name, of one thing.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from srllm.parsing.encoder.layout import AnchoredGraph, Chances, Relation, Slot, Units
from srllm.parsing.triggers import FUNCTION_WORDS
from srllm.structures.brackets import quote, without_sense

_TITLES = ("mr", "mrs", "ms", "dr", "st", "sir")
#: These take a bare name as an argument, and those strings as their :op.
_TAKE_NAMES, _TAKE_STRINGS = ("and", "or", "call-01", "name-01", "know-02"), ("name", "and", "or")
#: A run of strings is a name unless its chance of that is below this, and gets a type unless all types' chances are.
_LEAST_CHANCE = 0.1


def with_names(units: Units, slots: list[Slot], chances: Chances) -> list[Slot]:
    """The slots with one ``name`` and a type at the start of each name, if the parser has learnt names."""
    if "name" not in chances(0):
        return slots
    texts = units.texts()
    spelt = {slot.piece: slot.concept for slot in slots if not slot.is_extra}
    starts = {slot.piece for slot in slots if slot.is_extra and slot.concept == "name"}
    extras = [slot for slot in slots if slot.is_extra and slot.concept != "name"]
    is_headline = sum(text[:1].isupper() for text in texts.values()) > 0.8 * len(texts)
    for piece, text in texts.items():
        is_inside = any(map(str.isalnum, texts.get(piece - 1, ""))) or texts.get(piece - 1) in (",", "(")
        is_lost = spelt[piece] is None and is_inside and text.lower().rstrip(".") not in (*FUNCTION_WORDS, *_TITLES)
        if text[:1].isupper() and not _is_string(spelt[piece]) and (piece in starts or (is_lost and not is_headline)):
            spelt[piece] = f"={quote(text)}"
            starts |= set() if _is_string(spelt.get(piece - 1)) else {piece}
    for piece in filter(lambda piece: _is_string(spelt[piece]) or piece in starts, texts):
        is_first = not any(_is_string(spelt.get(piece - back)) for back in _reach(texts.get(piece - 1, "")))
        own = dict(chances(piece))
        is_name = piece in starts or (is_first and own.get("name", 0) > _LEAST_CHANCE)
        is_name = is_name and not (piece - 1 in starts and re.fullmatch(r"The|[0-9].*", texts.get(piece - 1, "")))
        if is_name and any(_is_string(spelt.get(piece + ahead)) for ahead in (0, 1)):
            kinds = {kind: chance for kind, chance in own.items() if _is_type(kind)}
            has_type = any(slot.piece == piece and slot.concept in kinds for slot in extras)
            has_type = has_type or (texts.get(piece - 1) == "of" and spelt.get(piece - 2) in kinds)  # "city of Hay"
            if not has_type and sum(kinds.values()) > _LEAST_CHANCE:
                extras.append(Slot(piece, max(kinds, key=kinds.__getitem__), is_extra=True))
            extras.append(Slot(piece, "name", is_extra=True))
    return [*itertools.starmap(Slot, spelt.items()), *extras]


def _reach(before: str) -> tuple[int, ...]:
    """How far back the last word of the same name may be, given the text just before."""
    return (1, 2) if before in ("-", "--", ".", "'s") else (1,)


def _is_string(concept: str | None) -> bool:
    return concept is not None and concept.startswith('="')


def _is_type(concept: str) -> bool:
    return without_sense(concept) == concept and not re.fullmatch(r"=.*|name|and|or|multi-sentence|.*-entity", concept)


def name_parents(slots: Sequence[Slot]) -> dict[int, int]:
    """By slot, the ``name`` node of each string that follows one closely."""
    parents, last = dict[int, int](), None
    names = {slot.piece: at for at, slot in enumerate(slots) if slot.is_extra and slot.concept == "name"}
    for at, slot in enumerate(slots):
        if not slot.is_extra and slot.piece in names:
            last = (names[slot.piece], slot.piece)
        if last and not slot.is_extra and _is_string(slot.concept) and slot.piece - last[1] <= 2:
            parents[at], last = last[0], (last[0], slot.piece)
    return parents


def with_whole_names(graph: AnchoredGraph) -> AnchoredGraph:
    """The graph with the ``name`` node that a name's words lack, and a ``thing`` for a name that names nothing."""
    concepts, places, relations = list(graph.concepts), list(graph.places), list[Relation]()
    spelt = {parent for parent, _, child, _ in graph.relations if _is_string(concepts[child])}
    parents = {parent for parent, _, _, _ in graph.relations}
    added: dict[tuple[str, int], int] = {}

    def node(concept: str, owner: int, word_of: int) -> int:
        if (concept, owner) not in added:
            added[concept, owner] = len(concepts)
            concepts.append(concept)
            places.extend(places[word_of : word_of + 1])
        return added[concept, owner]

    for parent, role, child, _ in graph.relations:
        is_word = role.startswith("op") and child not in parents and not concepts[child].startswith("=")
        if is_word and concepts[parent] == "name" and graph.anchors[child]:  # as the last of "Mark Fish"
            concepts[child] = f"={quote(graph.words[graph.anchors[child][0].word])}"
        if role.startswith("op") and _is_string(concepts[child]) and concepts[parent] not in _TAKE_STRINGS:
            name = node("name", parent, child)
            relations += [Relation(parent, "name", name), Relation(name, role, child)]
        elif concepts[child] == "name" and child in spelt and (taken := _role_of_thing(concepts[parent], role)):
            thing = node("thing", child, child)
            relations += [Relation(parent, taken, thing), Relation(thing, "name", child)]
        else:
            relations.append(Relation(parent, role, child))
    return replace(graph, concepts=concepts, places=places, relations=relations)


def _role_of_thing(parent: str, role: str) -> str | None:
    """The role of what a name names, if this parent cannot have the name itself."""
    if role == "name":
        return "ARG1" if without_sense(parent) != parent else None
    return None if parent in _TAKE_NAMES else role
