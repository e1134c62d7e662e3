import json

import pytest
import torch
from safetensors.torch import load_file

import srllm
from srllm.models.chat_template import ChatFormat
from srllm.runs import pipeline
from srllm.runs.recipe import load_recipe
from srllm.training.base import Reporter
from srllm.training.grpo import TaskRewards, _Trainer
from tests.support.amr_corpus import write_amr_recipe
from tests.support.camr_corpus import write_camr_recipe
from tests.support.recipes import contents, record, reviews, write_recipe
from tests.support.tiny import save_tiny_t5

GRPO = {"max_steps": 2, "learning_rate": 0.01, "num_generations": 4, "max_completion_length": 6, "logging_steps": 1}


def succeeded(cli, *arguments):
    outcome = cli(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome.err


def weights(folder):
    (file,) = folder.rglob("*.safetensors")
    return load_file(file)


@pytest.fixture
def any_reward(monkeypatch):
    """A random model is never right, so its replies are told apart by something else."""
    monkeypatch.setattr(TaskRewards, "_reward", lambda self, text, row: sum(map(ord, text + row["id"])) % 7 / 7)


def test_the_run_compares_the_model_with_the_supervised_one(cli, tiny, tmp_path):
    recipe, run = write_recipe(tmp_path, tiny("qwen2"), grpo=GRPO), tmp_path / "run"
    assert "Step 2 of 2: reward" in succeeded(cli, "run", recipe, "data.sr_ratio=0", "eval.conditions=none")
    results = record(run / "results.json")
    training = results["training"]
    assert (training["steps"], training["grpo"]["steps"], training["grpo"]["rewards"]) == (2, 2, ["classification"])
    assert [score["model"] for score in results["scores"]] == ["untuned", "supervised", "tuned"]
    assert ("tuned", "supervised") in {(one["model"], one["against"]["model"]) for one in results["comparisons"]}
    assert sorted(srllm.compare(run).to_pandas().against.fillna(0)) == [0, 0, 0, 1, 1, 2]
    assert "Scoring" not in succeeded(cli, "run", recipe, "data.sr_ratio=0", "eval.conditions=none")


@pytest.mark.parametrize("adapter", ["false", "true"])
def test_it_starts_from_the_supervised_model_which_is_trained_once(cli, tiny, tmp_path, any_reward, adapter):
    recipe, run = write_recipe(tmp_path, tiny(), grpo=GRPO), tmp_path / "run"
    command = ["train", recipe, f"model.use_peft={adapter}"]
    succeeded(cli, *command, "grpo=null")
    supervised = weights(run / "model")
    assert "Training." not in succeeded(cli, *command, "grpo.learning_rate=1e-9")
    torch.testing.assert_close(weights(run / "model"), supervised)
    assert "Training." not in succeeded(cli, *command)
    assert not all(map(torch.equal, weights(run / "model").values(), supervised.values()))
    assert "Training" not in succeeded(cli, *command, "grpo=null")
    assert all(map(torch.equal, weights(run / "model").values(), supervised.values()))
    assert "Training." in succeeded(cli, *command, "train.max_steps=1")


@pytest.mark.parametrize("settings", [["model.use_peft=true", "grpo.beta=0.5"], ["grpo.beta=0.5", "grpo.top_k=50"]])
def test_a_run_cut_off_in_its_second_epoch_resumes_to_the_same_weights(
    cli, tiny, tmp_path, monkeypatch, any_reward, settings
):
    recipe = write_recipe(tmp_path, tiny(), reviews(8), grpo=GRPO | {"max_steps": 7, "save_steps": 2})
    succeeded(cli, "train", recipe, *settings, f"output_dir={tmp_path / 'unbroken'}")

    def die(self, args, state, control, **_):
        if state.global_step == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Reporter, "on_step_end", die)
        assert cli("train", recipe, *settings).status == 130
    messages = succeeded(cli, "train", recipe, *settings)
    assert "Resuming from checkpoint-4" in messages and "Training." not in messages
    torch.testing.assert_close(weights(tmp_path / "run/model"), weights(tmp_path / "unbroken/model"))


def test_the_scores_of_both_models_outlast_another_s_and_go_with_the_stage(cli, tiny, tmp_path, any_reward):
    recipe = write_recipe(tmp_path, tiny(), grpo=GRPO, eval={"baseline": False, "conditions": "none"})

    def scored(*arguments):
        succeeded(cli, *arguments)
        return [score["model"] for score in record(tmp_path / "run/results.json")["scores"]]

    assert scored("run", recipe) == ["supervised", "tuned"]
    assert scored("eval", recipe, "--model", tiny()) == ["supervised", "tuned", tiny()]
    assert sorted(scored("run", recipe, "grpo=null")) == [tiny(), "tuned"]


