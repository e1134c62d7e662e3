import json
import shutil

import filelock
import pytest

from srllm.models.causal import CausalModel
from srllm.scoring import loop
from tests.support.recipes import contents, record, reviews, write_csv, write_recipe


@pytest.fixture
def recipe(tiny, tmp_path):
    return write_recipe(tmp_path, tiny())


def succeed(cli, *arguments):
    outcome = cli(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def scores(run):
    return {(row["model"], row["condition"], row["mode"]): row for row in record(run / "results.json")["scores"]}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_run_learns_its_task_and_records_it(cli, recipe, tmp_path):
    outcome = succeed(cli, "run", recipe, "train.max_steps=80")
    run = tmp_path / "run"
    accuracy = scores(run)["tuned", "none", "likelihood"]["metrics"]["accuracy"]
    assert accuracy == {"score": 1, "interval": [pytest.approx(0.49, abs=0.01), 1]}  # eight rows prove little
    assert scores(run)["untuned", "none", "likelihood"]["metrics"]["accuracy"]["score"] < 1
    compared = [
        (row["model"], row["condition"], *row["against"].values())
        for row in record(run / "results.json")["comparisons"]
    ]
    assert compared == [
        ("untuned", "fol", "untuned", "none"),
        ("tuned", "none", "untuned", "none"),
        ("tuned", "fol", "untuned", "fol"),
        ("tuned", "fol", "tuned", "none"),
    ]
    saved = lines(run / "predictions" / "tuned.reviews.none.likelihood.jsonl")
    assert [(row["id"], row["prediction"]) for row in saved[:2]] == [("test-1", "down"), ("test-2", "up")]
    assert "100.0 [48.8, 100.0]" in outcome.out  # eight right rows are no certainty
    assert "loss" in outcome.err and "loss" not in outcome.out

    succeed(cli, "eval", run / "recipe.yaml", "eval.mode=generate", "eval.decoding.max_new_tokens=6")
    assert scores(run)["tuned", "none", "generate"]["metrics"]["accuracy"]["score"] == 1
    assert scores(run)["untuned", "none", "generate"]["faults"] == {"unreadable": 8}
    assert scores(run)["untuned", "none", "generate"]["metrics"]["accuracy"]["score"] == 0


def test_a_second_run_redoes_only_what_changed(cli, recipe, tmp_path):
    first = succeed(cli, "run", recipe)
    again = succeed(cli, "run", recipe)
    assert again.out == first.out
    assert again.err.splitlines()[:-1] == ["The dataset is up to date.", "The model is up to date."]
    assert "Scoring untuned" not in succeed(cli, "run", recipe, "train.max_steps=3").err
    write_csv(tmp_path / "test.csv", reviews(6, start=2000))
    assert "The model is up to date" in succeed(cli, "run", recipe, "train.max_steps=3").err
    assert {row["rows"] for row in scores(tmp_path / "run").values()} == {6}


def test_a_recipe_without_train_only_prompts(cli, recipe, tmp_path):
    succeed(cli, "run", recipe, "train=null", "eval.conditions=fol")
    assert list(scores(tmp_path / "run")) == [("untuned", "fol", "likelihood")]
    assert not (tmp_path / "run" / "model").exists()


def test_another_checkpoint_is_scored_beside_the_run_s_own(cli, recipe, tmp_path):
    succeed(cli, "run", recipe, "model.use_peft=true")
    checkpoint = str(tmp_path / "run" / "checkpoints" / "checkpoint-2")
    succeed(cli, "eval", recipe, "--model", checkpoint)
    found = scores(tmp_path / "run")
    assert {model for model, _, _ in found} == {"untuned", "tuned", checkpoint}
    assert found[checkpoint, "fol", "likelihood"]["metrics"] == found["tuned", "fol", "likelihood"]["metrics"]


def test_several_tasks_are_also_scored_together(cli, tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny(), train=None)
    tasks = [
        {"name": name, "instruction": "Up?", "inputs": "text", "files": {"test": write_csv(tmp_path / name, rows)}}
        for name, rows in (("a", reviews(3)), ("b", reviews(7, start=1)))
    ]
    succeed(cli, "run", recipe, f"data.tasks={json.dumps(tasks)}", "data.structure=none")
    a, b, both = (row["metrics"]["accuracy"]["score"] for row in record(tmp_path / "run" / "results.json")["scores"])
    assert both == pytest.approx((3 * a + 7 * b) / 10)


def test_scoring_resumes_after_the_last_saved_rows(cli, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_ROWS_AT_ONCE", 3)
    asked, likelihoods = [], CausalModel.likelihoods

    def dying_once(self, prompts, *rest):
        asked.append(len(prompts))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return likelihoods(self, prompts, *rest)

    monkeypatch.setattr(CausalModel, "likelihoods", dying_once)
    command = ["run", recipe, "train=null", "eval.conditions=none"]
    assert cli(*command).status == 130
    succeed(cli, *command)
    assert asked == [3, 3, 3, 2]
    saved = lines(tmp_path / "run" / "predictions" / "untuned.reviews.none.likelihood.jsonl")
    assert [row["id"] for row in saved] == [f"test-{number}" for number in range(1, 9)]


def test_bad_input_leaves_earlier_results_untouched(cli, recipe, tiny, tmp_path):
    succeed(cli, "run", recipe)
    before = contents(tmp_path / "run")
    shutil.copytree(tiny(), tmp_path / "weightless", ignore=shutil.ignore_patterns("*.safetensors"))
    shutil.copytree(tiny(), tmp_path / "damaged")
    (tmp_path / "damaged" / "model.safetensors").write_bytes(b"cut off")
    for override, message in {
        "train.epochs=1": "unknown key 'epochs'",
        "train.lr_scheduler_type=cosin": "cosin",
        "data.tasks.0.files.train=gone.csv": "no such file",
        "data.tasks.0.label=stars": "no column 'stars'",
        "data.tasks.0.labels=[up]": "unknown label 'down'",
        f"model={tmp_path / 'gone'}": "does not exist",
        f"model={tmp_path / 'weightless'}": "no weights",
        f"model={tmp_path / 'damaged'}": "cannot load the model",
        f"model={tiny(max_position_embeddings=80)}": "the model's context, 80 tokens",
        "train.max_length=20": "longer than train.max_length",
        "train.lr_scheduler_type=cosine_with_min_lr": "min_lr",
        "train.optim=adamw_torch_4bit": "torchao",
        "train.report_to=wandb": "train.report_to",
        "train.use_liger_kernel=true": "liger-kernel",
        "train.metric_for_best_model=accuracy": "unknown metric 'accuracy'",
        f"model={tmp_path / 'run' / 'model'}": "the model that it starts from",
        "eval.conditions=amr": "unknown condition 'amr'",
    }.items():
        outcome = cli("run", recipe, "data.sr_ratio=0.25", override)
        assert (outcome.status, outcome.out) == (2, ""), override
        assert message in outcome.err
        assert contents(tmp_path / "run") == before, override


def test_an_overlong_test_row_can_be_scored_as_wrong(cli, tiny, tmp_path):
    rows = reviews(4, start=900)
    rows[0]["text"] = "long " * 100
    recipe = write_recipe(tmp_path, tiny(max_position_embeddings=300), test_rows=rows, train=None, overlong="skip")
    succeed(cli, "run", recipe)
    found = scores(tmp_path / "run")["untuned", "none", "likelihood"]
    assert (found["rows"], found["faults"]) == (4, {"overlong": 1})


def test_eval_keeps_the_training_rows_and_the_earlier_scores(cli, recipe, tmp_path):
    succeed(cli, "run", recipe)
    before = contents(tmp_path / "run")
    assert "trained on other rows" in succeed(cli, "eval", recipe, "data.sr_ratio=0").err
    assert "has scores on other test rows" in cli("eval", recipe, "data.tasks.0.max_rows=4").err
    assert contents(tmp_path / "run") == before


def test_the_scores_of_a_replaced_model_go_with_it(cli, recipe, tiny, tmp_path):
    succeed(cli, "run", recipe)
    succeed(cli, "train", recipe, "train.max_steps=3")
    succeed(cli, "eval", recipe, "--model", tiny("qwen2"))
    assert {model for model, _, _ in scores(tmp_path / "run")} == {"untuned", tiny("qwen2")}


def test_a_model_that_is_not_finite_is_neither_saved_nor_given_a_score(cli, recipe, tiny, tmp_path):
    assert "training diverged" in cli("run", recipe, "train.learning_rate=1e20", "train.max_steps=4").err
    broken = tiny(rms_norm_eps=-1.0)
    succeed(cli, "eval", recipe, "--model", broken)
    found = scores(tmp_path / "run")[broken, "none", "likelihood"]
    assert (found["faults"], found["metrics"]["accuracy"]["score"]) == ({"not_finite": 8}, 0)


def test_eval_before_train_says_so(cli, recipe):
    assert "no trained model yet" in cli("eval", recipe).err


def test_a_folder_of_someone_else_s_files_is_not_written_over(cli, recipe, tmp_path):
    (tmp_path / "run" / "model").mkdir(parents=True)
    assert "holds model, which srllm did not write" in cli("run", recipe).err


def test_two_runs_cannot_write_one_folder(cli, recipe, tmp_path):
    (tmp_path / "run").mkdir()
    with filelock.FileLock(tmp_path / "run" / ".lock"):
        assert "another run is writing here" in cli("build", recipe).err


@pytest.mark.slow
def test_the_quickstart_runs_on_the_real_model(cli, tmp_path):
    smaller = ["data.tasks.0.max_rows={train: 80, test: 32}", "data.tasks.1.max_rows=4", "data.structure=fol"]
    succeed(cli, "run", "quickstart", f"output_dir={tmp_path}", *smaller, "eval.conditions=none")
    gain = next(row for row in record(tmp_path / "results.json")["comparisons"] if row["task"] == "sentiment")
    assert gain["interval"][0] > 0
