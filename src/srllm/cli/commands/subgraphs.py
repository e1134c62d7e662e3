from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.output import Output, results_to
from srllm.cli.rule_options import KeepScope, MinDescendants, Rule3, Sigma
from srllm.core.console import inform
from srllm.core.errors import InputError


def subgraphs(
    file: Annotated[Path, typer.Argument(help="English AMR graphs, or - for standard input.")],
    sigma: Sigma = 2,
    rule3: Rule3 = True,
    min_descendants: MinDescendants = 0,
    keep_scope: KeepScope = False,
    output: Output = None,
) -> None:
    """Split AMR graphs into the subgraphs of AMRS³, one for each simple sentence."""
    from srllm.structures.amr.subgraphs import Rules, split_graph, traceable
    from srllm.structures.amr.text import read_amr, write_amr
    from srllm.structures.graph_files import read_items, recognise

    if recognise(file).is_camr:
        raise InputError("holds Chinese AMR with alignments. Give English AMR graphs in PENMAN notation.", file)
    rules = Rules(sigma, rule3, min_descendants, keep_scope)
    graphs = written = unasserted = 0
    with results_to(output) as stream:
        for graphs, item in enumerate(read_items(file), 1):
            tree = read_amr(item)
            try:
                parts = split_graph(tree, rules)
            except InputError as error:
                raise InputError(error.problem, file, item.line) from None
            for number, part in enumerate(parts, 1):
                stream.write(write_amr(traceable(part, tree, tree.metadata.get("id") or str(graphs), number)) + "\n\n")
            written += len(parts)
            unasserted += sum(part.under is not None for part in parts)
        if not graphs:
            raise InputError("holds no graph. Give AMR graphs in PENMAN notation.", file)
    note = f" Splits that may change the meaning: {unasserted:,}. They are marked ::under; --keep-scope avoids them."
    inform(f"Graphs: {graphs:,}. Subgraphs: {written:,}.{note if unasserted else ''}")
