"""The expected counts and scores are amrlib 0.8.1's. The last test asks amrlib itself, where it is installed."""

import random
import types

import pytest

from srllm.metrics.breakdown import PARTS, TITLES
from srllm.metrics.smatch import METRIC

GOLD = '(w / want-01 :polarity - :ARG0 (p / person :wiki "Q7" :name (n / name :op1 "Ida")) :ARG1 (r / run-02 :ARG0 p))'
GUESS = '(w / want-01 :ARG0 (p / city :wiki - :name (n / name :op1 "Ida")) :purpose (r / run-01 :ARG0 p :polarity -))'
#: F1 on the Little Prince parses, under amrlib's name for each part.
AMRLIB = {
    "unlabelled": ("Unlabeled", 0.8015),
    "no_senses": ("No WSD", 0.7564),
    "concepts": ("Concepts", 0.8365),
    "named_entities": ("Named Ent.", 0.4762),
    "negation": ("Negations", 0.7418),
    "wikification": ("Wikification", 0),
    "reentrancies": ("Reentrancies", 0.6345),
    "roles": ("SRL", 0.7080),
    "frames": ("Frames", 0.7858),
    "non_sense_frames": ("Non_sense_frames", 0.8370),
    "ignore_variables": ("IgnoreVars", 0.5771),
}


def counts(prediction, reference):
    parts = METRIC.compute([prediction], [reference], breakdown=True)["breakdown"]
    return {name: (part["matched"], part["predicted"], part["gold"]) for name, part in parts.items()}


def test_every_part():
    assert TITLES.keys() == PARTS.keys()
    assert counts(GUESS, GOLD) == {
        "unlabelled": (8, 12, 12),
        "no_senses": (8, 12, 12),
        "concepts": (2, 4, 4),
        "named_entities": (0, 1, 1),
        "negation": (0, 1, 1),
        "wikification": (0, 1, 1),
        "reentrancies": (3, 7, 7),
        "roles": (3, 7, 9),
        "frames": (1, 2, 2),
        "non_sense_frames": (2, 2, 2),
        "ignore_variables": (2, 8, 8),
    }


def test_a_modifier_is_no_second_parent():
    tree = "(s / sleep-01 :ARG0 (c / cat :mod (b / black)))"
    assert counts(tree, tree)["reentrancies"] == (0, 0, 0)


def test_an_inverse_role_is_a_second_parent():
    graph = "(s / sleep-01 :ARG0 (c / cat :ARG0-of (p / purr-01)))"
    assert counts(graph, graph)["reentrancies"] == (7, 7, 7)


def test_without_labels_a_modifier_runs_as_it_is_written():
    assert counts("(c / cat :mod (o / old))", "(c / cat :age (o / old))")["unlabelled"] == (4, 4, 4)


def test_a_frame_is_not_the_plain_concept_of_its_name():
    assert counts("(w / walk)", "(w / walk-01)")["no_senses"] == (1, 2, 2)


def test_two_roles_between_the_same_nodes_count_as_published_but_never_score_above_one():
    twice = "(w / wash-01 :ARG0 (c / cat) :ARG1 c :time (n / now) :mod (a / again))"
    assert counts("(w / wash-01 :ARG0 (d / dog))", twice)["unlabelled"] == (4, 4, 9)
    assert counts(twice, twice)["unlabelled"] == (9, 9, 9)


def test_the_macro_average_weighs_items_alike():
    result = METRIC.compute(["(c / cat)", GOLD], ["(d / dog)", GOLD])
    assert (result["macro_f1"], result["f1"]) == (0.75, 13 / 14)


def little_prince(shared):
    return [shared / "expected/smatch/little-prince" / name for name in ("predicted.amr", "gold.amr")]


def test_real_parses_are_within_a_quarter_of_a_point_of_amrlib(shared):
    parts = METRIC.compute_files(*little_prince(shared), breakdown=True)["breakdown"]
    expected = {name: f1 for name, (_, f1) in AMRLIB.items()}
    assert {name: part["f1"] for name, part in parts.items()} == pytest.approx(expected, abs=0.0025)


@pytest.mark.slow
def test_amrlib_itself_agrees(shared, monkeypatch, tmp_path):
    peer = pytest.importorskip("amrlib.evaluate.smatch_enhanced")
    pool = types.SimpleNamespace(imap_unordered=map, close=lambda: None, join=lambda: None)
    for module in ("smatch_enhanced", "smatch_reentracy_srl"):
        monkeypatch.setattr(f"amrlib.evaluate.{module}.Pool", lambda: pool)
    monkeypatch.setattr("smatch.random", types.SimpleNamespace(seed=lambda: None, randint=random.Random(0).randint))
    (tmp_path / "guess").write_text(GUESS)
    (tmp_path / "gold").write_text(GOLD)
    theirs = {}
    monkeypatch.setattr(peer, "output_score", lambda name, precision, recall, f1: theirs.update({name: f1}))
    for files in (little_prince(shared), [tmp_path / "guess", tmp_path / "gold"]):
        peer.compute_scores(*files)
        ours = METRIC.compute_files(*files, breakdown=True)["breakdown"]
        expected = {name: theirs[title] for name, (title, _) in AMRLIB.items()}
        assert {name: part["f1"] for name, part in ours.items()} == pytest.approx(expected, abs=0.005)
