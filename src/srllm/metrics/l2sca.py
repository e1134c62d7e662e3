"""Syntactic complexity as L2SCA measures it (Lu 2010): nine counts on phrase structure trees, and their ratios."""

import importlib.metadata
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from srllm.core.errors import InputError
from srllm.core.logging import progress, warn
from srllm.core.package import VERSION
from srllm.core.tables import is_table, read_table
from srllm.metrics.base import check_options, paired_texts
from srllm.metrics.texts import PREDICTION_COLUMNS, read_texts, require_answers
from srllm.parsing.language import english_problem
from srllm.parsing.phrase_structure import with_run_ons_level
from srllm.parsing.spacy_model import MODEL
from srllm.parsing.spacy_parser import MAX_CHARACTERS, SpacyParser
from srllm.structures.base import Entry, cell_as_text, line_entries, read_entries
from srllm.structures.pst import structure as tree_files
from srllm.structures.pst.codec import PHRASES, ROOTS, TRACE, Tree, read_trees

COUNTS = ("W", "S", "VP", "C", "T", "DC", "CT", "CP", "CN")
_LENGTHS = {"MLS": "W/S", "MLT": "W/T", "MLC": "W/C"}
RATIOS = (*_LENGTHS, "C/S", "VP/T", "C/T", "DC/C", "DC/T", "T/S", "CT/T", "CP/T", "CP/C", "CN/T", "CN/C")
_ROWS_SAMPLED = 20
_FINITE = ("MD", "VBZ", "VBP", "VBD")
_CLAUSES = ("S", "SINV", "SQ")
_UNITS = (*_CLAUSES, "SBARQ")
_HEADS = {
    "VP": ("TO", "VBD", "VBN", "MD", "VBZ", "VB", "VBG", "VBP", "VP", "ADJP", "NN", "NNS", "NP"),
    "S": ("TO", "IN", "VP", "S", "SBAR", "ADJP", "UCP", "NP"),
    "SINV": ("VBZ", "VBD", "VBP", "VB", "MD", "VP", "S", "SINV", "ADJP", "NP"),
    "SQ": ("VBZ", "VBD", "VBP", "VB", "MD", "VP", "SQ"),
    "SBAR": ("WHNP", "WHPP", "WHADVP", "WHADJP", "IN", "DT", "S", "SQ", "SINV", "SBAR", "FRAG"),
}
_WORD_TAG = re.compile(r"[A-Z]+\$?")
_DASH = re.compile("[-–—]")
#: A sentence's trees, or why there are none.
_Parsed = list[Tree] | str
_COLUMNS = (*tree_files.COLUMNS, *PREDICTION_COLUMNS)
# A sentence may open with a bracket too, as in "(a) Owls hunt", but not with a phrase tag and another bracket.
_PHRASE = rf"\(\s*(?:{'|'.join(sorted({*PHRASES, *ROOTS}))})(?:[-=][\w=-]+)?\s*"
_TREE = re.compile(rf"\s*(?:\(\s*)?{_PHRASE}(?:\(|$)", re.M)
_INNER_TREE = re.compile(rf"{_PHRASE}\([A-Z]")
_GRAPH = re.compile(r"\s*(?:# ::\w|\([a-z]\w* / [a-z][\w-]*\s*(?::[A-Za-z]|\)?$))")
_WRAPPED_SHARE = 0.25


@dataclass(eq=False, slots=True)
class _Node:
    """A phrase or a tag that knows its place. ``words`` are those directly under it."""

    label: str
    words: list[str]
    parent: "_Node | None"
    children: list["_Node"] = field(default_factory=list)
    position: int = 0

    @property
    def head(self) -> "_Node":
        wanted = (child for label in _HEADS.get(self.label, ()) for child in self.children if child.label == label)
        return next(wanted, self.children[0] if self.children else self)

    @property
    def earlier(self) -> list["_Node"]:
        return self.parent.children[: self.position] if self.parent else []

    @property
    def later(self) -> list["_Node"]:
        return self.parent.children[self.position + 1 :] if self.parent else []

    def is_under(self, *labels: str) -> bool:
        return self.parent is not None and self.parent.label in labels

    def precedes(self, label: str) -> bool:
        return any(sister.label == label for sister in self.later[:1])

    def having(self, label: str) -> list["_Node"]:
        return [child for child in self.children if child.label == label]

    def above(self) -> Iterator["_Node"]:
        node = self
        while node.parent:
            node = node.parent
            yield node

    def inside(self) -> Iterator["_Node"]:
        waiting = list(self.children)
        while waiting:
            node = waiting.pop()
            yield node
            waiting += node.children


def count_units(tree: Tree) -> Counter[str]:
    """The counts of one sentence. Its ROOT may be missing; function tags and traces are ignored."""
    root = _linked(Tree("ROOT", tree.children if tree.category in ROOTS else (tree,)), None)
    counts = Counter(S=1)
    for node in root.inside():
        if _WORD_TAG.fullmatch(node.label):
            counts["W"] += sum(not _DASH.search(word) for word in node.words)
        counts.update(name for name, applies in _TESTS.items() if applies(node))
    return counts


