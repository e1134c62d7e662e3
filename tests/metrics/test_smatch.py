import csv
import random

import penman
import pytest

from srllm.core.errors import InputError
from srllm.metrics.smatch import METRIC
from srllm.structures.graph_files import read_items

CAT = "(s / sleep-01 :ARG0 (c / cat :mod (o / old)) :location (r / roof))"
DOG = "(s / sleep-01 :ARG0 (d / dog) :location (r / roof))"


def counts(result):
    return result["matched"], result["predicted"], result["gold"]


def pair(prediction, reference, **options):
    return METRIC.compute([prediction], [reference], **options)


def random_amr(rng):
    names = [f"v{number}" for number in range(rng.randint(1, 12))]
    triples = [(name, ":instance", rng.choice(["go-01", "go-02", "and", "cat"])) for name in names]
    roles = [":ARG0", ":ARG1", ":mod", ":domain"]
    triples += [(rng.choice(names[:at]), rng.choice(roles), name) for at, name in enumerate(names) if at]
    triples += [(rng.choice(names), ":ARG2", rng.choice(names)) for _ in range(2)]
    triples += [(rng.choice(names), rng.choice([":mod", ":quant"]), rng.choice(["1", '"a b"'])) for _ in range(2)]
    return list(dict.fromkeys(triples))


def written(triples, rng):
    names = sorted({source for source, _, _ in triples})
    to = dict(zip(names, (f"n{number}" for number in rng.sample(range(99), len(names))), strict=True))
    renamed = [(to[source], role, to.get(target, target)) for source, role, target in rng.sample(triples, len(triples))]
    return penman.encode(penman.Graph(renamed, top=to["v0"]))


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        (DOG, CAT, (5, 6, 8)),
        ("(p / purr-01 :quant 2 :quant 2)", "(p / purr-01 :quant 2 :quant 2)", (3, 3, 3)),
        ("(p / platform :mod 9)", "(p / platform :mod 4)", (2, 3, 3)),
        ('(n / name :op1 "Rio Negro")', '(n / name :op1 "Rio Branco")', (2, 3, 3)),
        ('(n / NAME :OP1 "Oslo" :op2 "7")', "(n / name :op1 oslo :op2 7)", (4, 4, 4)),
        ("(c / cat :mod (o / old))", "(c / cat :domain-of (o / old))", (4, 4, 4)),
        ("(c / cat :mod-of (o / old))", "(c / cat :domain (o / old))", (4, 4, 4)),
        ("(c / cat :ARG0-of (s / sit))", "(s / sit :ARG0 (c / cat))", (3, 4, 4)),
        ("(w / wall :consist-of (s / stone))", "(s / stone :consist (w / wall))", (2, 4, 4)),
        ("(w / wall :prep-out-of (s / stone))", "(s / stone :prep-out (w / wall))", (2, 4, 4)),
        ('(g / go~e.1 :ARG0~e.2 g~e.3 :op1 "a~b"~e.4)', '(g / go :ARG0 g :op1 "a~b")', (4, 4, 4)),
        ("(g / go :ARG0 z9)", "(g / go)", (2, 3, 2)),
        ("", CAT, (0, 0, 8)),
    ],
)
def test_counts(prediction, reference, expected):
    assert counts(pair(prediction, reference)) == expected


@pytest.mark.parametrize("corpus", ["little-prince", "bio"])
def test_every_pair_of_the_reference_corpora(shared, corpus):
    folder = shared / "expected/smatch" / corpus
    result = METRIC.compute_files(folder / "predicted.amr", folder / "gold.amr", per_item=True)
    expected = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert [{key: str(value) for key, value in item.items()} for item in result["items"]] == expected
    assert result["unproven"] == 0


def test_a_graph_scores_one_against_any_renaming_and_reordering():
    rng = random.Random(0)
    graphs = [random_amr(rng) for _ in range(150)]
    result = METRIC.compute(*([written(graph, rng) for graph in graphs] for _ in "ab"), breakdown=True)
    assert (result["f1"], result["repaired"]) == (1, 0)
    assert all(part["matched"] == part["predicted"] == part["gold"] for part in result["breakdown"].values())


