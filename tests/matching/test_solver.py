import itertools
import random

import pytest

from srllm.core.errors import InputError
from srllm.matching import exact
from srllm.matching.graph import MAX_NODES, UNMAPPED, Alignment, count_matched, labelled
from srllm.matching.relaxation import pose, relax
from srllm.matching.solver import align, align_all, align_by_labels, align_greedily


def random_graph(rng, size, edges, kinds=2):
    """Few kinds of label make many mappings look alike. Loops, parallel edges and bare nodes all occur."""
    return labelled(
        size,
        [(rng.randrange(size), rng.randrange(kinds)) for _ in range(size)],
        [(rng.randrange(size), rng.randrange(kinds), rng.randrange(size)) for _ in range(edges)],
    )


def small_pairs(count):
    rng = random.Random(count)
    return [[random_graph(rng, rng.randint(1, 5), rng.randint(0, 9)) for _ in "ab"] for _ in range(count)]


def brute_force(first, second):
    places = [*range(second.size), *[UNMAPPED] * (first.size - second.size)]
    return max(
        sum((to[node], label) in second.labels for node, label in first.labels)
        + sum((to[source], label, to[target]) in second.edges for source, label, target in first.edges)
        for to in itertools.permutations(places, first.size)
    )


def assert_sound(first, second, alignment, optimum):
    partners = [partner for partner in alignment.mapping if partner != UNMAPPED]
    assert len(alignment.mapping) == first.size
    assert len(set(partners)) == len(partners)
    assert count_matched(first, second, alignment.mapping) == alignment.matched <= optimum <= alignment.bound


def nothing_known(first):
    return Alignment((UNMAPPED,) * first.size, 0, first.triples + 1)


def test_small_graphs_agree_with_brute_force():
    for first, second in small_pairs(500):
        alignment = align(first, second)
        assert_sound(first, second, alignment, brute_force(first, second))
        assert alignment.proven


def test_the_cheap_methods_never_bound_below_the_optimum():
    for first, second in small_pairs(300):
        optimum = brute_force(first, second)
        assert_sound(first, second, align_greedily(first, second), optimum)
        assert_sound(first, second, relax(pose([(first, second)]), float("inf"))[0], optimum)
        if alignment := align_by_labels(first, second):
            assert_sound(first, second, alignment, optimum)


def test_many_pairs_at_once_agree_with_brute_force():
    empty = labelled(0, [], [])
    pairs = [*small_pairs(200), [empty, empty], [small_pairs(1)[0][0], empty], [empty, small_pairs(1)[0][0]]]
    for (first, second), alignment in zip(pairs, align_all(pairs), strict=True):
        assert_sound(first, second, alignment, brute_force(first, second))
        assert alignment.proven


@pytest.mark.parametrize("time_limit", [1e-9, 1e-4, 0.01])
def test_an_unproven_pair_scores_the_same_in_any_company_and_reads_no_clock(time_limit, monkeypatch):
    rng = random.Random(5)
    pairs = [[random_graph(rng, 12, 24) for _ in "ab"] for _ in range(20)]
    together = [(one.matched, one.bound) for one in align_all(pairs, time_limit)]
    monkeypatch.setattr("time.monotonic", itertools.count(step=1000).__next__)
    assert [((one := align(*pair, time_limit)).matched, one.bound) for pair in pairs] == together
    assert any(matched < bound for matched, bound in together)


def test_the_integer_program_alone_finds_the_optimum(capfd):
    for first, second in small_pairs(80):
        if optimum := brute_force(first, second):
            alignment = exact.solve((first, second), nothing_known(first), float("inf"))
            assert_sound(first, second, alignment, optimum)
            assert alignment.proven
    assert capfd.readouterr().out == ""


def test_branching_settles_a_pair_whose_linear_program_is_not_whole():
    rng = random.Random(1)
    first, second = [[random_graph(rng, size, edges) for _ in "ab"] for size, edges in ((12, 24), (16, 30))][1]
    assert not exact.solve((first, second), nothing_known(first), 0.025).proven
    # HiGHS's integer solver gives the same optimum.
    assert (alignment := align(first, second)).matched == alignment.bound == 22


def test_the_optimum_is_the_same_from_either_side():
    rng = random.Random(1)
    for _ in range(15):
        first, second = (random_graph(rng, 10, 14, kinds=3) for _ in "ab")
        forth, back = align(first, second), align(second, first)
        assert forth.matched == forth.bound == back.matched == back.bound


def test_a_graph_matches_any_renumbering_of_itself():
    rng = random.Random(2)
    for _ in range(40):
        graph = random_graph(rng, 25, 35)
        to = rng.sample(range(25), 25)
        labels = [(to[node], label) for node, label in rng.sample(graph.labels, len(graph.labels))]
        edges = [(to[a], label, to[b]) for a, label, b in rng.sample(graph.edges, len(graph.edges))]
        assert align(graph, labelled(25, labels, edges)).matched == graph.triples


def test_an_empty_graph_matches_nothing():
    empty, graph = labelled(0, [], []), labelled(1, [(0, "a")], [])
    assert align(empty, graph) == Alignment((), 0, 0)
    assert align(graph, empty) == Alignment((UNMAPPED,), 0, 0)


@pytest.mark.parametrize("time_limit", [0, 0.4])
def test_past_the_time_limit_the_best_mapping_comes_with_its_bound(time_limit):
    rng = random.Random(3)
    first, second = (random_graph(rng, 40, 100) for _ in "ab")
    alignment = align(first, second, time_limit)
    assert 0 < count_matched(first, second, alignment.mapping) == alignment.matched < alignment.bound
    assert not alignment.proven


def test_an_integer_program_without_time_keeps_what_was_known():
    rng = random.Random(4)
    first, second = (random_graph(rng, 30, 60) for _ in "ab")
    known = align_greedily(first, second)
    assert exact.solve((first, second), known, 1e-3) == known


def test_a_repeated_triple_counts_once():
    assert labelled(2, [(0, "a"), (0, "a")], [(0, "r", 1), (0, "r", 1)]).triples == 2


def test_an_oversized_graph_is_refused():
    with pytest.raises(InputError, match=r"too large.*1,001 nodes"):
        labelled(MAX_NODES + 1, [], [])
