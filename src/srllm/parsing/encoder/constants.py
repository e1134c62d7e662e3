"""English negation and clock times for the encoder parser, whose separate decisions can reverse what the words say."""

import re
from dataclasses import replace

from srllm.parsing.encoder.layout import AnchoredGraph, Relation, Slot, Units
from srllm.structures.words import negating_words

_UNIVERSALS = ("all", "every", "everyone", "everybody", "everything", "always")
_OPPOSITE = re.compile(r"(?:dis|un)([a-z]{3}.*)")
_CLOCK = re.compile(r'="(1[0-2]|0?[1-9])(:[0-5][0-9])"')
_HOURS_LATER = {"am": 0, "pm": 12}


def with_alternatives(units: Units, slots: list[Slot]) -> list[Slot]:
    """The slots in which the "nor" of "neither ... nor" joins its two sides, where it would only deny again."""
    texts = {piece: text.lower() for piece, text in units.texts().items()}
    if "neither" not in texts.values() or any(slot.is_extra and slot.concept in ("and", "or") for slot in slots):
        return slots
    denials = [Slot(piece, concept) for piece, text in texts.items() if text == "nor" for concept in ("=-", None)]
    return [slot._replace(concept="or") if slot in denials else slot for slot in slots]


def with_sound_constants(graph: AnchoredGraph) -> AnchoredGraph:
    """The graph in which each constant has a role that a constant can have, and agrees with the words beside it."""
    concepts, relations = list(graph.concepts), list[Relation]()
    words = [*(word.lower() for word in graph.words), ""]
    for parent, role, child, _ in graph.relations:
        at = graph.anchors[child][0].word if graph.anchors[child] else -1
        after = words[at + 1] if at >= 0 else ""
        is_denial = role == "polarity" or (negating_words(words[at]) and concepts[parent] != "have-polarity-91")
        if concepts[child] == "=-" and is_denial:
            role, parent = "polarity", _denied(graph, parent, words, at)
            concepts[parent] = _negated_once(concepts[parent], [words[one.word] for one in graph.anchors[parent]])
        elif (clock := _CLOCK.fullmatch(concepts[child])) and (half := after.replace(".", "")) in _HOURS_LATER:
            concepts[child] = f'="{int(clock[1]) % 12 + _HOURS_LATER[half]}{clock[2]}"'
        elif concepts[child].startswith("=") and role.endswith("-of"):
            role = "mod"
        relations.append(Relation(parent, role, child))
    return replace(graph, concepts=concepts, relations=relations)


def _denied(graph: AnchoredGraph, parent: int, words: list[str], at: int) -> int:
    """The node that the word there denies. On a verb, "not all" would be "none", and "neither" would deny one side."""
    spelt = {node: anchor[0].word for node, anchor in enumerate(graph.anchors) if anchor}
    above = {one.parent for one in graph.relations if one.child == parent}
    for node, place in spelt.items():
        if words[at] == "not" and place == at + 1 and graph.concepts[node] in _UNIVERSALS:
            return node
        if words[at] == "neither" and words[place] == "nor" and node in above:
            return node
    return parent


def _negated_once(concept: str, words: list[str]) -> str:
    """Corpora write "not like" as ``dislike-01`` or as ``like-01`` with a polarity. With both it means the opposite."""
    plain = _OPPOSITE.fullmatch(concept)
    return plain[1] if plain and any(word[:3] == plain[1][:3] for word in words) else concept
