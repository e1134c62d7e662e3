"""Phrase structure trees as a structure that can be parsed, described and put into a prompt."""

import re
from collections.abc import Iterator
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.reading import unfenced_lines
from srllm.structures.base import Entry, Facts, Structure, refuse_placeholder
from srllm.structures.model_output import answer_part, bracketed
from srllm.structures.pst.codec import PHRASES, ROOTS, Tree, read_trees, standard, write_tree
from srllm.structures.pst.describe import describe_tree, tree_facts
from srllm.structures.words import words

COLUMNS = ("pst", "tree", "parse")
_SENTENCES = ROOTS | {"S", "SQ", "SBARQ", "SINV", "FRAG", "INTJ"}
# A label and then another bracket, or a phrase tag and a word: an aside in prose opens with neither.
_OPENING = re.compile(
    rf"\(\s*(?:\(\s*)?(?:[A-Za-z][\w$'=-]*\s*(?=\()|(?:{'|'.join(PHRASES)})(?:-[\w-]+)?\s+(?=[^\s()]+\s*[()]))"
)
_SIGN = re.compile(r"[(\[]\s*\w+\s*[(\[]")
_FIRST_LABEL = re.compile(r"\(\s*([^\s()]*)")


def normalise(text: str) -> str:
    return "\n".join(map(write_tree, _checked(text)))


def extract(reply: str) -> str:
    text = answer_part(reply, _SIGN)
    if not _OPENING.search(text):
        text = text.translate(str.maketrans("[]", "()"))
    # What has no inner bracket is a remark such as "(NP owls)" in an explanation.
    found = [stretch for stretch in bracketed(text, _OPENING) if stretch.count("(") > 1]
    if not found:
        raise InputError("the reply holds no tree. Write one in brackets, as in (S (NP (NNS Owls)) (VP (VBP hunt))).")
    trees: list[str] = []
    for stretch in found:
        written = normalise(stretch)
        # An explanation quotes parts of the tree before it.
        if not any(written in earlier for earlier in trees):
            trees.append(written)
    if len(trees) > 1 and not all(standard(tree.category) in _SENTENCES for tree in read_trees("".join(trees))):
        raise InputError("the tree falls into separate pieces. Put all of a sentence inside one (S ...) bracket.")
    return "\n".join(trees)


def describe(text: str) -> str:
    return "\n".join(map(describe_tree, _checked(text)))


def facts(text: str) -> Facts:
    return tree_facts(_checked(text))


def split(path: str | Path) -> Iterator[Entry]:
    """Trees one a line, or indented over many. One that is never closed ends where the next begins."""
    start, depth, held = 0, 0, list[str]()
    for number, line in unfenced_lines(path):
        if not line.strip() or (depth <= 0 and line.startswith(("#", "*x*"))):
            continue
        if held and _begins_tree(line, held, depth):
            yield Entry(start, None, "\n".join(held))
            held = []
        if not held:
            start, depth = number, 0
        held.append(line)
        depth += line.count("(") - line.count(")")
    if held:
        yield Entry(start, None, "\n".join(held))


def _begins_tree(line: str, held: list[str], depth: int) -> bool:
    if depth <= 0:
        # A line indented further than the first is the rest of a tree that closed too early.
        is_deeper = len(line) - len(line.lstrip()) > len(held[0]) - len(held[0].lstrip())
        return not is_deeper or (len(held) == 1 and line.count("(") == line.count(")"))
    opening = _FIRST_LABEL.match(line)
    return opening is not None and (opening[1] in {"", *ROOTS} or (len(held) == 1 and ")" in held[0]))


def _checked(text: str) -> list[Tree]:
    """The trees of ``text``, unless it is prose in brackets or has no words."""
    refuse_placeholder(text)
    trees = read_trees(text)
    for tree in trees:
        if standard(tree.category) is None and (tree.is_word or not tree.label.isupper()):
            raise InputError(f"{tree.label[:30]!r} is not a tag. Start the tree with one such as ROOT, S or NP.")
        if "-NONE-" in text and not tree.words():
            raise InputError("the tree has traces but no words. Put each word under a tag, as in (NN owl).")
    return trees


def _check_leaves(text: str, trees: str) -> None:
    """Letters and digits must agree. Case, punctuation and where words are cut need not."""
    leaves = " ".join(word for tree in read_trees(trees) for word in tree.words())
    found, position = "".join(words(leaves)), 0
    for word in words(re.sub(r"-[LR][RSC]B-", " ", text)):
        if not found.startswith(word, position):
            raise InputError(f"the leaves differ from the text at {word!r}. Keep every word, in order.")
        position += len(word)
    if position < len(found):
        raise InputError("the tree has words after the end of the text. Use each word once.")


PST = Structure(
    name="pst",
    title="phrase structure tree (PST)",
    normalise=normalise,
    extract=extract,
    describe=describe,
    facts=facts,
    columns=COLUMNS,
    prompts=Path(__file__).with_name("prompts.yaml"),
    split=split,
    check_against_text=_check_leaves,
)
