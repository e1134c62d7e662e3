"""AMR and Chinese AMR (CAMR) graphs without a model: reading, writing, checking, combining and splitting them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args, overload

from srllm.api.arguments import file_path, listed, warn_of_failures, whole_number
from srllm.api.generating import Graph
from srllm.core.errors import InputError, unknown
from srllm.core.logging import progress, public, warn
from srllm.core.reading import tracking_inputs
from srllm.core.tables import column_key
from srllm.core.writing import atomic_file
from srllm.structures.amr.codec import as_penman, read_amr, write_amr
from srllm.structures.amr.frames import load_frames
from srllm.structures.amr.subgraphs import Rules, split_graph, traceable
from srllm.structures.camr.checks import load_lexicon
from srllm.structures.checking import check_items
from srllm.structures.convert import Target, convert_items, warn_of_losses, whole_header
from srllm.structures.graph_files import notation_of, read_items
from srllm.structures.items import NO_GRAPH, Item, as_item
from srllm.structures.pairing import items_with_sentences, sentence_of, sentences_differ
from srllm.structures.repairs import Finding
from srllm.structures.values import graph_text, is_missing

__all__ = ["Finding", "check", "dump_graphs", "ensemble", "load_graphs", "subgraphs"]


@public
def load_graphs(
    path: str | Path, *, column: str | None = None, sentences: str | Path | None = None
) -> list[str | None]:
    """Read a file of AMR or CAMR graphs in any format. A missing graph is ``None``, and a broken one stays as it is.

    Each string has the graph's id, sentence and other keys in ``# ::`` lines above it, where ``penman.decode`` and
    srllm's functions find them.

    Args:
        path: The file, or ``-`` for standard input.
        column: The column of a table that holds the graphs, if it is not the usual one.
        sentences: A file of the tokenised sentences of CAMR graphs that carry none.

    >>> srllm.dump_graphs(["# ::id 1\\n(o / owl)", "# ::id 2\\n(f / fox)"], "graphs.jsonl", "jsonl")
    >>> srllm.load_graphs("graphs.jsonl")
    ['# ::id 1\\n(o / owl)', '# ::id 2\\n(f / fox)']
    """
    if column is not None and sentences is not None:
        raise InputError("`column` and `sentences` do not go together. Put the sentences in the table's `tokens`.")
    path, sentences = file_path(path, "path"), None if sentences is None else file_path(sentences, "sentences")
    with tracking_inputs():
        items = list(read_items(path, column=column_key(column)) if column else items_with_sentences(path, sentences))
    if column and not any(item.column for item in items):
        raise InputError(unknown("column", column, {key for item in items for key in item.row or ()}), path)
    is_amr = notation_of(items) == "penman"
    texts = ["" if item.text == NO_GRAPH else as_penman(item.text) if is_amr else item.text for item in items]
    problems = [None if text else item.problem or f"line {item.line}" for item, text in zip(items, texts, strict=True)]
    warn_of_failures("graphs", problems, "are missing")
    return [whole_header(item) + text if text else None for item, text in zip(items, texts, strict=True)]


@public
def dump_graphs(
    graphs: Iterable[Graph | None], path: str | Path, format: Target = "penman", *, repair: bool = False
) -> None:
    """Write graphs to a file, one item for each. A warning counts what the format has no place for, such as ids.

    Args:
        graphs: Strings in any notation, or ``penman.Graph``s. ``None`` keeps the place of a missing graph.
        path: The file. It is replaced only if every graph is written.
        format: ``penman``, ``linear`` (one graph a line) or ``jsonl``; for CAMR, also ``camr`` or ``tuples``.
        repair: Mend broken graphs, and write those that cannot be mended as missing, instead of raising an error.

    >>> srllm.dump_graphs(["( hunt-01 :ARG0 ( owl))"], "graphs.txt", "linear")
    >>> srllm.load_graphs("graphs.txt")
    ['(z1 / hunt-01 :ARG0 (z2 / owl))']
    """
    if format not in get_args(Target):
        raise InputError(unknown("`format`", format, get_args(Target)))
    file = file_path(path, "path")
    items, lost = _items(graphs, "graphs"), Counter[str]()
    converted = list(convert_items(items, format, notation_of(items) != "penman", repair, lost))
    with atomic_file(file) as stream:
        stream.writelines(one.text for one in converted)
    warn_of_failures("graphs", [one.problem for one in converted], "were written as missing")
    warn_of_failures("graphs", ["; ".join(map(str, one.repairs)) for one in converted], "were repaired")
    warn_of_losses(lost)


@overload
def check(
    graphs: Iterable[Graph | None],
    *,
    fix: Literal[False] = ...,
    lexicon: str | Path | None = ...,
    frames: str | Path | None = ...,
) -> list[list[Finding]]: ...
@overload
def check(
    graphs: Iterable[Graph | None],
    *,
    fix: Literal[True],
    lexicon: str | Path | None = ...,
    frames: str | Path | None = ...,
) -> list[str | None]: ...
@public
def check(
    graphs: Iterable[Graph | None],
    *,
    fix: bool = False,
    lexicon: str | Path | None = None,
    frames: str | Path | None = None,
) -> list[list[Finding]] | list[str | None]:
    """Give each graph's findings, which are an empty list for a sound graph.

    A CAMR graph is also checked against the sentence in its ``# ::snt`` or ``# ::wid`` line.

    Args:
        graphs: Strings in any notation, or ``penman.Graph``s.
        fix: Give the mended graphs instead. One that no rule changes stays as it is, and an unreadable one is ``None``.
        lexicon: A CAMR training corpus, a model's folder, or its ``lexicon.json``.
        frames: PropBank's frame files, as a folder or an archive, to check English senses and arguments.

    >>> graphs = ["(o / owl)", "(h / hunt-01 :ARG0 (o / owl)"]
    >>> [[finding.rule for finding in findings] for findings in srllm.check(graphs)]
    [[], ['cut-off']]
    >>> srllm.check(graphs, fix=True)
    ['(o / owl)', '(h / hunt-01 :ARG0 (o / owl))']
    """
    items = _items(graphs, "graphs")
    with tracking_inputs():
        known = load_lexicon(file_path(lexicon, "lexicon")) if lexicon else None
        senses = load_frames(file_path(frames, "frames")) if frames else None
    checked = list(check_items(items, notation_of(items), known, senses))
    if bare := sum(one.lacks_sentence for one in checked):
        advice = "Put a `# ::snt` line above each, or give `sentences` to `load_graphs`."
        warn(f"grounding is unchecked for {bare:,} of {len(items):,} graphs, which have no sentence. {advice}")
    if not fix:
        return [list(one.findings) for one in checked]
    problems = [next((found.problem for found in one.findings if found.rule == "unreadable"), None) for one in checked]
    warn_of_failures("graphs", problems, "are unreadable")
    return [
        None if problem else one.mended_item.header + (one.mended or one.item.text)
        for one, problem in zip(checked, problems, strict=True)
    ]


@public
def ensemble(*systems: Iterable[Graph | None], lengths: Iterable[int] | None = None) -> list[str | None]:
    """Combine several systems' graphs by voting. An item for which no system has a readable graph is ``None``.

    Args:
        systems: Two or more lists of AMR or of CAMR graphs for the same sentences in the same order, the best first.
            A graph that is missing or unreadable does not vote.
        lengths: Each sentence's number of tokens, for CAMR graphs that have no ``# ::snt`` line.

    >>> first, second = ["(h / hunt-01 :ARG0 (f / fox))"], ["(h / hunt-02 :ARG0 (o / owl))"]
    >>> srllm.ensemble(first, second, ["(h / hunt-01 :ARG1 (o / owl))"])
    ['(h / hunt-01 :ARG0 (o / owl))']
    """
    from srllm.matching.ensemble_files import are_camr, vote

    if len(systems) < 2:
        raise InputError("an ensemble needs two or more `systems`. Pass each system's list as an argument of its own.")
    names = [f"systems[{number}]" for number in range(len(systems))]
    columns = [_items(system, name) for system, name in zip(systems, names, strict=True)]
    sizes = [None] * len(columns[0]) if lengths is None else _lengths(lengths)
    for name, column in [*zip(names, columns, strict=True), ("lengths", sizes)]:
        if len(column) != len(columns[0]):
            problem = f"`{name}` has {len(column):,} items, and `systems[0]` has {len(columns[0]):,}."
            raise InputError(f"{problem} Give one for each sentence, with None for a missing graph.")
    notations = [notation_of(column) for column in columns]
    is_camr = are_camr(names, [notation != "penman" for notation in notations], columns)
    outcomes = []
    with progress("Voting", len(sizes)) as advance:
        for position, items in enumerate(zip(*columns, strict=True), 1):
            _require_one_sentence(items)
            outcomes.append(vote(items, position, sizes[position - 1], is_camr, _target(notations[0], items)))
            advance(1)
    warn_of_failures("graphs", [outcome.problem for outcome in outcomes])
    for name, readings in zip(names, zip(*(outcome.readings for outcome in outcomes), strict=True), strict=False):
        warn_of_failures(name, [reading.problem for reading in readings], "did not vote")
    warn_of_losses(Counter(kind for outcome in outcomes for kind in outcome.lost))
    return [None if outcome.problem else outcome.text.rstrip("\n") for outcome in outcomes]


def _lengths(lengths: Any) -> list[int | None]:
    sizes = enumerate(listed(lengths, "lengths"))
    return [None if is_missing(size) else whole_number(size, f"lengths[{index}]") for index, size in sizes]


def _require_one_sentence(items: tuple[Item, ...]) -> None:
    first = next((item for item in items if sentence_of(item)), items[0])
    if other := next((item for item in items if sentences_differ(sentence_of(first), sentence_of(item))), None):
        raise InputError(f"is of another sentence than {first.path}. Put the lists in one order.", other.path)
    if len({item.id for item in items} - {None}) > 1 and not all(map(sentence_of, items)):
        warn("lists pair by position, but the systems have different ids for some items.", once=True)


def _target(notation: str, items: tuple[Item, ...]) -> Target:
    if notation in ("camr", "tuples"):
        return "camr" if notation == "camr" else "tuples"
    return "penman" if any(item.header or "\n" in item.text for item in items) else "linear"


@public
def subgraphs(
    graph: Graph, *, sigma: int = 2, rule3: bool = True, min_descendants: int = 0, keep_scope: bool = False
) -> list[str]:
    """Split an English AMR graph into the subgraphs of AMRS³, one for each simple sentence.

    The header of each says why it was split out (``::split``), and whether that may change the meaning (``::under``).

    Args:
        graph: A string or a ``penman.Graph``.
        sigma: Split out a predicate with more relations than this.
        rule3: Split out predicates under inverse roles, such as ``:ARG0-of``.
        min_descendants: Apply that rule only to a predicate with at least this many nodes below it.
        keep_scope: Split nothing out of a negation, condition, wish or report.

    >>> parts = srllm.subgraphs("(s / sleep-01 :ARG0 (o / owl :ARG0-of (h / hunt-01)))")
    >>> srllm.dump_graphs(parts, "parts.amr")
    >>> print(parts[1])
    # ::id 1.2
    ...
    (h / hunt-01
          :ARG0 (o / owl))
    """
    rules = Rules(whole_number(sigma, "sigma"), rule3, whole_number(min_descendants, "min_descendants"), keep_scope)
    item = replace(as_item(graph_text(graph, "`graph`")), path="`graph`")
    if notation_of([item]) != "penman":
        raise InputError("is Chinese AMR with alignments. Give an English AMR graph.", item.path)
    tree = read_amr(item)
    parts = split_graph(tree, rules)
    return [write_amr(traceable(part, tree, item.metadata.get("id") or "1", at)) for at, part in enumerate(parts, 1)]


def _items(graphs: Any, name: str) -> list[Item]:
    """An error names an item by its place in the list. A missing graph has no place, and is no error."""
    texts = (graph_text(graph, f"{name}[{index}]") for index, graph in enumerate(listed(graphs, name)))
    return [replace(as_item(text), path=f"{name}[{index}]" if text else None) for index, text in enumerate(texts)]
