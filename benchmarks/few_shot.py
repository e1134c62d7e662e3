"""The share of a chat model's parses that are valid, and of its rewordings that pass the checks, on short inputs.

    python benchmarks/few_shot.py --model ID [--server URL] [--size N] [--show]

It measures a model rather than srllm, so it has no floor, and without --model it does nothing.
"""

import argparse
import random

from _corpora import corpora

from srllm.core.reading import read_lines
from srllm.parsing.parser import Parser, ParserConfig
from srllm.parsing.refiner import Refiner, RefinerConfig
from srllm.structures.registry import STRUCTURES

DECODING = {"max_new_tokens": 112}


def drawn(pool: list[str], size: int) -> list[str]:
    """A smaller sample is the start of a larger one."""
    distinct = sorted(set(pool))
    return random.Random(0).sample(distinct, len(distinct))[:size]


def inputs() -> tuple[list[str], dict[str, list[str]]]:
    files = sorted(corpora().glob("data/snli/with_parses/*.tsv"))
    rows = [line.split("\t") for file in files for number, line in read_lines(file) if number > 1]
    short = [row for row in rows if 4 <= len(row[8].split()) <= 7]
    graphs = STRUCTURES["amr"].read(corpora() / "data/amr-little-prince/amr-bank-struct-v1.6-training.txt")
    formulas = STRUCTURES["fol"].read(corpora() / "data/folio/folio-validation.jsonl", "premises-FOL")
    return [row[8] for row in short], {
        "amr": [graph for entry in graphs if 3 <= (graph := STRUCTURES["amr"].normalise(entry.text)).count(" / ") <= 5],
        "pst": [row[6] for row in short],
        "fol": [entry.text for entry in formulas if len(entry.text) <= 60],
    }


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--model")
    flags.add_argument("--server")
    flags.add_argument("--size", type=int, default=12)
    flags.add_argument("--show", action="store_true", help="print each result")
    options = flags.parse_args()
    if not options.model:
        print("skipped: name a chat model with --model")
        return
    model = {"server": options.server, "name": options.model, "concurrency": 1} if options.server else options.model
    pool, structures = inputs()
    texts = drawn(pool, options.size)
    for name, kind in STRUCTURES.items():
        for retries in (0, 1):
            parses = Parser(name, ParserConfig(model=model, retries=retries, decoding=DECODING)).parse(texts)
            print(f"{name}: {sum(not parse.problem for parse in parses)} of {len(texts)} valid, retries={retries}")
        given = drawn(structures[name], options.size)
        descriptions = Refiner(name, RefinerConfig(model=model, decoding=DECODING)).describe(given)
        taken = [(new.text, old) for new, old in zip(descriptions, given, strict=True) if not new.problem]
        copied = sum(text == kind.describe(old) for text, old in taken)
        print(f"{name}: {len(taken)} of {len(given)} rewordings taken, {copied} of them the rule text again")
        if options.show:
            for pair in [*zip(texts, parses, strict=True), *zip(given, descriptions, strict=True)]:
                print(*pair, sep="\n    ")


if __name__ == "__main__":
    main()
