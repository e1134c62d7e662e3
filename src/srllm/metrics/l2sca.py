"""L2SCA (Lu 2010): exact from constituency trees, and a proxy from raw text through spaCy."""

import importlib.metadata
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from srllm.core.console import progress, warn
from srllm.core.errors import InputError
from srllm.core.tables import is_table
from srllm.core.version import VERSION
from srllm.metrics.arguments import check_options, paired_texts
from srllm.metrics.syntax_counts import COUNTS, count_units, with_ratios
from srllm.metrics.text_inputs import PREDICTION_COLUMNS, read_texts
from srllm.models.run_ons import with_run_ons_level
from srllm.models.spacy_parser import MAX_CHARACTERS, MODEL, SpacyParser
from srllm.structures.entries import Entry
from srllm.structures.pst import kind as tree_files
from srllm.structures.pst.tags import PHRASES
from srllm.structures.pst.tree import ROOTS, Tree, read_trees

#: A sentence's trees, or why there are none.
_Parsed = list[Tree] | str

_COLUMNS = (*tree_files.COLUMNS, *PREDICTION_COLUMNS)
# A sentence may open with a bracket too, as in "(a) Owls hunt", but not with a phrase tag and another bracket.
_PHRASE = rf"\(\s*(?:{'|'.join(sorted({*PHRASES, *ROOTS}))})(?:[-=][\w=-]+)?\s*"
_TREE = re.compile(rf"\s*(?:\(\s*)?{_PHRASE}(?:\(|$)", re.M)
_INNER_TREE = re.compile(rf"{_PHRASE}\([A-Z]")
_GRAPH = re.compile(r"\s*(?:# ::\w|\([a-z]\w* / [a-z][\w-]*\s*(?::[A-Za-z]|\)?$))")
_WRAPPED_SHARE = 0.25


class L2sca:
    file_options = ("per_item",)

    def compute(self, predictions: Iterable[str | None], references: None = None, **options: Any) -> dict[str, Any]:
        """Count over strings that each hold one or more bracketed trees, or that each hold raw text."""
        refuse_references(references)
        check_options(options, self.file_options)
        (texts,) = paired_texts(predictions=predictions).values()
        entries = [Entry(position, None, text) for position, text in enumerate(texts, 1)]
        return _result(entries, _are_trees(texts), None, **options)

    def compute_files(self, predictions: str | Path, references: None = None, **options: Any) -> dict[str, Any]:
        """Count over a file of trees, a file with one text a line, or a table of either."""
        refuse_references(references)
        entries = read_texts(predictions, _COLUMNS, lists=True)
        if not is_table(predictions, _COLUMNS):
            as_trees = list(tree_files.split(predictions))
            if as_trees and _are_trees([entry.text for entry in as_trees]):
                return _result(as_trees, True, predictions, **options)
            _warn_if_wrapped([entry.text.strip() for entry in entries], predictions)
        return _result(entries, _are_trees([entry.text for entry in entries]), predictions, **options)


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
        elif trees is None:
            yield f"it is over {MAX_CHARACTERS:,} characters long, or nested too deeply. Give a paragraph an item."
        else:
            yield trees


def _proxy() -> str:
    version = importlib.metadata.version
    return f"input:text|counts:proxy|parser:{MODEL}-{version(MODEL)}|spacy:{version('spacy')}|split:stops"


METRIC = L2sca()
