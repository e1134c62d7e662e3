"""Tasks from their files to their scores. A stand-in server gives the replies, since only it can know the answers."""

import itertools
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from srllm.core.config import dump_yaml, load_yaml
from srllm.metrics.answers import entity_counts
from srllm.metrics.significance import f1
from srllm.runs.recipe import load_recipe
from srllm.tasks.config import TaskConfig, builtin_tasks
from srllm.tasks.entities import read_entities, written_entities
from srllm.tasks.loading import TaskReader
from tests.support.cards import ROOT
from tests.support.corpora import CORPORA, from_files
from tests.support.recipes import record, rows_of, write_csv
from tests.support.stand_in import completion, stand_in

STYLES = ["{}", "Let me weigh it: yes or no, person or place.\n\n**Answer:** {}", "Sure!\n```\n{}\n```"]


@pytest.fixture
def build(cli, tmp_path):
    def run(tasks, status=0, **keys):
        recipe = {"output_dir": str(tmp_path / "run"), "data": {"builder": "gen_sr", "tasks": tasks, **keys}}
        (tmp_path / "recipe.yaml").write_text(dump_yaml(recipe), encoding="utf-8")
        outcome = cli("build", tmp_path / "recipe.yaml")
        assert outcome.status == status, outcome.err
        return outcome.err if status else tmp_path / "run"

    return run


@pytest.fixture
def score(cli, build, tmp_path):
    """Each task's scores and faults, when ``reply(row)`` answers each test row."""

    def run(tasks, reply, *overrides):
        folder = build(tasks)
        replies = {json.dumps(row["prompt"], sort_keys=True): reply(row) for row in rows_of(folder, "test")}
        with stand_in(lambda call: replies[json.dumps(call.body["messages"], sort_keys=True)]) as server:
            outcome = cli("run", tmp_path / "recipe.yaml", f"model={json.dumps(server.spec)}", *overrides)
        assert outcome.status == 0, outcome.err
        return {
            found["task"]: ({name: metric["score"] for name, metric in found["metrics"].items()}, found["faults"])
            for found in record(folder / "results.json")["scores"]
            if found["task"] != "(all)"
        }

    return run


def as_a_model_writes_gold():
    styles = itertools.cycle(STYLES)

    def reply(row):
        gold = row["completion"][0]["content"]
        if row["task"] == "record":
            gold = gold.split("\n")[-1]
        return next(styles).format(gold if row["task"] == "wmt16" else gold.upper())

    return reply


def assert_all_perfect(results):
    assert results.keys() == builtin_tasks().keys()
    for task, (scores, faults) in results.items():
        assert (scores, faults) == (pytest.approx(dict.fromkeys(scores, 1)), {}), task


def test_gold_answers_score_1_on_the_real_files_of_every_task(score, shared, tmp_path):
    recipe = (ROOT / "benchmarks/recipes/tasks.yaml").read_text(encoding="utf-8")
    tasks = load_yaml(recipe.replace("$SRLLM_TEST_DATA", str(shared)))["data"]["tasks"]
    tasks = [task | {"max_rows": 9} for task in tasks]
    assert_all_perfect(score([*tasks, from_files("pubmed45", tmp_path)], as_a_model_writes_gold()))


def test_a_refusal_scores_0_on_every_task_and_is_counted(score, tmp_path):
    tasks = [from_files(name, tmp_path / name) for name in CORPORA]
    results = score(tasks, lambda row: "Answer:" if row["task"] in ("wmt16", "record") else "I cannot tell.")
    assert len(results) == 18
    for task, (scores, faults) in results.items():
        assert (set(scores.values()), faults) == ({0}, {"unreadable": len(CORPORA[task].expected)}), task


def test_the_wnut_submission_scores_as_it_does_by_token_positions(shared):
    def examples(file):
        keys = {"instruction": "?", "inputs": "tokens", "label": "ner_tags", "metric": "entity_f1", "layout": "conll"}
        reader = TaskReader(TaskConfig(name="wnut", files={"test": str(shared / "data/wnut17" / file)}, **keys))
        return list(reader.examples("test")), {kind: kind for kind in reader.labels.answers}

    (gold, types), (submitted, _) = examples("emerging.test.annotated"), examples("submissions/uh_ritual")
    counts = []
    for one, right in zip(submitted, gold, strict=True):
        sentence = right.cells["tokens"]
        counts.append(
            entity_counts(read_entities(one.answer, types, sentence), written_entities(right.answer), sentence)
        )
    assert len(counts) == 1287
    assert round(100 * f1(np.sum(counts, axis=0, keepdims=True))[0], 2) == 41.86


def test_sql_is_judged_against_its_row_s_database(score, tmp_path):
    task = from_files("spider", tmp_path)
    replies = ["select COUNT(*) from ITEM as t;", "SELECT price FROM item", "SELECT cost FROM item", "Ask the owner."]
    rows = [{"db_id": "shop", "question": f"{at}?", "query": "SELECT count(*) FROM item"} for at in range(4)]
    task["files"] = {"test": write_csv(tmp_path / "rows.csv", rows)}
    results = score([task], lambda row: replies[int(row["prompt"][-1]["content"][-2])])
    assert results["spider"] == ({"exact_set_match": 0.25}, {"unreadable": 2})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"db_id": "shops"}, "rows.csv:2: unknown database 'shops'. Did you mean 'shop'?"),
        ({"query": "SELECT cost FROM item"}, "rows.csv:2: the gold query"),
    ],
)
def test_a_query_that_cannot_be_scored_stops_the_build(build, tmp_path, change, message):
    files = {"test": write_csv(tmp_path / "rows.csv", [CORPORA["spider"].hub_rows[0] | change])}
    assert message in build([from_files("spider", tmp_path) | {"files": files}], status=2)


