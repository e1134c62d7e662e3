import shutil

import pytest
import torch

from srllm.runs.recipe import load_recipe
from srllm.training import saving
from srllm.training.arguments import seq2seq_arguments
from srllm.training.base import Reporter
from tests.support.recipes import contents, record, write_recipe

TWO_EPOCHS = {"num_train_epochs": 2, "per_device_train_batch_size": 16, "save_steps": 2, "learning_rate": 0.005}


def training_of(run):
    return record(run / "model" / "srllm.json")["training"]


def test_a_finished_run_keeps_no_optimiser_state_and_its_weights_once(cli, tiny, tmp_path):
    recipe, run = write_recipe(tmp_path, tiny(), train=TWO_EPOCHS, pretrain={"max_steps": 1}), tmp_path / "run"
    assert cli("train", recipe).status == 0
    assert not [path for path in run.rglob("*") if path.suffix in (".pt", ".pth") or path.name == "pretrained"]
    earlier, last = (run / "checkpoints" / f"checkpoint-{step}" / "model.safetensors" for step in (2, 4))
    assert last.samefile(run / "model" / "model.safetensors") and not earlier.samefile(last)

    shutil.rmtree(run / "model")
    assert cli("train", recipe).status == 0
    assert training_of(run)["resumed_from"] is None


@pytest.mark.parametrize("last_kept", [2, 4])
def test_a_resumed_run_records_all_its_time_and_every_validation_loss(cli, tiny, tmp_path, last_kept):
    recipe, run = write_recipe(tmp_path, tiny(), train=TWO_EPOCHS | {"save_only_model": False}), tmp_path / "run"
    assert cli("train", recipe).status == 0
    unbroken = training_of(run)
    assert [entry["step"] for entry in unbroken["history"] if "eval_loss" in entry] == [2, 4]
    shutil.rmtree(run / "model")
    if last_kept == 2:
        shutil.rmtree(run / "checkpoints" / "checkpoint-4")
    clock = run / "checkpoints" / f"checkpoint-{last_kept}" / "seconds.json"
    assert 0 < record(clock) <= unbroken["seconds"]
    clock.write_text("3600")
    assert cli("train", recipe).status == 0
    resumed = training_of(run)
    assert (resumed["resumed_from"], resumed["history"]) == (f"checkpoint-{last_kept}", unbroken["history"])
    assert resumed["seconds"] >= 3600


def test_divergence_is_seen_in_a_parameter_that_zero_3_has_emptied():
    layer = torch.nn.Linear(2, 2, bias=False)
    layer.weight.data, layer.weight.ds_tensor = torch.empty(0), torch.ones(2)
    assert not saving.has_diverged(layer)
    layer.weight.ds_tensor[1] = torch.nan
    assert saving.has_diverged(layer)


def test_a_token_among_the_trainer_s_settings_is_saved_nowhere(cli, tiny, tmp_path):
    outcome = cli("run", write_recipe(tmp_path, tiny()), "train.model_init_kwargs.token=made-up-token")
    assert outcome.status == 0 and "HF_TOKEN" in outcome.err and "made-up" not in outcome.err
    assert not [file for file, content in contents(tmp_path / "run").items() if b"made-up-token" in content]


def test_running_out_of_memory_on_a_cpu_names_the_key(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(Reporter, "on_step_end", lambda *_, **__: torch.empty(1 << 60, dtype=torch.uint8))
    outcome = cli("train", write_recipe(tmp_path, tiny()))
    assert outcome.status == 2 and "Lower train.per_device_train_batch_size" in outcome.err


def test_several_gpus_in_sight_do_not_multiply_the_batch(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 8)
    monkeypatch.setenv("ACCELERATE_USE_CPU", "false")
    job = load_recipe(write_recipe(tmp_path, tiny()), ["train.use_cpu=false"]).training_job()
    arguments = seq2seq_arguments(job, tmp_path, has_validation=False)
    assert (arguments.n_gpu, arguments.train_batch_size) == (1, 4)