def with_ratios(counts: Mapping[str, int]) -> dict[str, float]:
    """All 23 values, in Lu's order. A ratio over zero is 0."""
    values: dict[str, float] = {name: counts.get(name, 0) for name in COUNTS}
    for name in RATIOS:
        above, below = _LENGTHS.get(name, name).split("/")
        values[name] = values[above] / values[below] if values[below] else 0.0
    return values


def _linked(tree: Tree, parent: _Node | None) -> _Node:
    node = _Node(tree.category, [child for child in tree.children if isinstance(child, str)], parent)
    for subtree in tree.children:
        if isinstance(subtree, Tree) and subtree.label != TRACE:
            child = _linked(subtree, node)
            if child.words or child.children:
                child.position = len(node.children)
                node.children.append(child)
    return node


def _is_verb_phrase(node: _Node) -> bool:
    if node.label in _FINITE:
        return node.is_under("SQ") and not any(sister.label == "VP" for sister in node.earlier + node.later)
    return node.label == "VP" and node.is_under(*_CLAUSES)


def _is_finite(node: _Node) -> bool:
    return node.head.label in _FINITE


def _is_clause(node: _Node) -> bool:
    if node.label not in _CLAUSES or not node.children:
        return False
    first = node.children[0]
    is_imperative = node.is_under("ROOT") and first.label == "VP" and first.head.label == "VB"
    return is_imperative or _is_finite(node) or any(map(_is_finite_verb_phrase, node.having("VP")))


def _is_finite_verb_phrase(node: _Node) -> bool:
    return _is_finite(node) or (bool(node.having("CC")) and any(map(_is_finite, node.having("VP"))))


def _is_t_unit(node: _Node) -> bool:
    if node.label not in _UNITS:
        return False
    is_conjunct = any(sister.label in _UNITS for sister in node.earlier)
    return node.is_under("ROOT") or (is_conjunct and not any(other.label in ("SBAR", "VP") for other in node.above()))


def _is_fragment(node: _Node) -> bool:
    return node.label == "FRAG" and node.is_under("ROOT")


def _is_dependent_clause(node: _Node) -> bool:
    return node.label == "SBAR" and any(map(_is_clause, node.children))


def _is_complex_nominal(node: _Node) -> bool:
    if node.label == "NP":
        return not node.is_under("NP") and any(map(_complicates_noun, node.inside()))
    if node.label == "SBAR" and node.children and (node.is_under("VP") or node.precedes("VP")):
        head = node.head
        is_complementiser = head.label == "IN" and any(word.lower() in ("that", "for") for word in head.words)
        return is_complementiser or head.label == "WHNP" or node.children[0].label == "S"
    return node.label == "S" and node.precedes("VP") and any(vp.head.label in ("VBG", "TO") for vp in node.having("VP"))


def _complicates_noun(node: _Node) -> bool:
    if node.label == "NP":  # an apposition
        return not node.precedes("CC") and any(sister.label == "NP" for sister in node.later)
    return node.label in ("JJ", "POS", "PP", "S", "VBG")


_TESTS = {
    "VP": _is_verb_phrase,
    "C": lambda node: _is_clause(node) or (_is_fragment(node) and not any(map(_is_clause, node.inside()))),
    "T": lambda node: _is_t_unit(node) or (_is_fragment(node) and not any(map(_is_t_unit, node.inside()))),
    "DC": _is_dependent_clause,
    "CT": lambda node: _is_t_unit(node) and any(map(_is_dependent_clause, node.inside())),
    "CP": lambda node: node.label in ("ADJP", "ADVP", "NP", "VP") and bool(node.having("CC")),
    "CN": _is_complex_nominal,
}


class L2sca:
    file_options = ("per_item", "prediction_column")

    def compute(self, predictions: Iterable[str | None], references: None = None, **options: Any) -> dict[str, Any]:
        """Count over strings that each hold one or more bracketed trees, or that each hold raw text."""
        refuse_references(references)
        check_options(options, ["per_item"])
        (texts,) = paired_texts(predictions=predictions).values()
        entries = [Entry(position, None, text) for position, text in enumerate(texts, 1)]
        return _result(entries, _are_trees(texts), None, **options)

    def compute_files(
        self, predictions: str | Path, references: None = None, *, prediction_column: str | None = None, **options: Any
    ) -> dict[str, Any]:
        """Count over a file of trees, a file with one text a line, or a table of either."""
        refuse_references(references)
        require_answers(predictions, _COLUMNS)
        if prediction_column is not None:
            entries = list(read_entries(predictions, prediction_column, (), line_entries))
        else:
            entries = read_texts(predictions, _columns(predictions), lists=True)
        if prediction_column is None and not is_table(predictions, _COLUMNS):
            as_trees = list(tree_files.split(predictions))
            if as_trees and _are_trees([entry.text for entry in as_trees]):
                return _result(as_trees, True, predictions, **options)
            _warn_if_wrapped([entry.text.strip() for entry in entries], predictions)
        return _result(entries, _are_trees([entry.text for entry in entries]), predictions, **options)


