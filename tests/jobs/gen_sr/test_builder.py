import json
from collections import Counter

import datasets
import pyarrow
import pyarrow.parquet
import pytest
from huggingface_hub import DatasetCard

from srllm.structures.registry import STRUCTURES
from tests.support.recipes import record, reviews, rows_of, write_csv, write_recipe
from tests.support.stand_in import Response, stand_in


@pytest.fixture
def build(cli, tmp_path):
    def run(*overrides, status=0, **rows):
        outcome = cli("build", write_recipe(tmp_path, **rows), *overrides)
        assert outcome.status == status, outcome.err
        return outcome.err if status else tmp_path / "run"

    return run


def user(row):
    return row["prompt"][-1]["content"]


def ids(run, split):
    return {row["id"] for row in rows_of(run, split)}


def report(run):
    return record(run / "dataset" / "srllm.json")["report"]["reviews"]


@pytest.mark.parametrize("ratio", [0, 0.3, 0.5, 1])
def test_the_ratio_is_met_within_each_task(build, tmp_path, ratio):
    tasks = [
        {"name": name, "instruction": "Up?", "inputs": "text", "files": write_csv(tmp_path / name, reviews(count))}
        for name, count in (("small", 22), ("large", 111))
    ]
    run = build(f"data.tasks={json.dumps(tasks)}", f"data.sr_ratio={ratio}", "data.validation_fraction=0")
    counts = Counter((row["task"], row["structure"]) for row in rows_of(run, "train"))
    assert [counts["small", "fol"], counts["large", "fol"]] == [round(20 * ratio), round(100 * ratio)]
    assert counts.total() == 120


def test_a_list_shares_training_rows_and_every_test_row_has_each_member(build):
    run = build("data.structure=[amr, pst, amr+fol]", "data.sr_ratio=0.75")
    assert Counter(row["structure"] for row in rows_of(run, "train")) == dict.fromkeys(
        ["none", "amr", "pst", "amr+fol"], 8
    )
    shown = {row["structure"]: user(row) for row in rows_of(run, "test") if row["id"] == "test-2"}
    assert shown == {
        "none": "Text: n1001 is good",
        "amr": "Text: n1001 is good\nText AMR: (g / good :domain (n / n1001))",
        "pst": "Text: n1001 is good\nText PST: (S (NN n1001) (JJ good))",
        "amr+fol": "Text: n1001 is good\nText AMR: (g / good :domain (n / n1001))\nText FOL: Good(n1001)",
    }
    assert len(rows_of(run, "test")) == 32


def test_the_dataset_opens_with_datasets_alone_and_has_a_card(build, tmp_path):
    folder = build() / "dataset"
    loaded = datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))
    assert loaded.num_rows == {"train": 32, "validation": 8, "test": 16}
    assert loaded["test"][0]["completion"] == [{"role": "assistant", "content": "down"}]
    card = DatasetCard.load(folder / "README.md")
    assert "gen-sr" in card.data["tags"]
    assert "| train | reviews | fol | 16 |" in card.text


def test_two_runs_do_not_share_an_entry_in_the_cache_of_datasets(build, tmp_path):
    for cap in (4, 6):
        folder = build(f"data.tasks.0.max_rows={cap}") / "dataset"
        assert datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))["train"].num_rows == cap


def test_a_repeated_header_is_no_row_and_a_stray_label_is_pointed_out(cli, tmp_path):
    header = {name: name for name in reviews(1)[0]}
    rows = [*reviews(20), header, *reviews(20, start=20), reviews(1, start=50)[0] | {"label": "dwon"}]
    outcome = cli("build", write_recipe(tmp_path, train_rows=rows))
    assert "the labels are down (24), dwon (1), up (24)." in outcome.err
    assert "the label 'dwon' is rare" in outcome.err


def test_the_seed_decides_the_mixture_but_not_the_test_rows(build):
    held_out = ["data.tasks.0.files.test=null", "data.tasks.0.test_fraction=0.25"]
    first, other, again = (
        {split: rows_of(run, split) for split in ("train", "test")}
        for run in (build(*held_out, f"seed={seed}") for seed in (1, 2, 1))
    )
    assert first == again
    assert first["train"] != other["train"]
    assert first["test"] == other["test"]
    assert len(first["test"]) == 20


