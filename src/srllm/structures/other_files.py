"""Naming the files that are given for graphs by mistake. Read as broken graphs, they would get a score."""

import re
from collections.abc import Sequence
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.reading import first_lines, is_parquet

_CHAINS = re.compile(r":[a-z_]++\((?:\)\s*+s[0-9]++_|s[0-9]++ (?::\S+?)?\()")
_TWO_GRAPHS = re.compile(r'\(\s*+\w++ ?/.*\)"?[,;\t]"?\(\s*+\w++ ?/')
_KINDS = (
    (_CHAINS, "coreference chains", "Score them with camr_coref, or give the sentences' graphs."),
    (
        re.compile(
            r"^Sentence #[0-9]+ \([0-9]+ tokens|^\(\s*+(?:[A-Z][\w-]*+\s*+)?\(\s*+[A-Z][\w-]*+\s++[^\s/:]", re.M
        ),
        "phrase structure trees",
        "Score them with l2sca, or give AMR graphs.",
    ),
    (re.compile(r"^1\t[^\t]++(?:\t[^\t\n]*+){4}\t[0-9]++\t[a-zA-Z]", re.M), "dependency trees", "Give AMR graphs."),
    (
        re.compile(r"^instance\(\w++, ?[^()]++\)", re.M),
        "graphs as lists of triples",
        "Write them as PENMAN, as penman.parse_triples and penman.encode do.",
    ),
    (re.compile(r"\A(?:<\?xml|<amrs?\b|digraph\b)"), "XML or a drawing", "Export the graphs as PENMAN."),
    (
        re.compile(r'\A(?:[^\n"(]*+\n)?(?:[^\n"(]*[,;\t])?"(?:\(\s*+\w++ ?/(?:[^"\n]|"")*+\n|# ::)'),
        "graphs in quoted cells, and no header that names them",
        "Call their column graph.",
    ),
)


def holds_chains(path: str | Path) -> bool:
    """Whether a file opens with coreference chains, in any of their forms."""
    head = [] if is_parquet(path) else first_lines(path, 50)
    return any(_CHAINS.search(line) for line in head if not line.startswith("#"))


def refuse_other_kinds(head: Sequence[str], path: str | Path) -> None:
    """Raise, naming the kind of file, if its first lines, ``head``, show something other than AMR or CAMR."""
    lines = [line[:2_000] for line in head if not line.startswith("#")]
    text = "\n".join(lines)
    if 2 * sum(bool(_TWO_GRAPHS.search(line)) for line in lines) > sum("(" in line for line in lines):
        advice = "Add a header that names the columns, such as prediction and reference."
        raise InputError(f"holds two graphs a line, which cannot be read as AMR or CAMR. {advice}", path)
    # A model may answer one request with a tree, and that is one unreadable graph.
    is_among_graphs = re.search(r"^\(\s*+\w++ / [^\t]*$", text, re.M) is not None
    for pattern, kind, advice in () if is_among_graphs else _KINDS:
        if pattern.search(text):
            raise InputError(f"holds {kind}, which cannot be read as AMR or CAMR. {advice}", path)
