"""How often a run or a study finds a difference in simulated studies, without one and with one planted.

Usage: python benchmarks/study_level.py [STUDIES]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from srllm.cli.output import print_table
from tests.support.studies import compared, is_found, simulate, simulate_labels, true_gain

TABLE = {"structures": ("amr", "pst", "fol"), "tasks": ("a", "b")}
RESAMPLES = 200
LEVEL = 0.05
#: Rows, seeds, and the seeds' standard deviation in logits.
SIZES = [(24, 1, 0), (100, 1, 0), (1000, 1, 0), (100, 3, 0.1), (1000, 3, 0.1), (1000, 3, 0.5), (1000, 5, 0.1)]
#: The labels' shares of the rows, under macro-F1.
SHARES = [(0.9, 0.1), (0.6, 0.2, 0.1, 0.05, 0.05)]
GAINS = (0.3, 1)


def bootstrap_finds(observations, random):
    """The usual way, for comparison: a percentile bootstrap that draws both rows and seeds."""
    control, structure = np.split(np.array([one.tally.counts[:, 0] for one in observations]), 2)
    gaps = structure - control
    seeds, rows = (random.integers(size, size=(RESAMPLES, size)) for size in gaps.shape)
    means = np.take_along_axis(gaps[seeds].mean(axis=1), rows, axis=1).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return low > 0 or high < 0


def false_findings(random, size):
    null = simulate(random, **size)
    others = [*(simulate_labels(random, **size, shares=shares) for shares in SHARES), simulate(random, **size, **TABLE)]
    return [bootstrap_finds(null, random), *(any(map(is_found, compared(study))) for study in (null, *others))]


def true_findings(random, size):
    return [compared(simulate(random, **size, gain=gain))[0]["verdict"] == "better" for gain in GAINS]


def main(studies):
    random = np.random.default_rng(0)
    lines, worst = [], 0.0
    for rows, seeds, spread in SIZES:
        size = {"rows": rows, "seeds": seeds, "seed_spread": spread}
        rates = [
            *np.mean([false_findings(random, size) for _ in range(studies)], axis=0),
            *np.mean([true_findings(random, size) for _ in range(studies // 5)], axis=0),
            np.median([compared(simulate(random, **size))[0]["detectable"] for _ in range(studies // 5)]),
        ]
        worst = max(worst, *rates[1 : 3 + len(SHARES)])
        lines.append([f"{rows:,}", str(seeds), str(spread), *(f"{100 * rate:.1f}" for rate in rates)])
    nulls = ["bootstrap", "accuracy", *(f"macro-F1 of {len(shares)}" for shares in SHARES), "12 tests"]
    gains = [f"+{100 * true_gain(gain, 0.1):.0f} points" for gain in GAINS]
    print_table(["rows", "seeds", "seed spread", *nulls, *gains, "detectable"], lines, sys.stdout, names=0)
    if worst > LEVEL + 3 * (LEVEL * (1 - LEVEL) / studies) ** 0.5:
        sys.exit(f"{worst:.1%} of studies without a difference found one, which is above {LEVEL:.0%} beyond chance.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