def test_a_text_only_control_has_the_same_rows(build):
    capped = "data.tasks.0.max_rows={train: 10, test: 4}"
    run = build(capped)
    mixed = [ids(run, split) for split in ("train", "validation", "test")]
    build(capped, "data.structure=none")
    assert [ids(run, split) for split in ("train", "validation", "test")] == mixed
    assert list(map(len, mixed)) == [10, 2, 4]
    assert report(run)["over_the_cap"] == 32


def test_copies_of_an_input_stay_in_one_split(build):
    run = build("data.tasks.0.files.test=null", "data.structure=none", train_rows=reviews(20) * 3)
    texts = [{user(row) for row in rows_of(run, split)} for split in ("train", "validation", "test")]
    assert all(texts)
    assert sum(map(len, texts)) == 20


def test_test_inputs_that_occur_in_training_are_reported(cli, tmp_path):
    seen = reviews(1, start=5)[0] | {"text": "N5  is GOOD"}
    outcome = cli("build", write_recipe(tmp_path, test_rows=[*reviews(2, start=900), seen]))
    assert "1 test input(s) also occur in training or validation. The first is test.csv:4" in outcome.err
    assert report(tmp_path / "run")["test_inputs_seen_in_training"] == 1


def test_every_file_format_gives_the_same_dataset(build, tmp_path):
    expected = rows_of(build(), "train")
    rows = [
        {"Review": row["text"], "Logic": row["text_fol"], "stars": 1 + 4 * (row["label"] == "up")}
        for row in reviews(40)
    ]
    write_csv(tmp_path / "rows.tsv", rows, "\t")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "rows.parquet")
    for name, part in (("a", rows[:15]), ("b", rows[15:])):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, part)))
    for files in ("rows.tsv", "rows.parquet", "'*.jsonl'", "[a.jsonl, b.jsonl]"):
        run = build(
            f"data.tasks.0.files.train={files}",
            "data.tasks.0.columns={Review: text, logic: text_fol, stars: label}",
            "data.tasks.0.labels={1: down, 5: up}",
        )
        assert rows_of(run, "train") == expected


def test_rows_that_have_the_structure_are_the_ones_that_carry_it(build):
    rows = [row | {"text_fol": row["text_fol"] if at < 25 else ""} for at, row in enumerate(reviews(40))]
    run = build("data.validation_fraction=0", train_rows=rows)
    assert Counter(row["structure"] for row in rows_of(run, "train")) == {"none": 20, "fol": 20}


def test_a_broken_structure_falls_back_to_text_and_is_counted(build):
    rows = reviews(3, start=900)
    rows[1]["text_fol"] = "Good(("
    run = build(test_rows=rows)
    assert [row["structure"] for row in rows_of(run, "test") if row["condition"] == "fol"] == ["fol", "none", "fol"]
    assert report(run)["fell_back_to_text"] == {"test": 1}
    assert report(run)["fallback_examples"][0].startswith("test.csv:3: text_fol")


def test_rows_without_a_label_or_an_input_are_counted(build):
    rows = reviews(4, start=900)
    rows[0]["label"], rows[1]["text"] = "", " "
    run = build(test_rows=rows)
    assert report(run)["left_out"] == {"test": {"no label": 1, "empty input": 1}}
    assert ids(run, "test") == {"test-3", "test-4"}


@pytest.mark.parametrize("kind", ["amr", "pst", "fol"])
def test_a_description_is_made_from_the_structure(build, kind):
    described = rows_of(build(f"data.structure={kind}_nld"), "test")[-1]
    description = STRUCTURES[kind].describe(reviews(1, start=1007)[0][f"text_{kind}"])
    assert user(described) == f"Text: n1007 is good\nText {kind.upper()} description: {description}"


def test_a_ready_made_description_is_used_as_it_is(build):
    rows = [{"text": row["text"], "text_amr_nld": "Said plainly.", "label": row["label"]} for row in reviews(40)]
    run = build("data.structure=amr_nld", train_rows=rows[:30], test_rows=rows[30:])
    assert user(rows_of(run, "test")[-1]).endswith("description: Said plainly.")


