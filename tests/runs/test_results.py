import io

import numpy as np

from srllm.api.printing import print_results
from srllm.runs.results import scores_of
from srllm.scoring.scorer import ItemStats


def summary(values, **further):
    def mean(totals):
        return totals[:, 0] / totals[:, 1]

    counts = np.column_stack([values, np.ones(len(values))])
    scores = {"share": mean, "length": lambda totals: 20 * mean(totals), **dict.fromkeys(further, mean)}
    tally = ItemStats(counts, scores, {"cut": 2}, {"middle": np.array(values)}, ["length"])
    trial = {"task": "task", "model": "model", "condition": "plain", "mode": "generate"}
    return {"scores": [trial | scores_of(tally)], "comparisons": []}


def printed(results):
    print_results(results, stream := io.StringIO())
    return [" ".join(line.split()) for line in stream.getvalue().splitlines()]


def test_a_median_has_the_interval_of_the_sign_test():
    values = np.random.default_rng(0).permutation(100) + 1.0
    assert summary(values)["scores"][0]["metrics"]["middle"] == {"score": 50.5, "interval": (40, 61)}
    assert summary([0.5])["scores"][0]["metrics"]["middle"] == {"score": 0.5, "interval": (0.5, 0.5)}


def test_a_ratio_is_not_printed_in_percent():
    lines = printed(summary([0.5, 0.5]))
    assert "except the ratios length" in lines[0]
    assert lines[-1] == "task model plain 2 50.0 [50.0, 50.0] 50.0 [50.0, 50.0] 10.00 [10.00, 10.00] 2"


def test_many_metrics_have_their_intervals_below_them_and_their_faults_apart():
    lines = printed(summary([0.5, 0.5], a=1, b=1))
    assert lines[4:6] == ["task model plain 50.0 50.0 50.0 50.0 10.00", "[50.0, 50.0] " * 4 + "[10.00, 10.00]"]
    assert (lines[-3], lines[-1]) == ("task model condition rows cut", "task model plain 2 2")
