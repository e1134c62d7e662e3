import json
import random
import subprocess
import sys

import pytest

from srllm.core.errors import InputError
from srllm.metrics.camr_coref import METRIC
from tests.support.coref import STORY, STORY_CHAINS, UMR, save

FAMILIES = ("muc", "b_cubed", "ceaf_e")
OTHER = STORY_CHAINS.replace("p0007", "p0008")
PAIR = "entity_1 :root(s1 (x1 / 猫)) :pro(s2 (x1 / 它))"


def written(groups):
    return "\n".join(
        "entity_1" + "".join(f" :{'homo' if at else 'root'}(s{one} (x1 / 猫))" for at, one in enumerate(sorted(group)))
        for group in groups
    )


def random_groups(draw):
    groups = {}
    for mention in draw.sample(range(1, 25), draw.randint(0, 20)):
        groups.setdefault(draw.randrange(draw.randint(1, 8)), set()).add(mention)
    return list(groups.values())


def assert_agrees_with_scorch(result, predicted, gold):
    scorch = pytest.importorskip("scorch.scores")
    if set().union(*predicted).isdisjoint(set().union(*gold)):  # scorch divides by zero here
        assert result["conll_f1"] == 0
        return
    theirs = {family: getattr(scorch, family)(gold, predicted) for family in FAMILIES}
    for family, scores in theirs.items():
        assert [result[f"{family}_{part}"] for part in ("recall", "precision", "f1")] == pytest.approx(scores)
    assert result["conll_f1"] == pytest.approx(sum(scores[2] for scores in theirs.values()) / 3)


def test_muc_b_cubed_and_ceaf_agree_with_scorch_on_random_chains():
    draw = random.Random(0)
    pairs = [(random_groups(draw), random_groups(draw)) for _ in range(300)]
    for predicted, gold in pairs:
        assert_agrees_with_scorch(METRIC.compute([written(predicted)], [written(gold)]), predicted, gold)
    # A corpus scores as one document does whose parts share no mention.
    sides = list(zip(*pairs[:40], strict=True))
    joined = ([{(at, one) for one in group} for at, groups in enumerate(side) for group in groups] for side in sides)
    assert_agrees_with_scorch(METRIC.compute(*([written(groups) for groups in side] for side in sides)), *joined)


def test_the_worked_example_of_pradhan_et_al():
    result = METRIC.compute([written([{1, 2}, {3, 4}, {6, 7, 8, 9}])], [written([{1, 2, 3}, {4, 5, 6, 7}])])
    found = [result[f"{family}_{part}"] for family in FAMILIES for part in ("recall", "precision")]
    assert found == pytest.approx([2 / 5, 2 / 5, 5 / 12, 1 / 2, 1.3 / 2, 1.3 / 3])


def test_triples_are_summed_over_documents_and_averaged_by_document():
    predictions = [STORY_CHAINS.replace(":pro", ":alias").replace("x5", "x6"), written([{1, 2}]), "", ""]
    result = METRIC.compute(predictions, [STORY_CHAINS, written([{1, 2}]), written([{1, 2, 3}]), "none"])
    assert [result[f"labelled_{count}"] for count in ("matched", "predicted", "gold")] == [4, 6, 9]
    assert (result["labelled_f1"], result["unlabelled_f1"]) == pytest.approx((8 / 15, 10 / 15))
    assert (result["labelled_document_f1"], result["unlabelled_document_f1"]) == pytest.approx((1.5 / 3, 1.75 / 3))


def test_ids_kinds_roles_and_repeats_change_no_score():
    prediction = STORY_CHAINS.replace("p0007_r1_entity", "p9_r4_event:").replace("arg0", "mod")
    result = METRIC.compute([prediction * 2], [STORY_CHAINS])
    assert [result[key] for key in ("labelled_f1", "conll_f1", "predicted_repeats")] == [1, 1, 4]


def test_listing_a_node_under_several_labels_gains_nothing():
    def counts(prediction, reference=STORY_CHAINS):
        result = METRIC.compute([prediction], [reference])
        return result["labelled_matched"], result["labelled_predicted"]

    wrong = STORY_CHAINS.replace(":pro", ":alias")
    assert (counts(wrong), counts(wrong + STORY_CHAINS)) == ((3, 4), (3, 5))
    # Gold may have a node in two chains.
    assert counts(wrong + STORY_CHAINS, STORY_CHAINS + wrong) == (5, 5)


