"""A graph as AMRBART's pieces, ``( <pointer:0> want-01 :ARG0 ( <pointer:1> boy ) )``, and pieces as PENMAN again."""

import re
from collections.abc import Iterator

import penman

from srllm.models.amrbart.vocabulary import SPACE, STRING_END, STRING_START, Vocabulary, joined
from srllm.structures.amr.text import without_mark
from srllm.structures.brackets import Nest, quote, unquote
from srllm.structures.nests import walk

_SENSE = re.compile(r"(.+)(-[0-9]{2})")
_POINTER = re.compile(r"<pointer:([0-9]+)>")
_ROLE_OR_POINTER_PIECE = re.compile(rf"{SPACE}(?::[A-Za-z]|<pointer:)")
_NUMBERED_ROLE = re.compile(rf"{SPACE}:\S*[0-9]")
_WHOLE_WORD = re.compile(rf"{SPACE}(?:[()]|<pointer:[0-9]+>)")


def graph_pieces(tree: penman.Tree, vocabulary: Vocabulary) -> list[str]:
    """Depth first and in the written order. Pointers count from 0, in the order in which nodes are defined."""
    pointers = {variable: f"<pointer:{number}>" for number, (variable, _) in enumerate(walk(tree.node))}
    return [piece for word in _linearised(tree.node, pointers) for piece in _word_pieces(word, vocabulary)]


def _linearised(node: Nest, pointers: dict[str, str]) -> Iterator[str]:
    variable, ((_, concept), *branches) = node
    yield from ("(", pointers[variable], without_mark(concept))
    for role, target in branches:
        yield without_mark(role)
        if isinstance(target, str):
            yield pointers.get(atom := without_mark(target), atom)
        else:
            yield from _linearised(target, pointers)
    yield ")"


def _word_pieces(word: str, vocabulary: Vocabulary) -> list[str]:
    if word.startswith('"'):
        return [STRING_START, *vocabulary.spelt(unquote(word).replace("_", " ")), STRING_END]
    if SPACE + word in vocabulary.ids and SPACE + word not in (STRING_START, STRING_END):
        return [SPACE + word]
    if word.startswith(":"):
        if word.endswith("-of"):
            return [*_word_pieces(word.removesuffix("-of"), vocabulary), "-of"]
        return [f"{SPACE}:", *vocabulary.spelt(word[1:])]
    if (frame := _SENSE.fullmatch(word)) and frame[2] in vocabulary.ids:
        return [*vocabulary.spelt(frame[1]), frame[2]]
    return vocabulary.spelt(word)


def graph_text(pieces: list[str]) -> str:
    """One line of PENMAN in which pointer N is the variable ``zN``.

    Nothing is mended here. A fault in the pieces becomes the same fault in the text, where ``repair_amr`` counts it.
    """
    words = _words(pieces)
    text = ""
    for at, word in enumerate(words):
        before, after = words[at - 1] if at else "(", words[at + 1] if at + 1 < len(words) else ")"
        if pointer := _POINTER.fullmatch(word):
            has_concept = not after.startswith((":", "(", ")", "<pointer:"))
            word = f"z{pointer[1]} /" if has_concept else f"z{pointer[1]}"
        elif before == ":wiki":
            word = word.replace(" ", "_")
        # A role that has no entry of its own is a colon and then a word.
        is_attached = before == "(" or word == ")" or (before == ":" and word[0].isalpha())
        text += word if is_attached else f" {word}"
    return text


def _words(pieces: list[str]) -> list[str]:
    """A closed string is one word, with its quotes. A string's marker that has no partner is a lone quote."""
    words: list[str] = []
    at = 0
    while at < len(pieces):
        if pieces[at] == STRING_START and (end := _string_end(pieces, at)):
            words.append(quote(re.sub(r"[^\S ]", " ", joined(pieces[at + 1 : end]).removeprefix(" "))))
        elif pieces[at] in (STRING_START, STRING_END):
            words.append('"')
            end = at
        else:
            end = _word_end(pieces, at)
            words += joined(pieces[at : end + 1]).split()
        at = end + 1
    return words


def _string_end(pieces: list[str], start: int) -> int | None:
    for at in range(start + 1, len(pieces)):
        if pieces[at] == STRING_END:
            return at
        if pieces[at] == STRING_START or _ROLE_OR_POINTER_PIECE.match(pieces[at]):
            break
    return None


def _word_end(pieces: list[str], start: int) -> int:
    end = start
    while end + 1 < len(pieces) and _continues(pieces[end], pieces[end + 1]):
        end += 1
    return end


def _continues(last: str, piece: str) -> bool:
    if piece.startswith(SPACE) or _WHOLE_WORD.fullmatch(last):
        return False
    return not _NUMBERED_ROLE.fullmatch(last) or piece == "-of" or piece.isdigit()