def test_swapping_the_sides_swaps_precision_and_recall():
    rng = random.Random(1)
    first, second = ([written(random_amr(rng), rng) for _ in range(60)] for _ in "ab")
    forth, back = METRIC.compute(first, second, per_item=True), METRIC.compute(second, first, per_item=True)
    assert forth["precision"] == back["recall"] != forth["recall"] == back["precision"]
    assert [item["matched"] for item in forth["items"]] == [item["matched"] for item in back["items"]]


def test_alignment_marks_do_not_change_a_corpus(shared):
    marked = [item.text for item in read_items(shared / "data/amr-bio/alignment-release-dev-bio.txt")][:40]
    plain = [penman.encode(penman.Graph((graph := penman.decode(text)).triples, graph.top)) for text in marked]
    assert "~e." in marked[0] and "~e." not in plain[0]
    assert METRIC.compute(marked, plain)["f1"] == 1


def test_bad_predictions_keep_their_places_and_are_listed():
    result = METRIC.compute([None, "I cannot parse that.", CAT[:-2], CAT], [CAT] * 4, per_item=True)
    assert [item["matched"] for item in result["items"]] == [0, 0, 8, 8]
    assert (result["unreadable"], result["repaired"]) == (2, 1)
    assert [(problem["id"], problem["status"]) for problem in result["problems"]] == [
        ("1", "unreadable"),
        ("2", "unreadable"),
        ("3", "repaired"),
    ]


def test_a_broken_reference_is_an_error_unless_skipped():
    references = [CAT, "(a / b)) :ARG1 (c / d))"]
    with pytest.raises(InputError, match=r"references\[1\]:1: .*skip_broken"):
        METRIC.compute([CAT, CAT], references)
    result = METRIC.compute([CAT, CAT], references, skip_broken=True)
    assert (result["f1"], result["skipped"]) == (1, 1)
    assert "broken:skipped" in result["signature"]
    with pytest.raises(InputError, match="every reference is broken"):
        pair(CAT, "", skip_broken=True)


def test_an_oversized_graph_is_refused_on_either_side():
    huge = "(a / and " + " ".join(f":op1 (n{number} / cat)" for number in range(1000)) + ")"
    assert "too large" in pair(huge, CAT)["problems"][0]["detail"]
    with pytest.raises(InputError, match=r"references\[0\].*too large"):
        pair(CAT, huge)


def test_an_unproven_pair_is_counted_with_its_bound():
    rng = random.Random(2)
    first, second = ([written(random_amr(rng), rng) for _ in range(20)] for _ in "ab")
    rushed, exact = METRIC.compute(first, second, time_limit=1e-9), METRIC.compute(first, second)
    assert rushed["unproven"] > exact["unproven"] == 0
    assert rushed["matched"] <= exact["matched"] == exact["bound"] <= rushed["bound"]


def test_interval_and_paired_test():
    references, predictions = [CAT] * 40, [CAT, DOG] * 20
    result = METRIC.compute(predictions, references, interval=True, against=references)
    assert result["f1_interval"][0] < result["f1"] < result["f1_interval"][1] < 1
    assert result["against"]["difference"] == pytest.approx(result["f1"] - 1)
    assert result["against"]["p_value"] < 0.01
    assert METRIC.compute(predictions, references, against=predictions[::-1])["against"]["p_value"] == 1


def test_lists_whose_ids_disagree_draw_a_warning(caplog):
    pair(f"# ::id a\n{CAT}", f"# ::id b\n{CAT}")
    assert "pair by position" in caplog.text


@pytest.mark.parametrize(
    ("predictions", "references", "options", "message"),
    [
        ([CAT], [CAT, CAT], {}, "differ in length"),
        ([], [], {}, "nothing to score"),
        (CAT, CAT, {}, "must be a list"),
        ([CAT], [[CAT]], {}, r"references\[0\] must be a string"),
        ([CAT], [CAT], {"per_items": True}, "Did you mean 'per_item'"),
        ([CAT], [CAT], {"time_limit": 0}, "above 0"),
        ([CAT], [CAT], {"lengths": [3]}, "takes no lengths"),
    ],
)
def test_bad_arguments(predictions, references, options, message):
    with pytest.raises(InputError, match=message):
        METRIC.compute(predictions, references, **options)
