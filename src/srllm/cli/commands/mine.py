import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from srllm.cli.output import Output, results_to
from srllm.core.console import inform, progress
from srllm.core.errors import InputError

_LEFT_OUT = {
    "few_entities": "Long sentences with too few entities",
    "no_verb": "Without a verb",
    "repeated": "Repeated",
    "endless": "Stretches in which no sentence ends",
}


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
    from srllm.core.files import open_bytes
    from srllm.methods.mining import Thresholds, mine_sentences, richest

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
