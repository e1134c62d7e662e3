import shutil
import subprocess
import sys

import pytest
import torch
from accelerate.commands.config.config_args import load_config_from_file
from safetensors.torch import load_file

from srllm.core.package import shipped
from srllm.training.base import last_whole_checkpoint
from tests.support.forking import LOOPBACK, forked, free_port
from tests.support.recipes import record, write_recipe

CONFIGS = {"cpu": "NO", "single_gpu": "NO", "ddp": "MULTI_GPU", "fsdp": "FSDP", "zero3": "DEEPSPEED"}


def launch(*command):
    done = subprocess.run([sys.executable, "-m", *map(str, command)], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_accelerate_reads_every_shipped_config():
    files = shipped("accelerate_configs").glob("*.yaml")
    assert {file.stem: load_config_from_file(str(file)).distributed_type.value for file in files} == CONFIGS


@pytest.mark.slow
def test_accelerate_launch_trains(tiny, tmp_path):
    launcher = ["accelerate.commands.launch", "--config_file", shipped("accelerate_configs") / "cpu.yaml"]
    out = launch(*launcher, "-m", "srllm.train", "--config", write_recipe(tmp_path, tiny()), "train.max_steps=3")
    assert out.startswith("Trained for 3 steps")
    assert (tmp_path / "run" / "model" / "model.safetensors").is_file()


@pytest.mark.slow
def test_two_processes_share_each_epoch_and_resume_in_the_middle_of_one(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK)
    recipe = write_recipe(tmp_path, tiny(), early_stopping={"patience": 9})
    settings = ["train.max_steps=-1", "train.num_train_epochs=2", "model.use_peft=true", "train.eval_steps=2"]
    launcher = [
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--master_addr=127.0.0.1",
        f"--master_port={free_port()}",
    ]
    out = launch(*launcher, "-m", "srllm.train", "--config", recipe, *settings)
    summary = record(tmp_path / "run" / "model" / "srllm.json")["training"]
    assert (summary["processes"], summary["steps"]) == (2, 8)
    assert out.count("Trained for") == 1
    assert "The model is up to date" in cli("run", recipe, *settings).err

    last = tmp_path / "run" / "checkpoints" / "checkpoint-8"
    unbroken = load_file(shutil.move(last, tmp_path) + "/adapter_model.safetensors")
    shutil.rmtree(tmp_path / "run" / "model")
    assert "was begun by 2 process(es)" in cli("train", recipe, *settings).err
    assert [ended.status for ended in forked("train", recipe, *settings, processes=2)] == [0, 0]
    assert record(tmp_path / "run" / "model" / "srllm.json")["training"]["resumed_from"] == "checkpoint-6"
    torch.testing.assert_close(load_file(last / "adapter_model.safetensors"), unbroken)
    (last / "rng_state_1.pth").write_bytes(b"cut off")
    assert last_whole_checkpoint(last.parent, 2).name == "checkpoint-6"