def test_shuffled_rows_differ_from_the_real_ones_only_in_whose_structure_they_hold(build):
    rows = rows_of(build("data.structure=[fol, fol_shuffled]"), "test")
    real, shuffled = ([row for row in rows if row["structure"] == name] for name in ("fol", "fol_shuffled"))
    assert all(user(a) != user(b) and a["prompt"][0] == b["prompt"][0] for a, b in zip(real, shuffled, strict=True))
    assert sorted(user(row).split("FOL")[1] for row in real) == sorted(user(row).split("FOL")[1] for row in shuffled)


def test_spacy_makes_trees_for_raw_text(build):
    pytest.importorskip("en_core_web_sm")
    rows = [{"text": f"The {noun} was good.", "label": noun[0]} for noun in ("film", "food", "song", "soup")]
    run = build(
        "data.structure=pst", "data.parser=spacy", "data.validation_fraction=0", train_rows=rows[:3], test_rows=rows[3:]
    )
    assert "(NP (DT The) (NN soup))" in user(rows_of(run, "test")[-1])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.tasks.0.files.test=gone.csv", "gone.csv: no such file"),
        ("data.tasks.0.inputs=[review]", "train.csv: has no column 'review', only label, text,"),
        ("data.tasks.0.label=stars", "train.csv: has no column 'stars'"),
        ("data.tasks.0.labels=[up, sideways]", "train.csv:2: unknown label 'down'"),
        ("data.tasks.0.columns={label: text_fol}", "no row of reviews has a valid fol"),
        ("data.tasks.0.test_fraction=0.5", "has test rows of its own"),
    ],
)
def test_bad_data_is_named(build, override, message):
    assert message in build(override, status=2)


def test_a_label_that_only_the_test_rows_have_is_named(build):
    assert "test.csv:2: unknown label 'upp'" in build(status=2, test_rows=[reviews(1)[0] | {"label": "upp"}])


def test_a_missing_structure_column_names_the_ways_to_get_one(build):
    message = build(status=2, test_rows=[{"text": "a", "label": "up"}])
    assert "test.csv: has no column 'text_fol'" in message
    assert "data.parser" in message


@pytest.mark.parametrize(("name", "structure"), [("snli-pst", "pst"), ("paws-amr", "amr"), ("folio-fol", "fol")])
def test_real_corpora_build(cli, shared, tmp_path, monkeypatch, pytestconfig, name, structure):
    monkeypatch.setenv("SRLLM_TEST_DATA", str(shared))
    recipe = pytestconfig.rootpath / "benchmarks" / "recipes" / f"{name}.yaml"
    assert cli("build", recipe, f"output_dir={tmp_path}").status == 0
    shares = Counter(row["structure"] for row in rows_of(tmp_path, "train"))
    assert shares[structure] / shares.total() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(("answer", "is_provisional"), [(Response("{}", 500), True), ("No.", False)])
def test_only_a_failed_request_has_the_dataset_built_again(build, answer, is_provisional):
    rows = [{"text": row["text"], "label": row["label"]} for row in reviews(12)]
    with stand_in(lambda call: answer if "n11 " in call.text else "(w / wren)") as server:
        parser = json.dumps({"model": server.spec | {"retries": 0}, "retries": 0})
        run = build("data.structure=amr", f"data.parser={parser}", train_rows=rows[:10], test_rows=rows[10:])
    assert report(run)["fell_back_to_text"] == {"test": 1}
    assert record(run / "dataset/srllm.json")["provisional"] == is_provisional


@pytest.mark.parametrize(("answer", "is_provisional"), [(Response("{}", 500), True), ("No.", False)])
def test_only_a_refiner_s_failed_request_has_the_dataset_built_again(build, answer, is_provisional):
    with stand_in(lambda call: answer if "n11" in call.text.lower() else "No.") as server:
        refiner, rows = json.dumps({"model": server.spec | {"retries": 0}}), reviews(12)
        run = build("data.structure=fol_nld", f"data.refiner={refiner}", train_rows=rows[:10], test_rows=rows[10:])
    assert report(run)["descriptions"]["kept_rule_text"]
    assert record(run / "dataset/srllm.json")["provisional"] == is_provisional
