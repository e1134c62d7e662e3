"""The commands on files of graphs: ``convert``, ``check``, ``ensemble`` and ``subgraphs``."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from srllm.cli.options import KeepScope, MinDescendants, Rule3, Sigma
from srllm.cli.output import Output, results_to, warn_if_named_as_table
from srllm.core.errors import InputError
from srllm.core.logging import inform, warn

Column = Annotated[str | None, typer.Option(metavar="NAME", help="The column of a table that holds the graphs.")]


def convert(
    file: Annotated[Path, typer.Argument(help="AMR or CAMR graphs in any format, or - for standard input.")],
    to: Annotated[Literal["camr", "tuples", "linear", "penman", "jsonl"], typer.Option(help="The format to write.")],
    sentences: Annotated[
        Path | None, typer.Option(help="The tokenised sentences of CAMR graphs that carry none, with their ids.")
    ] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Read model output: mend broken graphs instead of stopping at the first.")
    ] = False,
    column: Column = None,
    output: Output = None,
) -> None:
    """Write graphs in another format."""
    from srllm.structures.convert import convert_file

    total = repaired = unreadable = 0
    with results_to(output) as stream:
        for converted in convert_file(file, to, sentences=sentences, repair=repair, column=column):
            stream.write(converted.text)
            total += 1
            if converted.problem:
                unreadable += 1
                place = f"{file}:{converted.item.line}" if converted.item.line else f"item {converted.item.id}"
                warn(f"{place}: written as missing: {converted.problem}")
            elif converted.repairs:
                repaired += 1
        if unreadable == total:
            raise InputError("holds no graph that can be read. Give AMR or CAMR graphs.", file)
    if repair:
        listed = " `srllm check` lists the repairs." if repaired else ""
        inform(f"Graphs: {total:,}. Repaired: {repaired:,}. Unreadable: {unreadable:,}.{listed}")


def check(
    file: Annotated[
        Path, typer.Argument(help="AMR or CAMR graphs in any format, coreference chains, or - for standard input.")
    ],
    fix: Annotated[
        bool, typer.Option("--fix", help="Print the mended file and exit 0. The findings go to standard error.")
    ] = False,
    lexicon: Annotated[
        Path | None, typer.Option(help="A CAMR training corpus, a model's folder, or its lexicon.json.")
    ] = None,
    sentences: Annotated[
        Path | None, typer.Option(help="The tokenised sentences of CAMR graphs that carry none.")
    ] = None,
    frames: Annotated[
        Path | None,
        typer.Option(help="PropBank's frame files, as a folder or an archive, to check English senses and arguments."),
    ] = None,
    documents: Annotated[
        Path | None, typer.Option(help="The file or folder of documents whose nodes the chains mention.")
    ] = None,
    column: Column = None,
    output: Output = None,
) -> None:
    """Find invalid graphs or chains, and concepts that are not in their sentence. Exits 1 if there are any."""
    from srllm.structures.amr.frames import load_frames
    from srllm.structures.camr.checks import load_lexicon
    from srllm.structures.checking import CheckedItem, check_file, mended_file
    from srllm.structures.other_files import holds_chains

    if holds_chains(file):
        if fix or lexicon or sentences or frames or column:
            flags = "--fix, --lexicon, --sentences, --frames and --column"
            raise InputError(f"holds coreference chains. Leave out {flags}.", file)
        _check_chains(file, documents, output)
        return
    if documents:
        raise InputError("holds no coreference chains, and --documents is for those. Leave it out.", file)
    known, senses = load_lexicon(lexicon) if lexicon else None, load_frames(frames) if frames else None
    counts: Counter[str] = Counter()

    def reported(report: Callable[[str], object]) -> Iterator[CheckedItem]:
        for checked in check_file(file, lexicon=known, frames=senses, sentences=sentences, column=column):
            for finding in checked.findings:
                report(_finding_line(file, checked.item.line, checked.item.id, finding))
            unsettled = not all(finding.settled for finding in checked.findings)
            counts.update(total=1, faulty=bool(checked.findings), unsettled=unsettled, bare=checked.lacks_sentence)
            yield checked

    with results_to(output) as stream:
        if fix:
            stream.writelines(mended_file(file, reported(inform), column=column))
        else:
            deque(reported(lambda line: print(line, file=stream)), maxlen=0)
    total, faulty, unsettled, bare = (counts[key] for key in ("total", "faulty", "unsettled", "bare"))
    if bare:
        warn(f"grounding is unchecked for {bare:,} of {total:,} graphs, which have no sentence. Add --sentences FILE.")
    inform(f"Graphs: {total:,}. With findings: {faulty:,}. With findings that no rule can settle: {unsettled:,}.")
    if faulty and not fix:
        raise typer.Exit(1)


def _check_chains(file: Path, documents: Path | None, output: Path | None) -> None:
    from srllm.jobs.coref.corpus import read_corpus
    from srllm.structures.coref.checks import check_chain_file

    checked = list(check_chain_file(file, read_corpus([documents]) if documents else None))
    lines = [_finding_line(file, line, one.id, finding) for one in checked for line, finding in one.findings]
    with results_to(output) as stream:
        stream.writelines(f"{line}\n" for line in lines)
    if not documents:
        warn("whether the mentions are in their documents is unchecked. Add --documents PATH.")
    inform(f"Documents: {len(checked):,}. Chains: {sum(one.chains for one in checked):,}. Findings: {len(lines):,}.")
    if lines:
        raise typer.Exit(1)


def _finding_line(file: Path, line: int, name: str | None, finding: object) -> str:
    return f"{file}:{line}: {f'[{name}] ' if name else ''}{finding}"


def ensemble(
    files: Annotated[
        list[Path], typer.Argument(help="Two or more systems' AMR or CAMR graphs, the best system first.")
    ],
    max_len: Annotated[Path | None, typer.Option(help="Sentence lengths, for CAMR files that carry no tokens.")] = None,
    by_position: Annotated[
        bool, typer.Option("--by-position", help="Pair the graphs in their order, whatever their ids and sentences.")
    ] = False,
    prediction_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a table that holds the system's graphs.")
    ] = None,
    output: Output = None,
) -> None:
    """Combine several systems' graphs by voting. The result has the first file's format, or JSON lines for a table."""
    from srllm.matching.ensemble_files import ensemble_files

    tallies: list[Counter[str]] = [Counter() for _ in files]
    total = empty = 0
    with results_to(output) as stream:
        for outcome in ensemble_files(files, max_len, by_position=by_position, column=prediction_column):
            stream.write(outcome.text)
            if not total and outcome.text.startswith("{"):
                warn_if_named_as_table(output, "JSON lines")
            total += 1
            if outcome.problem:
                empty += 1
                warn(f"item {outcome.id} is written as missing: {outcome.problem}")
            for tally, reading in zip(tallies, outcome.readings, strict=True):
                if reading is None or reading.graph is None:
                    tally["missing" if reading is None else "unreadable"] += 1
                elif reading.repairs:
                    tally["repaired"] += 1
    for file, tally in zip(files, tallies, strict=True):
        if tally:
            warn(f"{file}: " + ", ".join(f"{count:,} {status}" for status, count in sorted(tally.items())) + ".")
    inform(f"Items: {total:,}. Systems: {len(files)}. Without a graph: {empty:,}.")


def subgraphs(
    file: Annotated[Path, typer.Argument(help="English AMR graphs, or - for standard input.")],
    sigma: Sigma = 2,
    rule3: Rule3 = True,
    min_descendants: MinDescendants = 0,
    keep_scope: KeepScope = False,
    output: Output = None,
) -> None:
    """Split AMR graphs into smaller graphs, one for each simple sentence."""
    from srllm.structures.amr.codec import read_amr, write_amr
    from srllm.structures.amr.subgraphs import Rules, split_graph, traceable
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
