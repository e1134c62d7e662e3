"""How often ``srllm compare`` finds a difference in simulated studies, without one and with one planted.

Usage: python benchmarks/study_level.py [STUDIES]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from srllm.cli.output import print_table
from tests.support.studies import compared, is_found, simulate, true_gain

TABLE = {"structures": ("amr", "pst", "fol"), "tasks": ("a", "b")}
RESAMPLES = 200
#: Rows, seeds, and the seeds' standard deviation in logits.
SIZES = [(100, 1, 0), (100, 3, 0.1), *((1000, seeds, spread) for spread in (0.1, 0.5) for seeds in (2, 3, 5))]


def bootstrap_finds(observations, random):
    """The usual way, for comparison: a percentile bootstrap that draws both rows and seeds."""
    control, structure = np.split(np.array([one.tally.counts[:, 0] for one in observations]), 2)
    gaps = structure - control
    seeds, rows = (random.integers(size, size=(RESAMPLES, size)) for size in gaps.shape)
    means = np.take_along_axis(gaps[seeds].mean(axis=1), rows, axis=1).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return low > 0 or high < 0


def main(studies):
    random = np.random.default_rng(0)
    lines = []
    for rows, seeds, spread in SIZES:
        size = {"rows": rows, "seeds": seeds, "seed_spread": spread}
        found = np.zeros(5)
        for _ in range(studies):
            null = simulate(random, **size)
            found[:3] += [
                bootstrap_finds(null, random),
                is_found(compared(null)[0]),
                any(map(is_found, compared(simulate(random, **size, **TABLE)))),
            ]
            found[3:] += [compared(simulate(random, **size, gain=gain))[0]["verdict"] == "better" for gain in (0.3, 1)]
        lines.append([f"{rows:,}", str(seeds), str(spread), *(f"{100 * count / studies:.1f}" for count in found)])
    gains = [f"+{100 * true_gain(gain, 0.1):.0f} points" for gain in (0.3, 1)]
    header = ["rows", "seeds", "seed spread", "bootstrap", "1 test", "12 tests", *gains]
    print_table(header, lines, sys.stdout, names=0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
