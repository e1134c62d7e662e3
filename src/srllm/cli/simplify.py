"""``srllm simplify`` and ``srllm mine``."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from srllm.cli.options import (
    ApiKeyEnv,
    Concurrency,
    ExtraBody,
    KeepScope,
    MaxNewTokens,
    MinDescendants,
    ModelName,
    Rule3,
    Server,
    Sigma,
)
from srllm.cli.output import Failures, Output, answered_lines_to, results_to, warn_if_named_as_table
from srllm.core.errors import InputError
from srllm.core.logging import inform, progress, warn
from srllm.core.reading import chunks

if TYPE_CHECKING:
    from srllm.jobs.simplify.results import Simplification

_LEFT_OUT = {
    "few_entities": "Long sentences with too few entities",
    "no_verb": "Without a verb",
    "repeated": "Repeated",
    "endless": "Stretches in which no sentence ends",
}


def simplify(
    file: Annotated[
        Path, typer.Argument(help="One sentence a line, a table, or AMR graphs with ::snt; - is standard input.")
    ],
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="syntax, which needs no model; amrs3; or a prompt for --model: vanilla, amr, subgraphs, entities, "
            "predicates, amrcoc.",
        ),
    ] = "amrs3",
    realiser: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For amrs3: generator, or copy, which uses the sentence's own words."),
    ] = None,
    parser: Annotated[
        str | None, typer.Option(metavar="ID", help="The model that makes the graphs.  [default: AMRBART]")
    ] = None,
    generator: Annotated[
        str | None,
        typer.Option(metavar="ID", help="For amrs3: the model that words the subgraphs.  [default: AMRBART]"),
    ] = None,
    model: ModelName = None,
    server: Server = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = None,
    extra_body: ExtraBody = None,
    max_new_tokens: MaxNewTokens = None,
    sigma: Sigma = 2,
    rule3: Rule3 = True,
    min_descendants: MinDescendants = 0,
    keep_scope: KeepScope = False,
    guard: Annotated[bool, typer.Option(help="Give back unchanged a sentence that lost or invented a fact.")] = True,
    entailment: Annotated[
        str | None, typer.Option(metavar="ID", help="Also check meaning with a model, as facebook/bart-large-mnli.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The column of a table that holds the sentences.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON lines, with graphs, flags and checks.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each subgraph beside its sentence.")] = False,
    output: Output = None,
) -> None:
    """Turn each sentence into short ones, on one line. One that fails comes back unchanged, with a warning."""
    from srllm.api.simplifying import SimplifyOptions, open_simplifier
    from srllm.jobs.simplify import files

    if as_json and explain:
        raise InputError("--json and --explain each name a format. Give one.")
    # A fault anywhere in the file comes to light before any work is done.
    lines = Counter(bool(source.text.strip()) for source in files.read_sources(file, column))
    if not lines[True]:
        raise InputError("holds no sentence. Write one sentence a line.", file)
    options = SimplifyOptions(
        realiser=realiser,
        parser=parser,
        generator=generator,
        guard=guard,
        entailment=entailment,
        model=model,
        server=server,
        api_key_env=api_key_env,
        concurrency=concurrency,
        extra_body=extra_body,
        max_new_tokens=max_new_tokens,
        sigma=sigma,
        rule3=rule3,
        min_descendants=min_descendants,
        keep_scope=keep_scope,
    )
    simplifier = open_simplifier(method, options, has_graphs=files.holds_graphs(file))
    warn_if_named_as_table(output, "JSON lines" if as_json else "lines of text, without ids or other columns")
    counts = _Counts(Failures(file))
    write = files.as_json if as_json else files.as_explanation if explain else files.as_line
    advice = "--json writes the other rows, and marks these."
    results = results_to(output) if as_json or explain else answered_lines_to(output, counts.unchanged, advice)
    with results as stream, progress("simplifying", lines.total()) as advance:
        for sources in chunks(files.read_sources(file, column)):
            texts, graphs = [one.text for one in sources], [one.graph for one in sources if one.graph]
            for source, result in zip(sources, simplifier.simplify(texts, advance, graphs), strict=True):
                counts.add(source.line, result)
                print(write(source, result), file=stream)
        counts.unchanged.require_a_result(lines[True])
    counts.show(lines[True], lines[False])


@dataclass
class _Counts:
    unchanged: Failures
    #: Sentences in which the method found nothing to change.
    kept: int = 0
    written: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    checks: list[dict[str, float]] = field(default_factory=list)

    def add(self, line: int, result: "Simplification") -> None:
        if result.problem:
            self.unchanged.add(line, f"left unchanged: {result.problem}")
        elif result.dropped:
            warn(f"{self.unchanged.path}:{line}: the generator left out {', '.join(map(repr, result.dropped))}.")
        is_kept = bool(result.sentences) and result.text == result.source.strip()
        self.kept += is_kept
        self.written += 0 if is_kept else len(result.sentences)
        self.flags.update(result.flags)
        self.checks += [result.checks] if result.checks else []

    def show(self, total: int, blank: int) -> None:
        from srllm.jobs.simplify.amrcoc import mean_checks
        from srllm.jobs.simplify.files import checks_in_words
        from srllm.jobs.simplify.results import FLAGS

        same = self.unchanged.count + self.kept
        summary = f"rewrote {total - same:,} of {total:,} sentences as {self.written:,}; {same:,} left unchanged"
        inform(summary + (f"; {blank:,} blank" if blank else ""))
        for flag, wording in FLAGS.items():
            if self.flags[flag]:
                inform(f"  {self.flags[flag]:,} {wording} ({flag})")
        if self.checks:
            inform(f"AMRCoC's steps, in {len(self.checks):,} replies: {checks_in_words(mean_checks(self.checks))}")


def mine(
    files: Annotated[list[Path], typer.Argument(help="English text or tables of it, or - for standard input.")],
    min_words: Annotated[int, typer.Option(min=1, help="The fewest words that a sentence may have.")] = 35,
    min_entities: Annotated[int, typer.Option(min=0, help="The fewest names and dates that it may mention.")] = 5,
    top: Annotated[int | None, typer.Option(min=1, help="Keep only this many: those with the most entities.")] = None,
    column: Annotated[str | None, typer.Option(help="The column of a table that holds the text.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSONL, with each one's entities and place.")] = False,
    output: Output = None,
) -> None:
    """Find the long, entity-rich sentences of a corpus, as hard cases for simplification."""
    from srllm.core.reading import open_bytes
    from srllm.jobs.simplify.mining import Thresholds, mine_sentences, richest

    for file in files:
        open_bytes(file).close()  # a wrong name should not come to light after hours
    counts: Counter[str] = Counter()
    written = 0
    with results_to(output) as stream, progress("Passages", None) as advance:
        found = mine_sentences(files, column, Thresholds(min_words, min_entities), counts, advance)
        for sentence in richest(found, top) if top else found:
            print(json.dumps(asdict(sentence), ensure_ascii=False) if as_json else sentence.text, file=stream)
            written += 1
        if not counts["passages"]:
            raise InputError("holds no text. Give English text, or a table of it.", files[0])
    left_out = "".join(f" {wording}: {counts[key]:,}." for key, wording in _LEFT_OUT.items() if counts[key])
    advice = "" if written else " Lower --min-words or --min-entities to find some."
    passed = f"{written:,}" + (f" of {counts['passed']:,}" if written < counts["passed"] else "")
    inform(f"Passages: {counts['passages']:,}. Sentences kept: {passed}.{left_out}{advice}")
