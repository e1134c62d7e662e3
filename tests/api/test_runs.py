import copy
import json
import logging
import os
import random
import re
import shutil

import accelerate
import datasets
import numpy as np
import pytest
import torch
import transformers
import trl
from datasets import Dataset, DatasetDict

import srllm
from tests.support.recipes import record, reviews, rows_of, write_recipe
from tests.support.stand_in import stand_in


def global_settings():
    states = (accelerate.PartialState, accelerate.state.AcceleratorState, accelerate.state.GradientState)
    return {
        "random": (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]),
        "torch's random": (torch.get_rng_state().tolist(), torch.initial_seed()),
        "torch": (
            torch.get_num_threads(),
            torch.get_default_dtype(),
            torch.is_grad_enabled(),
            torch.are_deterministic_algorithms_enabled(),
            torch.backends.mkldnn.matmul.fp32_precision,
            torch.backends.cudnn.deterministic,
        ),
        "transformers": (transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()),
        "datasets": (
            datasets.logging.get_verbosity(),
            datasets.are_progress_bars_disabled(),
            datasets.is_caching_enabled(),
        ),
        "accelerate": [dict(state._shared_state) for state in states],
        "logging": [(one.level, list(one.handlers)) for one in map(logging.getLogger, (None, "srllm"))],
        "environment": dict(os.environ),
        "folder": os.getcwd(),  # noqa: PTH109
    }


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny):
    """A run of an adapter that reports to TensorBoard, its recipe, and the process before and after it."""
    folder = tmp_path_factory.mktemp("trained")
    recipe = write_recipe(folder, tiny(), reviews(10), reviews(4, start=1000))
    overrides = {"model.use_peft": True, "train.report_to": "tensorboard", "train.logging_steps": 1}
    overrides |= {"train.log_level": "error", "train.full_determinism": True, "train.bf16": True}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SRLLM_CACHE", str(folder / "cache"))
        own = accelerate.Accelerator(cpu=True)
        before = global_settings()
        done = srllm.run(recipe, overrides)
        with pytest.warns(srllm.SrllmWarning):
            srllm.parse(["Owls hunt."], "fol", done.model, max_new_tokens=2)
            srllm.generate(["(o / owl)"], done.model, max_new_tokens=2)
        srllm.compare(done)
        after = global_settings()
        assert own.mixed_precision == "no"
        own.state._reset_state(reset_partial_state=True)
    return done, (recipe, overrides), before, after


def test_the_process_is_left_as_it_was(trained):
    *_, before, after = trained
    assert [name for name in before if before[name] != after[name]] == []


def test_a_run_holds_what_its_folder_does(trained):
    done = trained[0]
    assert done.results | {"format": 0} == record(done.path / "results.json") | {"format": 0}
    assert srllm.load_run(done.path).results == done.results
    rows = done.predictions(model="tuned", condition="fol")
    scores = done.to_pandas().set_index(["model", "condition", "metric"])
    assert (rows.prediction == rows.reference).mean() == scores.score["tuned", "fol", "accuracy"]
    assert (len(rows), len(done.predictions())) == (4, 16)
    with pytest.raises(srllm.InputError, match=r"`model`: unknown model 'tunde'.+ Did you mean 'tuned'"):
        done.predictions(model="tunde")
    assert "Paired differences" in repr(done) and done._repr_html_().count("<table>") == 2


def test_losses_and_test_scores_reach_tensorboard_once_and_outlive_the_checkpoints(trained):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    done, arguments, *_ = trained
    shutil.rmtree(done.path / "checkpoints")
    srllm.run(*arguments)
    (logs,) = (done.path / "logs").iterdir()
    events = EventAccumulator(str(logs)).Reload()
    assert [event.step for event in events.Scalars("train/loss")] == [1, 2]
    (sent,) = events.Scalars("test/reviews/tuned/fol/accuracy")
    wanted = done.to_pandas().set_index(["model", "condition", "metric"]).score["tuned", "fol", "accuracy"]
    assert (sent.step, sent.value) == (2, pytest.approx(wanted))


