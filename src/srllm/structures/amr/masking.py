"""Hiding a graph's names from a generator, and putting them back into its text (AMRS³, section 4.2)."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import penman

from srllm.structures.amr.codec import plain
from srllm.structures.brackets import Branch, Node, concept_of, unquote, walk

_PART = re.compile(r":op([0-9]+)(?:~.*)?")
#: A model may space a mask, lose its number or change its case. "identity1" is none.
_MASK = re.compile(r"ENTITY(?:[ _]?[0-9]+|\b(?<!\wENTITY))|\b(?i:entity)[0-9]+")


@dataclass(frozen=True, slots=True)
class Masked:
    tree: penman.Tree
    #: Each name by its mask: ENTITY1, ENTITY2 and so on. Equal names share one.
    names: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Restored:
    text: str
    #: The names whose mask the text lacks.
    dropped: tuple[str, ...]
    #: The masks that stand for no name. They stay in the text.
    invented: tuple[str, ...]


def names(tree: penman.Tree) -> list[str]:
    """The distinct names in a graph, in its order."""
    return list(mask_graph(tree).names.values())


def mask_graph(tree: penman.Tree, wanted: Callable[[str], object] = bool) -> Masked:
    """Mask each name that is ``wanted``. :wiki goes too, since it would give the name away."""
    root = plain(tree.node)
    variables = {variable for variable, _ in walk(root)}
    masks: dict[str, str] = {}

    def masked(subtree: Node) -> Node:
        variable, branches = subtree
        parts = _parts(subtree, variables)
        name = " ".join(" ".join(unquote(value) for _, value in parts).split())
        if name and wanted(name):
            mask = masks.setdefault(name, f"ENTITY{len(masks) + 1}")
            branches = [branches[0], (":op1", f'"{mask}"'), *(one for one in branches[1:] if one not in parts)]
        return variable, [(role, target if isinstance(target, str) else masked(target)) for role, target in branches]

    return Masked(penman.Tree(masked(root)), {mask: name for name, mask in masks.items()})


def mask_pair(tree: penman.Tree, sentence: str) -> tuple[penman.Tree, str]:
    """A training pair with the same masks on both sides. A name that the sentence words otherwise stays as it is."""
    candidates = sorted(names(tree), key=len, reverse=True)  # so that "York" takes nothing from "New York"
    if not candidates:
        return mask_graph(tree).tree, sentence
    mention = _whole_words("|".join(f"({_mentions(name, sentence)})" for name in candidates))

    def name_of(found: re.Match[str]) -> str:
        return candidates[(found.lastindex or 1) - 1]

    masked = mask_graph(tree, set(map(name_of, mention.finditer(sentence))).__contains__)
    masks = {name: mask for mask, name in masked.names.items()}
    return masked.tree, mention.sub(lambda found: masks[name_of(found)], sentence)


def restore(text: str, masked: Mapping[str, str]) -> Restored:
    """Replace whole masks in one pass, so that ENTITY1 takes nothing from ENTITY12."""
    written = masks_in(text)
    return Restored(
        _MASK.sub(lambda found: masked.get(_mask(found), found[0]), text),
        tuple(name for mask, name in masked.items() if mask not in written),
        tuple(mask for mask in written if mask not in masked),
    )


def masks_in(text: str) -> list[str]:
    return list(dict.fromkeys(map(_mask, _MASK.finditer(text))))


def _mask(found: re.Match[str]) -> str:
    return re.sub("[ _]", "", found[0].upper())


def _parts(subtree: Node, variables: set[str]) -> list[Branch]:
    if concept_of(subtree) != "name":
        return []
    constants = [(role, value) for role, value in subtree[1] if isinstance(value, str) and value not in variables]
    return sorted((one for one in constants if _PART.fullmatch(one[0])), key=lambda one: int(one[0][3:]))


def _mentions(name: str, sentence: str) -> str:
    """A pattern for the name. Letter case counts wherever it may tell the name from a word: US and us, May and may."""
    exact, any_case = f"{_spelling(name)}|{_spelling(name.upper())}", f"(?i:{_spelling(name)})"
    if " " in name:
        return any_case
    if _whole_words(exact).search(sentence):
        return exact
    is_clear = len(_whole_words(any_case).findall(sentence)) == 1 and (sentence.islower() or not name.isupper())
    return any_case if is_clear else exact


def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)")


def _spelling(name: str) -> str:
    """A pattern for the name that allows spaces around its punctuation, as a tokenised sentence has."""
    return r"\s*".join(map(re.escape, re.findall(r"\w+|\S", name)))