def _columns(path: str | Path) -> Sequence[str]:
    """A tree is counted before a text, and a predicted tree before any other, which would be the gold one."""
    rows = itertools.islice(read_table(path, _COLUMNS), _ROWS_SAMPLED) if is_table(path, _COLUMNS) else ()
    is_predicted = any(_TREE.match(cell_as_text(row.values.get("prediction"))) for row in rows)
    return ("prediction",) if is_predicted else _COLUMNS


def refuse_references(references: object) -> None:
    if references is not None:
        raise InputError("l2sca takes no references. Give the predictions alone.")


def _are_trees(texts: Sequence[str]) -> bool:
    filled = [text for text in texts if text.strip()]
    return 2 * sum(bool(_TREE.match(text)) for text in filled) >= len(filled)


def _warn_if_wrapped(lines: Sequence[str], path: str | Path) -> None:
    breaks = sum(line[-1:].isalpha() and after[:1].islower() for line, after in itertools.pairwise(lines))
    if breaks > _WRAPPED_SHARE * len(lines):
        warn(f"{path}: sentences seem to run over line ends, but each line is parsed apart. Put a paragraph on a line.")


def _refuse_graphs(entries: Sequence[Entry], path: str | Path | None) -> None:
    """spaCy would find words and clauses in PENMAN too. Its lines cannot be told from text one by one."""
    first = next(entry for entry in entries if entry.text.strip())
    if _GRAPH.match(first.text):
        problem = "l2sca cannot score AMR graphs. Give English text, or Penn Treebank trees."
        raise InputError(problem, path, first.line if path else None)


def _result(entries: list[Entry], are_trees: bool, path: str | Path | None, per_item: bool = False) -> dict[str, Any]:
    texts = [entry.text for entry in entries]
    if not are_trees:
        _refuse_graphs(entries, path)
    totals: Counter[str] = Counter()
    items, problems = [], []
    with progress("Counting", len(entries)) as advance:
        for position, parsed in enumerate(map(_read, texts) if are_trees else _parse(texts)):
            name, counts = entries[position].id or str(position + 1), Counter[str]()
            if isinstance(parsed, str):
                place = f"{path}:{entries[position].line}: " if path else ""
                problems.append({"id": name, "status": "unreadable", "detail": place + parsed})
            else:
                counts = sum(map(count_units, parsed), counts)
            totals += counts
            items.append({"id": name, **{unit: counts[unit] for unit in COUNTS}})
            advance(1)
    if problems and not totals:
        raise InputError(f"no item can be read. The first: {problems[0]['detail']}")
    return {
        **with_ratios(totals),
        "empty": sum(not text.strip() for text in texts),
        "unreadable": len(problems),
        "problems": problems,
        **({"items": items} if per_item else {}),
        "signature": f"l2sca|{'input:trees|counts:exact' if are_trees else _proxy()}|average:micro|srllm:{VERSION}",
    }


def _read(text: str) -> _Parsed:
    if not text.strip():
        return []
    if not text.lstrip().startswith("("):
        return "it is raw text among trees. Score trees and text apart."
    try:
        trees = read_trees(text)
    except InputError as error:
        return error.problem
    phrases = (phrase for tree in trees for phrase in tree.subtrees() if phrase is tree or not phrase.is_word)
    if any(isinstance(child, str) for phrase in phrases for child in phrase.children):
        return "a word has no tag of its own. Put each under one, as in (NP (DT an) (NN owl))."
    return trees


def proxy_trees(parser: SpacyParser, texts: Sequence[str]) -> Iterator[list[Tree] | None]:
    """The trees that the proxy counts on. Sentences and T-units are cut as a treebank parser would cut them."""
    return (trees and list(map(with_run_ons_level, trees)) for trees in parser.trees(texts, at_stops=True))


def _parse(texts: Sequence[str]) -> Iterator[_Parsed]:
    for text, trees in zip(texts, proxy_trees(SpacyParser(), texts), strict=True):
        if _TREE.match(text):
            yield "it is a tree among raw texts. Score trees and text apart."
        elif _INNER_TREE.search(text):
            yield "it has a tree after other text, such as an id. Give the tree alone, under ROOT."
        elif problem := english_problem(text):
            yield problem
        elif trees is None:
            yield f"it is over {MAX_CHARACTERS:,} characters long, or nested too deeply. Give a paragraph an item."
        else:
            yield trees


def _proxy() -> str:
    version = importlib.metadata.version
    return f"input:text|counts:proxy|parser:{MODEL}-{version(MODEL)}|spacy:{version('spacy')}|split:stops"


METRIC = L2sca()
