import csv
import io
import json

import datasets
import pandas as pd
import pytest

import srllm
from tests.support.recipes import contents, reviews, rows_of, write_csv, write_recipe
from tests.support.stand_in import stand_in


def table(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.fixture
def served(tmp_path):
    """A run that parses with spaCy, and whose model answers by the text's last word."""

    def answer(call):
        return "up" if "good" in call.text else "down" if "awful" in call.text else "Hard to say."

    with stand_in(answer) as server:
        overrides = {"model": server.spec, "data.structure": "dep", "data.parser": "spacy"}
        yield srllm.run(write_recipe(tmp_path), overrides), server


def test_a_tuned_model_gives_new_rows_the_answers_that_it_gave_its_test_rows(cli, tiny, tmp_path):
    done = srllm.run(write_recipe(tmp_path, tiny()), {"eval.baseline": False})
    (tmp_path / "train.csv").unlink()
    new = [{key: row[key] for key in ("text", "text_fol")} for row in reviews(8, start=1000)]
    before = contents(done.path)
    outcome = cli("predict", done.path, write_csv(tmp_path / "new.csv", new))
    assert "tuned model for reviews, with fol" in outcome.err
    assert [row[2] for row in table(outcome.out)[1:]] == list(done.predictions(condition="fol")["prediction"])
    assert contents(done.path) == before
    with pytest.warns(srllm.SrllmWarning, match="no column 'text_fol'.*text alone"):
        assert done.predict([row["text"] for row in new]) == list(done.predictions(condition="none")["prediction"])
    with pytest.raises(srllm.InputError, match="no column 'text_fol'"):
        done.predict(["n1 is good"], condition="fol")


def test_the_table_comes_back_whole_and_failed_rows_keep_their_places(cli, served, tmp_path):
    done, server = served
    (file := tmp_path / "new.csv").write_text(
        ',Shop ID,Text\n0,007,"It is good, they say."\n1,008,\n2,009,It is there.\n3,010,n1001 is good\n'
    )
    outcome = cli("predict", done.path, file)
    assert table(outcome.out) == [
        ["", "Shop ID", "Text", "prediction"],
        ["0", "007", "It is good, they say.", "up"],
        ["1", "008", "", ""],
        ["2", "009", "It is there.", ""],
        ["3", "010", "n1001 is good", "up"],
    ]
    assert "new.csv:3: an input is empty" in outcome.err and "new.csv:4: the reply holds no answer" in outcome.err
    [asked] = [call.body["messages"] for call in server.calls if "they say" in call.text]
    assert (
        asked[0] == rows_of(done.path, "test")[-1]["prompt"][0]
        and "\nText DEP: nsubj(is-2, It-1)" in asked[1]["content"]
    )
    assert cli("predict", done.path, file, "-o", tmp_path / "out.parquet").status == 0
    assert pd.read_parquet(tmp_path / "out.parquet")["prediction"].isna().tolist() == [False, True, True, False]


def test_rows_from_python_in_any_shape(served, tmp_path):
    done, _ = served
    columns = {"text": ["It is good.", "It is awful."]}
    frame = pd.DataFrame(columns)
    frame.to_csv(tmp_path / "new.csv")
    shapes = [columns, frame, frame["text"], frame.to_dict("records"), datasets.Dataset.from_dict(columns)]
    for rows in [*shapes, tmp_path / "new.csv"]:
        assert done.predict(rows) == ["up", "down"]
    assert [done.predict("It is good."), done.predict({"text": "It is awful."}), done.predict([])] == ["up", "down", []]


def test_bad_input_is_refused_and_writes_nothing(cli, served, tmp_path):
    done, _ = served
    for name, content, flags, problem in [
        ("a.csv", "review,stars\nIt is good.,5\n", [], "a.csv: has no column 'text', only review, stars"),
        ("b.csv", "text,prediction\nIt is good.,up\n", [], "already has a column 'prediction'"),
        ("c.txt", "It is there.\n", [], "every row failed"),
        ("d.txt", "It is good.\n", ["--condition", "amr"], "Choose from: dep, none"),
    ]:
        (tmp_path / name).write_text(content)
        outcome = cli("predict", done.path, tmp_path / name, *flags, "-o", tmp_path / "out.csv")
        assert (outcome.status, problem in outcome.err, (tmp_path / "out.csv").exists()) == (2, True, False), (
            outcome.err
        )
    assert "is not a run's folder" in cli("predict", tmp_path, tmp_path / "d.txt").err


def test_the_task_is_told_by_the_columns_and_needs_no_gold_answer(cli, tmp_path):
    tagged = write_csv(tmp_path / "ner.csv", [{"words": f"Ada saw {n}", "label": "B-PER O O"} for n in range(9)])
    ner = {"name": "names", "instruction": "Who?", "inputs": "words", "files": tagged, "metric": "entity_f1"}
    pairs = {"name": "pairs", "instruction": "Up?", "inputs": ["a", "text_fol"], "files": str(tmp_path / "train.csv")}
    with stand_in(lambda call: "PER: Ada" if "Words" in call.text else "up") as server:
        tasks = [ner, pairs | {"columns": {"text": "a"}}]
        done = srllm.run(write_recipe(tmp_path), {"model": server.spec, "data.structure": None, "data.tasks": tasks})
        (file := tmp_path / "new.jsonl").write_text('{"n": 1, "words": ["Ada", "left"]}\n')
        found = json.loads(cli("predict", done.path, file).out)
        assert found == {"n": 1, "words": ["Ada", "left"], "prediction": [["PER", "Ada"]]}
        assert done.predict([{"text": "x", "text_fol": "y"}]) == ["up"]
        with pytest.raises(srllm.InputError, match="names reads words; pairs reads a, text_fol"):
            done.predict([{"other": "x"}])


def test_parse_adds_a_column_that_a_recipe_reads(cli, tmp_path):
    rows = [
        {"ID": f"00{at}", "First": f"We saw {at} owls.", "second": "It rained.", "label": "ab"[at % 2]}
        for at in range(9)
    ]
    rows[1]["second"] = ""
    flags = ["--structure", "pst", "--column", "first", "--column", "second"]
    outcome = cli("parse", write_csv(tmp_path / "in.csv", rows), *flags, "-o", tmp_path / "out.csv")
    assert "in.csv:3: second: the text is empty" in outcome.err
    header, *written = table((tmp_path / "out.csv").read_text())
    assert header == [*rows[0], "first_pst", "second_pst"]
    assert [row[:4] for row in written] == [list(row.values()) for row in rows]
    assert [row[5] for row in written[:2]] == [srllm.parse("It rained.", "pst"), ""]
    task = {"name": "t", "instruction": "?", "inputs": "first", "files": str(tmp_path / "out.csv")}
    built = srllm.build_dataset({"data": {"builder": "gen_sr", "structure": "pst", "tasks": [task]}})
    assert "First PST: (ROOT (S (NP (PRP We))" in built["test"][-1]["prompt"][-1]["content"]
    again = cli("parse", tmp_path / "out.csv", *flags, "-o", tmp_path / "again.csv")
    assert "already has a column 'first_pst'" in again.err
    assert "not written as .xlsx" in cli("parse", tmp_path / "in.csv", *flags, "-o", tmp_path / "out.xlsx").err


@pytest.mark.parametrize("batched", [True, False])
def test_a_map_whose_first_batch_has_only_failures(batched):
    rows = datasets.Dataset.from_dict({"text": ["", None, "We waited.", "", "", ""]})
    with pytest.warns(srllm.SrllmWarning):
        mapped = rows.map(srllm.load_parser("pst"), batched=batched, batch_size=2, writer_batch_size=2)
    assert list(mapped["pst"]) == [None, None, srllm.parse("We waited.", "pst"), None, None, None]


def test_descriptions_in_a_map_whose_first_batch_has_only_failures():
    rows = datasets.Dataset.from_dict({"fol": [None, "Owl(", "Owl(pip)", None]})
    with pytest.warns(srllm.SrllmWarning):
        mapped = rows.map(lambda batch: {"words": srllm.describe(batch["fol"], "fol")}, batched=True, batch_size=2)
    assert list(mapped["words"]) == [None, None, srllm.describe("Owl(pip)", "fol"), None]