def test_the_guide_s_generation_task(score, tmp_path, monkeypatch):
    tasks = load_yaml(
        re.search(r"```yaml\n(data:.*?)```", (ROOT / "docs/reference/tasks.md").read_text("utf-8"), re.DOTALL)[1]
    )
    monkeypatch.chdir(tmp_path)
    for split, answers in {"train": [["Oslo", "Christiania"], "?", None], "test": [["Rome", "Roma"], "?", 7]}.items():
        rows = [{"question": f"{split} {at}", "answers": answer} for at, answer in enumerate([*answers, "Bern"])]
        Path(f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    replies = {"test-1": "The answer is roma.", "test-3": completion("7 or", "length"), "test-4": "Basel"}
    results = score(tasks["data"]["tasks"], lambda row: replies[row["id"]])
    assert results["trivia"] == ({"exact_match": pytest.approx(1 / 3)}, {"cut_off": 1})
    trained = [row for split in ("train", "validation") for row in rows_of(tmp_path / "run", split)]
    assert {row["completion"][0]["content"] for row in trained} == {"Oslo", "Bern"}


def test_a_recipe_of_both_kinds_trains_and_ranks_only_where_there_are_labels(cli, build, tiny, tmp_path):
    tasks = [from_files(name, tmp_path / name) for name in ("sst2", "conll2003", "spider")]
    build(
        [
            task | {"files": dict.fromkeys(("train", "test"), task["files"]["test"]), "overlap": "keep"}
            for task in tasks
        ],
        validation_fraction=0,
    )
    settings = ["eval={mode: likelihood, baseline: false, decoding: {max_new_tokens: 2}}", "train={max_steps: 1}"]
    outcome = cli("run", tmp_path / "recipe.yaml", f"model={tiny()}", *settings)
    assert outcome.status == 0, outcome.err
    modes = {found["task"]: found["mode"] for found in record(tmp_path / "run/results.json")["scores"]}
    assert modes == {"sst2": "likelihood", "conll2003": "generate", "spider": "generate"}


def test_a_question_s_candidates_stay_together_under_a_cap_and_a_hold_out(build, tmp_path):
    rows = [
        {"paragraph": "P", "question": f"Q{question}", "answer": f"A{at}", "label": at % 2}
        for question in range(40)
        for at in range(3)
    ]
    run = build([{"name": "multirc", "files": write_csv(tmp_path / "rows.csv", rows), "max_rows": 7}])
    sizes = [Counter(row["question_key"] for row in rows_of(run, split)) for split in ("train", "validation", "test")]
    assert [list(size.values()) for size in sizes] == [[3, 3, 3], [3], [3, 3, 3]]
    assert len(set().union(*sizes)) == 7


def test_a_built_in_task_never_trains_on_a_test_input_and_its_card_names_a_labelling_model(build, tmp_path):
    rows = [{"source_article": f"Claim {at}.", "updated_label": "intentional"} for at in range(5)]
    files = {
        "train": write_csv(tmp_path / "train.csv", [row | {"labelled_by": "model:writer"} for row in rows[:4]]),
        "test": write_csv(tmp_path / "test.csv", rows[3:]),
    }
    run = build([{"name": "logic", "files": files}], validation_fraction=0)
    assert [row["id"] for row in rows_of(run, "train")] == ["train-1", "train-2", "train-3"]
    card = (run / "dataset/README.md").read_text(encoding="utf-8")
    assert "- 3 train rows are model-labelled, by writer\n- Left out of train, also a test row: 1\n" in card
    assert "Left out by the row cap: 0" in card
    same = dict.fromkeys(("train", "test"), files["test"])
    assert "every train row of logic is also a test row" in build([{"name": "logic", "files": same}], status=2)


def test_held_out_test_rows_are_dropped_from_a_built_in_task_s_validation_rows(build, tmp_path):
    rows = write_csv(tmp_path / "rows.csv", [{"sentence": f"Film {at}", "label": at % 2} for at in range(10)])
    run = build([{"name": "sst2", "files": {"train": rows, "validation": rows}}])
    tested, validated = ({row["prompt"][-1]["content"] for row in rows_of(run, one)} for one in ("test", "validation"))
    assert (len(tested), len(validated), tested & validated) == (1, 9, set())


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("pubmed45", "not on the Hub. Give it its makers' `files`"),
        ("spider", "Name the tables.json"),
        ({"name": "sst2", "metric": "bleu"}, "the answers of bleu are free text"),
        ({"name": "sst2", "metric": "meteor"}, "classification, entity_f1, exact_match"),
        ({"name": "sst2", "metric": "multirc"}, "multirc needs the question's columns"),
        ({"name": "sst2", "schemas": "tables.json"}, "only for `metric: sql_match`"),
    ],
)
def test_keys_that_do_not_suit_the_metric(build, task, message):
    assert message in build([task], status=2)


def test_the_paper_s_mixture_has_the_training_rows_of_its_table_10():
    caps = {task.name: task.max_rows["train"] for task in load_recipe("gen_sr/llama-3.1-8b").data.tasks}
    large = ["paws", "snli", "wmt16", "conll2003", "logic", "sst2", "pubmed45", "ag_news"]
    assert caps == dict.fromkeys(large, 10000) | {"wic": 5066, "spider": 7000}