def test_validation_is_by_reward(cli, tiny, tmp_path, any_reward):
    best = {"eval_steps": 1, "save_steps": 1, "load_best_model_at_end": True}
    assert "validation reward" in succeeded(cli, "train", write_recipe(tmp_path, tiny(), grpo=GRPO | best))
    summary = record(tmp_path / "run/model/srllm.json")["training"]["grpo"]
    rewards = {entry["step"]: entry["eval_reward"] for entry in summary["history"] if "eval_reward" in entry}
    assert rewards[summary["best_step"]] == max(rewards.values())


def test_the_model_is_prompted_as_in_scoring(cli, tiny, tmp_path, monkeypatch):
    rows, seen = [row | {"text": f"<|end|> {row['text']}"} for row in reviews(8)], []

    def generate(self, prompts, *_, **__):
        seen.extend(prompts.count(self.chat.stop_id) for prompts in prompts)
        assert isinstance(self.chat, ChatFormat)
        return [[self.chat.stop_id]] * len(prompts), None, None

    monkeypatch.setattr(_Trainer, "_generate_single_turn", generate)
    succeeded(cli, "train", write_recipe(tmp_path, tiny("qwen3"), rows, grpo=GRPO))
    assert seen == [2] * 16  # those that end the two messages, and not the one in the text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["grpo.num_generations=3"], "grpo: generation_batch_size (8) must be divisible by num_generations (3)"),
        (["grpo.max_completion_length=3"], "an answer longer than grpo.max_completion_length, 3"),
        (["grpo.max_completion_length=2"], "for GRPO, 32 of 32 train rows"),
        (["grpo.per_device_train_batch_size=400"], "a batch has 100 prompts, and there are 32 rows"),
        (["grpo.num_generation=2"], "Did you mean 'num_generations'"),
        (["grpo.temperature=0"], "grpo.temperature (set on the command line): should be greater than 0"),
        (["grpo.fault_penalty=2"], "should be from 0 to 1"),
        (["grpo.log_completions_hub_repo=a/b"], "would publish"),
        (["grpo.eval_steps=1", "data.validation_fraction=0"], "need validation rows"),
        (["train=null"], "follows supervised tuning"),
    ],
)
def test_what_would_stop_it_is_refused_before_any_training(cli, tiny, tmp_path, settings, message):
    recipe = write_recipe(tmp_path, tiny(), grpo=GRPO)
    succeeded(cli, "build", recipe)
    before = contents(tmp_path / "run")
    refused = cli("train", recipe, *settings)
    assert (refused.status, message in refused.err) == (2, True), refused.err
    assert contents(tmp_path / "run") == before


def test_an_encoder_decoder_is_refused(cli, tmp_path):
    assert "grpo: is for causal" in cli("train", write_recipe(tmp_path, save_tiny_t5(tmp_path / "t5"), grpo={})).err


def test_a_dry_run_counts_its_steps(cli, tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny(), grpo=GRPO | {"max_steps": -1, "num_train_epochs": 1, "num_iterations": 2})
    planned = cli("run", recipe, "--dry-run")
    assert planned.status == 0 and "32 steps" in planned.out, planned
    succeeded(cli, "train", recipe)
    assert record(tmp_path / "run/model/srllm.json")["training"]["grpo"]["steps"] == 32


@pytest.mark.parametrize(
    ("write", "fault"),
    [
        (lambda folder: write_amr_recipe(folder), lambda gold: gold.removesuffix(")")),
        (lambda folder: write_amr_recipe(folder, {"variables": True}), lambda gold: f"Here it is: {gold}"),
        (write_camr_recipe, lambda gold: gold.removesuffix(")")),
    ],
)
def test_a_gold_graph_earns_all_and_one_that_needs_mending_half(tmp_path, write, fault):
    recipe = load_recipe(write(tmp_path))
    dataset = pipeline.build(recipe)
    rewards = TaskRewards(recipe.training_job(), dataset)
    for row in next(dataset.chunks("train")):
        gold = row["completion"][0]["content"]
        replies = [[{"content": text}] for text in (gold, fault(gold), "No idea.")]
        assert rewards(replies, [json.dumps(row)] * 3) == [1, 0.5, 0]
