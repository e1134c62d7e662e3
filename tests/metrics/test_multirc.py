import pytest

from srllm.metrics.answers import f1a, label_counts, question_counts, question_exact_match


def test_a_question_is_right_only_if_all_its_candidates_are():
    candidates = label_counts(["y", "y", "n", "n", "y", None], ["y", "y", "n", "y", "y", "n"], ["n", "y"])
    counts = question_counts(candidates, ["a", "b", "a", "b", "c", "c"])
    totals = counts.sum(axis=0, keepdims=True)
    assert len(counts) == 3
    assert question_exact_match(totals)[0] == pytest.approx(1 / 3)
    assert f1a(totals)[0] == pytest.approx(2 * 3 / (2 * 3 + 2))
