"""``srllm simplify`` and ``srllm mine``."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from srllm.cli.options import (
    ApiKeyEnv,
    Concurrency,
    KeepScope,
    MaxNewTokens,
    MinDescendants,
    ModelName,
    Rule3,
    Server,
    Sigma,
    from_flags,
    given,
    model_setting,
)
from srllm.cli.output import Failures, Output, results_to
from srllm.core.errors import InputError, unknown
from srllm.core.logging import inform, progress, warn
from srllm.core.reading import chunks

if TYPE_CHECKING:
    from srllm.jobs.simplify.results import Simplification
    from srllm.jobs.simplify.simplifier import Simplifier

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
            help="amrs3, or a prompt for --model: vanilla, amr, subgraphs, entities, predicates, amrcoc.",
        ),
    ] = "amrs3",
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
    max_new_tokens: MaxNewTokens = None,
    sigma: Sigma = 2,
    rule3: Rule3 = True,
    min_descendants: MinDescendants = 0,
    keep_scope: KeepScope = False,
    column: Annotated[str | None, typer.Option(help="The column of a table that holds the sentences.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON lines, with graphs, flags and checks.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each subgraph beside its sentence.")] = False,
    output: Output = None,
) -> None:
    """Turn each sentence into short ones, on one line. One that fails comes back unchanged, with a warning."""
    from srllm.jobs.simplify import files

    if as_json and explain:
        raise InputError("--json and --explain each name a format. Give one.")
    rules = {"sigma": sigma, "rule3": rule3, "min_descendants": min_descendants, "keep_scope": keep_scope}
    setting = model_setting(model, server, api_key_env, concurrency)
    # A fault anywhere in the file comes to light before any work is done.
    lines = Counter(bool(source.text.strip()) for source in files.read_sources(file, column))
    if not lines[True]:
        raise InputError("holds no sentence. Write one sentence a line.", file)
    flags = _Flags(method.lower(), files.holds_graphs(file), parser, generator, model, setting, max_new_tokens, rules)
    simplifier, counts = flags.open(), _Counts(Failures(file))
    write = files.as_json if as_json else files.as_explanation if explain else files.as_line
    with results_to(output) as stream, progress("simplifying", lines.total()) as advance:
        for sources in chunks(files.read_sources(file, column)):
            texts, graphs = [one.text for one in sources], [one.graph for one in sources if one.graph]
            for source, result in zip(sources, simplifier.simplify(texts, advance, graphs), strict=True):
                counts.add(source.line, result)
                print(write(source, result), file=stream)
    counts.show(lines[True], lines[False])


@dataclass(frozen=True)
class _Flags:
    """``model`` is the name that --model gave, and ``setting`` that model with its server."""

    method: str
    has_graphs: bool
    parser: str | None
    generator: str | None
    model: str | None
    setting: Any
    max_new_tokens: int | None
    rules: dict[str, Any]

    def open(self) -> "Simplifier":
        from srllm.jobs.simplify.results import PromptedModel, SimplifierConfig
        from srllm.jobs.simplify.simplifier import Simplifier
        from srllm.models.loading import open_model, require_ready
        from srllm.parsing.generator import GeneratorConfig
        from srllm.parsing.parser import ParserConfig

        self._refuse_unused()
        parser = self._stage(ParserConfig, "--parser", self.parser)
        config = SimplifierConfig(
            parser=parser, generator=self._stage(GeneratorConfig, "--generator", self.generator), **self.rules
        )
        if self.method == "amrs3":
            return Simplifier(self.method, config, has_graphs=self.has_graphs)
        chat = from_flags(PromptedModel, model=self.setting, decoding=given(max_new_tokens=self.max_new_tokens))
        require_ready(chat.model)
        return Simplifier(self.method, config, open_model(chat.model), chat.decoding, has_graphs=self.has_graphs)

    def _stage(self, section: type[Any], flag: str, name: str | None) -> Any:
        """The parser's or the generator's settings."""
        if name is not None and (not name.strip() or name.startswith(("http://", "https://"))):
            raise InputError(
                f"{flag} takes a folder or a Hub id. For a served model, repeat the name given as --model."
            )
        is_amrs3 = self.method == "amrs3"
        is_model = name == self.model if name else is_amrs3
        decoding = given(max_new_tokens=self.max_new_tokens) if is_amrs3 else None
        return from_flags(section, model=self.setting if is_model else name, decoding=decoding or None)

    def _refuse_unused(self) -> None:
        from srllm.jobs.simplify.results import METHODS, SPLITTING
        from srllm.structures.amr.subgraphs import Rules

        if self.method not in METHODS:
            raise InputError(unknown("method", self.method, METHODS))
        if self.parser is not None and (self.has_graphs or self.method == "vanilla"):
            reason = "the file has its graphs" if self.has_graphs else "--method vanilla uses no graph"
            raise InputError(f"--parser has nothing to do, as {reason}. Remove it.")
        if self.method not in SPLITTING and Rules(**self.rules) != Rules():
            raise InputError(f"--method {self.method} splits no graph. Remove the flags of the splitting rules.")
        if self.method == "amrs3":
            stages = [self.generator] if self.has_graphs else [self.parser, self.generator]
            if self.model is not None and not {None, self.model} & set(stages):
                raise InputError("--model has nothing to do, as each stage has a model. Remove it, or add --method.")
        elif self.generator is not None:
            raise InputError("--generator is only for --method amrs3. Remove it.")
        elif self.model is None:
            raise InputError(f"--method {self.method} prompts a chat model. Add --model ID.")


@dataclass
class _Counts:
    unchanged: Failures
    written: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    checks: list[dict[str, float]] = field(default_factory=list)

    def add(self, line: int, result: "Simplification") -> None:
        if result.problem:
            self.unchanged.add(line, f"left unchanged: {result.problem}")
        elif result.dropped:
            warn(f"{self.unchanged.path}:{line}: the generator left out {', '.join(map(repr, result.dropped))}.")
        self.written += len(result.sentences)
        self.flags.update(result.flags)
        self.checks += [result.checks] if result.checks else []

    def show(self, total: int, blank: int) -> None:
        from srllm.jobs.simplify.amrcoc import mean_checks
        from srllm.jobs.simplify.files import checks_in_words
        from srllm.jobs.simplify.results import FLAGS

        failed = self.unchanged.count
        summary = f"rewrote {total - failed:,} of {total:,} sentences as {self.written:,}; {failed:,} left unchanged"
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
