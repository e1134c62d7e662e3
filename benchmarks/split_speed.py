"""Sentences that `syntax` splits in a second of one core, beside spaCy's parsing each of them once.

    OMP_NUM_THREADS=1 python benchmarks/split_speed.py

The sentences are HSplit's 359. The time has the guard's checks in it, and not the loading of spaCy.
"""

import sys
import time
from collections.abc import Callable

from _corpora import corpora

import srllm
from srllm.parsing.spacy_parser import SpacyParser

TARGET = 100
#: Each half of a cut is parsed again, so splitting costs several parses.
MOST_PARSES = 5


def seconds(work: Callable[[], object]) -> float:
    """The least of three, since the first also loads the models."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    texts = (corpora() / "data/asset/asset.test.orig").read_text("utf-8").splitlines()
    parser = SpacyParser()
    parsing = seconds(lambda: list(parser.dependencies([word for _, word in parser.tokens(text)] for text in texts)))
    splitting = seconds(lambda: srllm.simplify(texts, method="syntax"))
    rate = len(texts) / splitting
    print(f"syntax: {rate:.0f} sentences a second, in {splitting / parsing:.1f} times the time of one parse")
    print(f"the target of {TARGET} a second is {'met' if rate >= TARGET else 'not met'}")
    if splitting > MOST_PARSES * parsing:
        sys.exit(f"missed: splitting should take at most {MOST_PARSES} times as long as parsing")


if __name__ == "__main__":
    main()
