"""Smatch and Align-smatch against their peers, from strings to score, in CPU time on one core.

Imports are not timed. The slower peers get a seeded sample of the pairs, and srllm gets the same sample.
The official Align-smatch script is not a package: set SRLLM_CAMRP_TOOLS to the folder `CAMRP 2022/tools` of a checkout
of github.com/GoThereGit/Chinese-AMR.
"""

import gc
import importlib
import io
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from _corpora import corpora

import srllm
from srllm.structures.camr.sentences import read_lengths
from srllm.structures.graph_files import read_items

Scorer = Callable[[list[str], list[str]], float]
ROUNDS = 5


def ours(predictions: list[str], references: list[str]) -> float:
    return srllm.score("smatch", predictions, references)["f1"]


def hill_climbing(predictions: list[str], references: list[str]) -> float:
    import smatch

    files = [io.StringIO("\n\n".join(graphs) + "\n") for graphs in (predictions, references)]
    return next(smatch.score_amr_pairs(*files))[2]


def smatchpp_exact(predictions: list[str], references: list[str]) -> float:
    from smatchpp import Smatchpp, solvers
    from smatchpp.formalism.generic.tools import GenericStandardizer

    scorer = Smatchpp(alignmentsolver=solvers.ILP(), graph_standardizer=GenericStandardizer())
    return scorer.score_corpus(predictions, references)[0]["main"]["F1"]["result"] / 100


def race(name: str, floor: int, scorers: tuple[Scorer, Scorer], predictions: list[str], references: list[str]) -> bool:
    """Time srllm and a peer in turn. A shared machine's speed drifts, so the ratio is the median of the rounds' own."""
    scorers[0](predictions, references)
    scorers[1](predictions[:1], references[:1])
    seconds: tuple[list[float], list[float]] = [], []
    scores = [0.0, 0.0]
    for _ in range(ROUNDS):
        for side, scorer in enumerate(scorers):
            gc.collect()  # so that neither pays for the other's garbage
            started = time.process_time()
            scores[side] = scorer(predictions, references)
            seconds[side].append(time.process_time() - started)
    ratio = statistics.median(peer / own for own, peer in zip(*seconds, strict=True))
    our_time, peer_time = (1000 * statistics.median(taken) / len(references) for taken in seconds)
    print(
        f"{name}, {len(references)} pairs: {our_time:.2f} ms a pair against {peer_time:.2f}, {ratio:.1f} times the "
        f"speed (floor {floor}); F1 {scores[0]:.4f} against {scores[1]:.4f}",
        flush=True,
    )
    return ratio >= floor


def sample(path: Path, size: int) -> list[str]:
    return random.Random(0).sample([item.text for item in read_items(path)], size)


def race_smatch(corpus: str, peer: Scorer, size: int, floor: int) -> bool:
    folder = corpora() / "expected/smatch" / corpus
    graphs = (sample(folder / name, size) for name in ("predicted.amr", "gold.amr"))
    return race(f"{corpus} against {'smatch' if peer is hill_climbing else 'smatchpp'}", floor, (ours, peer), *graphs)


def race_align_smatch(tools: str) -> bool:
    sys.path.append(tools)
    official = importlib.import_module("align_smatch")
    folder = corpora() / "expected/align-smatch"
    lengths = read_lengths(folder / "max_len.txt")

    def our_score(predictions: list[str], references: list[str]) -> float:
        sizes = [lengths[rows.partition("\t")[0]] for rows in references]
        return srllm.score("align_smatch", predictions, references, lengths=sizes)["f1"]

    def official_score(predictions: list[str], references: list[str]) -> float:
        files = [io.StringIO("\n\n".join(graphs) + "\n\n") for graphs in (predictions, references)]
        max_len = (f"{sentence}\t{length}" for sentence, length in lengths.items())
        return next(official.score_amr_pairs(*files, max_len))[0][2]

    official.iteration_num = 4  # the default of its command line
    graphs = (sample(folder / name, len(lengths)) for name in ("system1.tuples", "gold.tuples"))
    return race("CAMR tuples against the official script", 10, (our_score, official_score), *graphs)


def main() -> int:
    passed = [
        race_smatch("little-prince", hill_climbing, 399, 30),
        race_smatch("bio", hill_climbing, 50, 20),
        race_smatch("little-prince", smatchpp_exact, 80, 10),
        race_smatch("bio", smatchpp_exact, 30, 10),
    ]
    tools = os.environ.get("SRLLM_CAMRP_TOOLS", "")
    if tools and not Path(tools, "align_smatch.py").is_file():
        sys.exit(f"SRLLM_CAMRP_TOOLS is {tools}, which has no align_smatch.py")
    if tools:
        passed.append(race_align_smatch(tools))
    else:
        print("Align-smatch skipped: set SRLLM_CAMRP_TOOLS to the folder of the official align_smatch.py")
    return not all(passed)


if __name__ == "__main__":
    sys.exit(int(main()))
