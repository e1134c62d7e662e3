"""Dependency trees as typed dependencies: ``nsubj(hunt-2, Owls-1) root(ROOT-0, hunt-2)``."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from srllm.core.errors import InputError
from srllm.core.reading import unfenced_lines
from srllm.structures.base import Entry, Facts, Structure, refuse_placeholder
from srllm.structures.model_output import answer_part
from srllm.structures.words import negating_words, words

_ARC = re.compile(r"(?<![\w:])([\w:]++)\((\S+?)-([0-9]{1,6}),\s*+(\S+?)-([0-9]{1,6})\)")
_CONLLU_ROW = re.compile(r"[0-9]+(?:[-.][0-9]+)?(?:\t[^\t]*+){9}")
_EXAMPLE = "nsubj(hunt-2, Owls-1) root(ROOT-0, hunt-2)"
#: spaCy's English relations and those of Universal Dependencies. Any other is called by its name.
_ROLES = {
    "the subject": "nsubj csubj",
    "the passive subject": "nsubjpass csubjpass nsubj:pass csubj:pass",
    "the object": "dobj obj pobj",
    "the indirect object": "dative iobj",
    "the agent": "agent obl:agent",
    "the possessor": "poss nmod:poss",
    "the determiner": "det predet",
    "the negation": "neg",
    "the copula": "cop",
    "an auxiliary": "aux auxpass",
    "a complement": "acomp attr ccomp oprd pcomp xcomp",
    "a modifier": "acl advcl advmod amod nmod npadvmod nummod obl prep quantmod relcl",
    "a marker": "case mark prt",
    "a conjunction": "cc preconj",
    "a conjunct": "conj",
    "an apposition": "appos",
    "a part": "compound fixed flat",
}
_ROLE_OF = {relation: role for role, relations in _ROLES.items() for relation in relations.split()}


class Arc(NamedTuple):
    """A word and what it depends on. Positions count from 1, and the root's head is 0."""

    position: int
    word: str
    relation: str
    head: int


def write_arcs(arcs: Sequence[Arc]) -> str:
    heads = {0: "ROOT"} | {arc.position: arc.word for arc in arcs}
    return " ".join(f"{arc.relation}({heads[arc.head]}-{arc.head}, {arc.word}-{arc.position})" for arc in arcs)


def read_trees(text: str) -> list[list[Arc]]:
    """Each sentence's arcs in the order of its words, from typed dependencies or CoNLL-U."""
    refuse_placeholder(text)
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")]
    is_conllu = bool(lines) and all(map(_CONLLU_ROW.fullmatch, lines))
    trees: list[dict[int, Arc]] = []
    for arc in _conllu_arcs(lines) if is_conllu else _typed_arcs(" ".join(lines)):
        if not trees or arc.position in trees[-1]:
            trees.append({})
        trees[-1][arc.position] = arc
    return [_checked(tree) for tree in trees]


def _typed_arcs(text: str) -> Iterator[Arc]:
    if (rest := _ARC.sub("", text).strip(" ,[]")) or not _ARC.search(text):
        raise InputError(f"{rest[:30]!r} is not a dependency. Write one for each word, as in {_EXAMPLE}.")
    return (Arc(int(at), word, relation.lower(), int(head)) for relation, _, head, word, at in _ARC.findall(text))


def _conllu_arcs(lines: Iterable[str]) -> Iterator[Arc]:
    for position, word, *_, head, relation, _, _ in (line.split("\t") for line in lines):
        if position.isdecimal():  # the others are contractions and empty nodes
            if not (re.fullmatch(r"[0-9]{1,6}", head) and re.fullmatch(r"[\w:]+", relation) and word.strip()):
                raise InputError(f"the word {word!r} has no head or no relation. Fill the columns HEAD and DEPREL.")
            yield Arc(int(position), "_".join(word.split()), relation.lower(), int(head))


def _checked(tree: dict[int, Arc]) -> list[Arc]:
    rooted = {0}
    for arc in tree.values():
        path, at = set[int](), arc.position
        while at not in rooted and at in tree and at not in path:
            path.add(at)
            at = tree[at].head
        if at not in rooted or not arc.position:
            raise InputError(f"{arc.word!r} does not lead to ROOT-0. Give each word one head, as in {_EXAMPLE}.")
        rooted |= path
    return sorted(tree.values())


def normalise(text: str) -> str:
    return "\n".join(map(write_arcs, read_trees(text)))


def extract(reply: str) -> str:
    arcs = [found[0] for found in _ARC.finditer(answer_part(reply, _ARC))]
    if not arcs:
        raise InputError(f"the reply holds no dependency. Write one for each word, as in {_EXAMPLE}.")
    return normalise(" ".join(dict.fromkeys(arcs) if sum("(ROOT-0," in arc for arc in arcs) == 1 else arcs))


def describe(text: str) -> str:
    return "\n".join(map(_described, read_trees(text)))


def _described(arcs: Sequence[Arc]) -> str:
    heads = {arc.position: arc.word for arc in arcs}
    said = [f'The main word is "{arc.word}".' for arc in arcs if not arc.head]
    for arc in arcs:
        if arc.head and (arc.relation != "punct" or words(arc.word)):
            role = _ROLE_OF.get(arc.relation) or _ROLE_OF.get(arc.relation.partition(":")[0])
            said.append(f'"{arc.word}" is {role or f"a dependent ({arc.relation})"} of "{heads[arc.head]}".')
    return " ".join(said)


def facts(text: str) -> Facts:
    found = [arc for arcs in read_trees(text) for arc in arcs]
    return Facts.of(
        (arc.word for arc in found if arc.position > 1 and arc.word[0].isupper() and arc.word != "I"),
        (arc.word for arc in found if re.fullmatch(r"\d[\d.,]*", arc.word)),
        sum(negating_words(arc.word) for arc in found),
    )


def split(path: str | Path) -> Iterator[Entry]:
    """A text a line; or, as in CoNLL-U and CoreNLP's output, a word a line with a blank line after each sentence."""
    start, held = 0, list[str]()
    for number, line in unfenced_lines(path):
        if line.startswith("#"):
            continue
        is_a_word = bool(_CONLLU_ROW.fullmatch(line) or (len(_ARC.findall(line)) == 1 and _ARC.fullmatch(line.strip())))
        if held and not is_a_word:
            yield Entry(start, None, "\n".join(held))
            held = []
        if is_a_word:
            start = start if held else number
            held.append(line)
        elif line.strip():
            yield Entry(number, None, line)
    if held:
        yield Entry(start, None, "\n".join(held))


def _joined(trees: str) -> str:
    """A text of one word ends in a comma, so that it is not taken for a line of a longer sentence."""
    return trees.replace("\n", " ") + ("," if len(_ARC.findall(trees)) == 1 else "")


def _check_words(text: str, trees: str) -> None:
    found = "".join(part for arcs in read_trees(trees) for arc in arcs for part in words(arc.word))
    if found != "".join(words(text)):
        raise InputError("the dependents are not the words of the text. Give each word once, with its position.")


DEP = Structure(
    name="dep",
    title="dependency tree (DEP)",
    normalise=normalise,
    extract=extract,
    describe=describe,
    facts=facts,
    columns=("dep", "dependencies"),
    prompts=Path(__file__).with_name("prompts.yaml"),
    split=split,
    joined=_joined,
    check_against_text=_check_words,
)
