"""A file's role decides which of its columns is scored."""

import csv
import json

import pytest

import srllm
from srllm.metrics.texts import read_role

GOLD, WRONG = "(s / sleep-01 :ARG0 (c / cat))", "(x / wrong)"
CAMR, WRONG_CAMR = "# ::wid x1_猫 x2_睡\n(x2 / 睡-01 :arg0() (x1 / 猫))", "(x1 / 猫)"
CHAIN = "p0001_r1_entity\n:root(s1 :arg0 (x1 / 猫))\n:pro(s2 :arg0 (x1 / 它))\n"
WRONG_CHAIN = CHAIN.replace("s2", "s3")


@pytest.fixture(params=["jsonl", "csv"])
def table(tmp_path, request):
    def write(*rows):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.{request.param}"
        with path.open("w", encoding="utf-8", newline="") as stream:
            if request.param == "jsonl":
                stream.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                writer = csv.DictWriter(stream, ["id", *dict.fromkeys(key for row in rows for key in row)])
                writer.writeheader()
                writer.writerows(rows)
        return path

    return write


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [("graph", "prediction"), ("reference", "prediction"), ("gold_amr", "Pred AMR"), ("gold", "output")],
)
def test_one_table_may_hold_both_sides(table, gold, predicted):
    path = table({gold: GOLD, predicted: WRONG})
    assert srllm.score("smatch", path, path)["f1"] == pytest.approx(1 / 3)


def test_a_row_without_a_prediction_never_falls_back_on_its_gold(table):
    path = table({"graph": GOLD}, {"graph": GOLD, "prediction": GOLD})
    with pytest.warns(srllm.SrllmWarning, match="1 unreadable"):
        assert srllm.score("smatch", path, path)["recall"] == 0.5


@pytest.mark.parametrize("other", ["output", "completion", "parsed"])
def test_two_unmarked_columns_of_graphs_are_refused_until_one_is_named(cli, table, other):
    path = table({"amr": GOLD, other: WRONG})
    outcome = cli("score", "smatch", path, table({"graph": GOLD}))
    assert outcome.status == 2 and f"'amr' and '{other}'" in outcome.err and "--prediction-column" in outcome.err
    assert "--reference-column" in cli("score", "smatch", table({"graph": GOLD}), path).err
    assert "0.3333" in cli("score", "smatch", path, path, "--prediction-column", other, "--reference-column", "AMR").out


@pytest.mark.parametrize(
    ("predictions", "references", "options", "message"),
    [
        ({"reference": GOLD}, {"graph": GOLD}, {}, "`prediction_column`"),
        ({"graph": GOLD}, {"truth": GOLD, "prediction": WRONG}, {}, "`reference_column`"),
        ({"graph": GOLD}, {"graph": GOLD}, {"prediction_column": "grpah"}, "Did you mean 'graph'"),
    ],
)
def test_a_column_is_never_guessed(table, predictions, references, options, message):
    with pytest.raises(srllm.InputError, match=message):
        srllm.score("smatch", table(predictions), table(references), **options)


@pytest.mark.parametrize("references", [{"prediction": GOLD}, {"gold": "entailment", "amr": GOLD, "output": "A cat."}])
def test_the_only_column_of_graphs_serves_as_references(table, references):
    assert srllm.score("smatch", table({"graph": GOLD}), table(references))["f1"] == 1


def test_align_smatch_reads_the_graph_and_not_the_reply_that_parse_keeps(table):
    both = table({"reference": CAMR, "prediction": WRONG_CAMR})
    assert srllm.score("align_smatch", both, both)["matched"] == 2
    assert srllm.score("align_smatch", table({"camr": CAMR, "repairs": [], "output": WRONG_CAMR}), both)["f1"] == 1


def test_chains(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text(json.dumps({"chains": CHAIN, "system": WRONG_CHAIN}))
    with pytest.raises(srllm.InputError, match="'chains' and 'system'"):
        srllm.score("camr_coref", path, path)
    scores = srllm.score("camr_coref", path, path, prediction_column="system", reference_column="chains")
    assert scores["labelled_f1"] == 0.5


def test_texts(table):
    def text(row, role, *named, **options):
        return read_role(table(row), role, *named, **options)[0].text

    row = {"source": "Owls, birds, hunt.", "text": "Owls hunt.", "reply": "Sure! Owls hunt."}
    assert text(row, "prediction") == "Owls hunt."
    assert text(row, "source") == text(row, "reference", or_source=True) == "Owls, birds, hunt."
    assert text(row | {"gold": "Birds hunt."}, "reference") == "Birds hunt."
    assert text(row | {"reference": "Owls."}, "reference") == "Owls."
    assert text(row | {"simple": "They hunt."}, "prediction", "simple") == "They hunt."
    with pytest.raises(srllm.InputError, match="'text' and 'simple'"):
        text(row | {"simple": "They hunt."}, "prediction")


def test_counts_of_triples_are_not_taken_for_graphs(table):
    path = table({"graph": GOLD, "matched": 4, "predicted": 4, "gold": 4})
    assert srllm.score("smatch", path, path)["matched"] == 4


def test_an_ensemble_of_runs_predictions_votes_on_them_and_can_be_scored(cli, table, tmp_path):
    run = table({"reference": GOLD, "prediction": WRONG, "output": WRONG, "faults": "[]", "predicted": 2, "gold": 4})
    assert cli("ensemble", run, run, run, "-o", voted := tmp_path / "voted.jsonl").status == 0
    assert srllm.score("smatch", voted, voted)["f1"] == pytest.approx(1 / 3)