def test_a_comparison_is_the_command_s(trained, cli):
    done = trained[0]
    found = srllm.compare(done, metric="macro_f1")
    for form, text in {"latex": found.to_latex(), "markdown": found.to_markdown(), "text": f"{found!r}\n"}.items():
        assert cli("compare", done.path, "--metric", "macro_f1", "--format", form).out == text
    frame = found.to_pandas()
    assert len(frame) == len(found.results["systems"]) + len(found.results["tests"]) and frame.value.dtype == float
    with pytest.raises(srllm.InputError, match="Unpack it"):
        srllm.compare([done])


def test_a_dict_with_a_dataset_gives_rows_that_sft_trainer_takes(tmp_path, tiny, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = DatasetDict(train=Dataset.from_list(reviews(10)), test=Dataset.from_list(reviews(4, start=1000)))
    task = {"name": "reviews", "instruction": "Up?", "inputs": ("text",), "dataset": source}
    recipe = {"data": {"builder": "gen_sr", "structure": "fol", "tasks": [task]}}
    rows = srllm.build_dataset(recipe, {"data.sr_ratio": np.float64(1), "data.tasks.0.instruction": "Good?"})
    assert isinstance(rows, DatasetDict) and set(rows["train"]["structure"]) == {"fol"}
    assert task["instruction"] == "Up?" and list(recipe["data"]) == ["builder", "structure", "tasks"]
    assert not list(tmp_path.glob("run*"))
    args = trl.SFTConfig("out", max_steps=1, use_cpu=True, bf16=False, report_to="none", per_device_train_batch_size=2)
    trainer = trl.SFTTrainer(tiny("qwen2"), args, train_dataset=rows["train"])
    assert trainer.train().training_loss > 0


def test_the_dataset_is_the_one_that_the_command_builds(tmp_path, cli):
    recipe = write_recipe(tmp_path)
    rows = srllm.build_dataset(recipe, {"output_dir": tmp_path / "other"})
    assert cli("build", recipe).status == 0
    for split in ("train", "validation", "test"):
        assert rows[split].remove_columns("reference").to_list() == rows_of(tmp_path / "run", split)


def test_a_study_and_a_baseline(tmp_path):
    with stand_in(lambda call: "up" if "good" in call.text or call.body["model"] == "keen" else "down") as server:
        recipe = write_recipe(tmp_path, test_rows=[row | {"model": "T-800"} for row in reviews(8, start=1000)])
        model = {"server": server.url, "name": "right"}
        study = srllm.run(recipe, {"grid": {"model.name": ["right", "keen"]}, "model": model})
    rows = study.predictions(condition="none")
    assert (set(rows.model), set(rows.source_model)) == ({"untuned"}, {"T-800"})
    right = (rows.prediction == rows.reference).groupby(rows.cell).mean()
    assert sorted(right) == [0.5, 1] and "keen" in study._repr_html_()
    keen, best = (study.path / cell for cell in right.sort_values().index)
    tests = srllm.compare(best, baseline=keen).to_pandas().dropna(subset="against")
    assert list(zip(tests.condition, tests.control, tests.value, strict=True)) == [
        ("none", "baseline", 0.5),
        ("fol", "baseline", 0.5),
    ]


@pytest.mark.parametrize(
    ("recipe", "overrides", "message"),
    [
        ({"data": {"builder": "gen_sr"}}, None, "data.tasks: is missing"),
        ({"data": {"builder": "gensr"}}, None, "Did you mean 'gen_sr'"),
        ({"data": {"builder": "amr"}, "grid": {"seed": [1]}}, None, "makes a study"),
        ({"data": {}}, {"data.builder": "nope"}, "data.builder (set in `overrides`)"),
        ({"data": {}}, "seed=1", "`overrides` must be a dict"),
        (["quickstart"], None, "`recipe` must be a shipped name, a path or a dict"),
    ],
)
def test_a_wrong_recipe_is_named_in_python_s_terms(recipe, overrides, message):
    with pytest.raises(srllm.RecipeError, match=re.escape(message)):
        srllm.build_dataset(recipe, overrides)


def test_users_text_stays_text_in_a_notebook(trained):
    results = copy.deepcopy(trained[0].results)
    done = srllm.load_run(trained[0].path)
    done.results = json.loads(json.dumps(results).replace("reviews", "<b>x</b>"))
    assert "<b>" not in done._repr_html_() and "&lt;b&gt;" in done._repr_html_()