def test_faulty_predictions_are_counted_and_keep_their_places():
    result = METRIC.compute(["I cannot.", None, f"Here:\n{STORY_CHAINS}"], [STORY_CHAINS] * 3, per_item=True)
    assert [item["labelled_f1"] for item in result["items"]] == [0, 0, 1]
    assert [(problem["id"], problem["status"]) for problem in result["problems"]] == [
        ("1", "unreadable"),
        ("3", "repaired"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([""], ["cat"]), r"references\[0\], line 1"),
        (([""], [STORY_CHAINS + OTHER]), "Give one a string"),
        (([""], None), "references must be a list"),
        ((["", ""], [""]), "differ in length"),
    ],
)
def test_bad_lists_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        METRIC.compute(*arguments)


def test_files_pair_by_document(cli, tmp_path):
    gold = save(tmp_path, "gold", OTHER + STORY_CHAINS)
    ours = save(tmp_path, "ours", STORY_CHAINS.replace("p0007", "p007") + STORY_CHAINS.replace("p0007", "p0100"))
    outcome = cli("score", "camr_coref", ours, gold, "--json", "--per-item", "--against", gold)
    result = json.loads(outcome.out)
    assert [(item["id"], item["conll_f1"]) for item in result["items"]] == [("p0008", 0), ("p0007", 1)]
    assert "p0008 is missing" in outcome.err and "p0100 is not scored" in outcome.err
    assert result["against"]["differences"]["labelled_f1"]["difference"] == pytest.approx(2 / 3 - 1)
    table = cli("score", "camr_coref", ours, gold, "--interval", "--against", gold).out
    assert "unlabelled 1.0000 0.5000 0.6667 4 4 8" in " ".join(table.split())
    assert "interval of CoNLL F1" in table and "difference in CoNLL F1: -0.3333" in table


def rows(*objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


@pytest.mark.parametrize(
    ("ours", "gold"),
    [
        (rows({"chains": "p1_r1_entity"}, {"chains": OTHER}), f"{OTHER}p1_r1_entity"),
        (
            rows({"id": 1, "chains": ""}, {"id": 0, "chains": PAIR}),
            rows({"id": 0, "chains": PAIR}, {"id": 1, "chains": ""}),
        ),
    ],
)
def test_rows_pair_by_their_ids_or_headers_and_not_by_position(tmp_path, ours, gold):
    result = METRIC.compute_files(save(tmp_path, "ours", ours), save(tmp_path, "gold", gold))
    assert (result["conll_f1"], result["problems"]) == (1, [])


def test_a_bare_header_has_a_document_without_chains_scored(tmp_path):
    ours, gold = save(tmp_path, "ours", STORY_CHAINS + OTHER), save(tmp_path, "gold", STORY_CHAINS + "p0008_r1_entity")
    assert METRIC.compute_files(ours, gold)["labelled_precision"] == 0.5


@pytest.mark.parametrize(("gold", "warns"), [(UMR, True), (STORY_CHAINS, False)])
def test_labelled_scores_on_umr_come_with_a_warning(cli, tmp_path, gold, warns):
    file = save(tmp_path, "gold", gold)
    assert ("labelled scores mean nothing" in cli("score", "camr_coref", file, file).err) == warns


@pytest.mark.parametrize(
    ("ours", "gold", "message"),
    [
        (STORY_CHAINS.replace("p0007", "a"), STORY_CHAINS + OTHER, "has none of the documents"),
        (STORY, STORY_CHAINS, "ours:3: '(x5 / 醒-01' is no chain"),
        (STORY_CHAINS, "\n", "holds no chain"),
        (STORY_CHAINS, rows({"chains": STORY_CHAINS + OTHER}), "gold:1: the row has the documents p0007 and p0008"),
        (
            rows({"id": "p07", "chains": ""}, {"chains": STORY_CHAINS}),
            STORY_CHAINS,
            "ours:2: an earlier row has the id",
        ),
        (STORY_CHAINS, '{"id": "a", "text": "b"}', "gold:1: no field holds chains"),
    ],
)
def test_bad_files_are_refused(cli, tmp_path, ours, gold, message):
    outcome = cli("score", "camr_coref", save(tmp_path, "ours", ours), save(tmp_path, "gold", gold))
    assert outcome.status == 2 and message in outcome.err


def test_the_rules_and_the_score_never_import_torch(tmp_path):
    document, chains = save(tmp_path, "cat.umr", UMR), str(tmp_path / "chains")
    commands = [["parse", document, "--structure", "coref", "-o", chains], ["score", "camr_coref", chains, document]]
    code = (
        f"import contextlib, sys\nfrom srllm.cli.app import main\nfor command in {commands!a}:\n"
        "    with contextlib.suppress(SystemExit): main(command)\nassert 'torch' not in sys.modules"
    )
    assert "CoNLL" in subprocess.check_output([sys.executable, "-c", code], text=True)
