"""Phrase structure trees as a structure that can be parsed, described and put into a prompt."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.reading import first_lines, unfenced_lines
from srllm.structures.base import Entry, Facts, Structure, refuse_placeholder
from srllm.structures.model_output import answer_part, bracketed
from srllm.structures.pst.codec import PHRASES, ROOTS, Tree, read_trees, standard, with_brackets_escaped, write_tree
from srllm.structures.pst.describe import describe_tree, tree_facts
from srllm.structures.words import words

COLUMNS = ("pst", "tree", "parse")
_SENTENCES = ROOTS | {"S", "SQ", "SBARQ", "SINV", "FRAG", "INTJ"}
# A label and then another bracket, or a phrase tag and a word: an aside in prose opens with neither.
_OPENING = re.compile(
    rf"\(\s*(?:\(\s*)?(?:[A-Za-z][\w$'=-]*\s*(?=\()|(?:{'|'.join(PHRASES)})(?:-[\w-]+)?\s+(?=[^\s()]+\s*[()]))"
)
_SIGN = re.compile(r"[(\[]\s*\w+\s*[(\[]")
_CORENLP_SENTENCE = re.compile(r"Sentence #[0-9]+ \([0-9]+ tokens?")
_CONLLU_TREE = re.compile(r"#\s*constituency\s*=\s*(.*)")
#: What treebanks and parsers write between trees: comments, SGML tags, rules, and typed dependencies.
_BETWEEN_TREES = re.compile(
    r"#|\*x\*|\s*(?:<(?:/?[A-Z]+|[a-z]+ )[^<>()]*>[^()]*|[=-]{5,}|[\w:]+\(\S+-[0-9]+'*, \S+-[0-9]+'*\))\s*\Z"
)
_WITH_ID = re.compile(r"([^\s()]++)\t(\(.*)")
_FIRST_LABEL = re.compile(r"\(\s*([^\s()]*)")


def normalise(text: str) -> str:
    return "\n".join(map(write_tree, _checked(text)))


def extract(reply: str) -> str:
    text = with_brackets_escaped(answer_part(reply, _SIGN))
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
    head = first_lines(path, 10)
    if any(map(_CORENLP_SENTENCE.match, head)):
        return _corenlp_trees(path)
    if any(map(_CONLLU_TREE.match, head)):
        return (Entry(at, None, found[1]) for at, line in unfenced_lines(path) if (found := _CONLLU_TREE.match(line)))
    if head and head[0].startswith(("Tree('", "[Tree('")):
        raise InputError("holds the repr of NLTK's trees. Write each with its pformat method.", path)
    return _trees(unfenced_lines(path))


def _corenlp_trees(path: str | Path) -> Iterator[Entry]:
    """The tree in each sentence's section of CoreNLP's text output."""
    sections: list[list[tuple[int, str]]] = []
    for number, line in unfenced_lines(path):
        if _CORENLP_SENTENCE.match(line):
            sections.append([])
        if sections:
            sections[-1].append((number, line))
    for section in sections:
        rest = itertools.dropwhile(lambda pair: not pair[1].startswith("(ROOT"), section)
        if (tree := next(_trees(itertools.takewhile(lambda pair: pair[1].strip(), rest)), None)) is None:
            problem = "is CoreNLP's output, and this sentence has no tree. Add parse to its annotators."
            raise InputError(problem, path, section[0][0])
        yield tree


def _trees(lines: Iterable[tuple[int, str]]) -> Iterator[Entry]:
    start, name, depth, held = 0, None, 0, list[str]()
    for number, written in lines:
        named = _WITH_ID.match(written)
        line = with_brackets_escaped(named[2] if named else written)
        if not line.strip() or (depth <= 0 and _BETWEEN_TREES.match(line)):
            continue
        if held and (named or _begins_tree(line, held, depth)):
            yield Entry(start, name, "\n".join(held))
            held = []
        if not held:
            start, name, depth = number, named[1] if named else None, 0
        held.append(line)
        depth += line.count("(") - line.count(")")
    if held:
        yield Entry(start, name, "\n".join(held))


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
    """Raise unless the leaves have the text's letters and digits. Case, punctuation and word breaks may differ."""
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
