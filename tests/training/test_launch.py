import functools
import shutil
import subprocess
import sys

import pytest
import torch
from accelerate.commands.config.config_args import load_config_from_file
from safetensors.torch import load_file

from srllm.core.errors import ModelError
from srllm.core.package import shipped
from srllm.training.base import last_whole_checkpoint
from tests.support.forking import LOOPBACK, forked, free_port
from tests.support.recipes import contents, record, write_recipe

CONFIGS = {"cpu": "NO", "single_gpu": "NO", "ddp": "MULTI_GPU", "fsdp": "FSDP", "zero3": "DEEPSPEED"}


def launch(*command):
    done = subprocess.run([sys.executable, "-m", *map(str, command)], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done


def test_accelerate_reads_every_shipped_config():
    files = shipped("accelerate_configs").glob("*.yaml")
    assert {file.stem: load_config_from_file(str(file)).distributed_type.value for file in files} == CONFIGS


@pytest.mark.slow
def test_accelerate_launch_trains(tiny, tmp_path):
    launcher = ["accelerate.commands.launch", "--config_file", shipped("accelerate_configs") / "cpu.yaml"]
    launcher.append("--num_processes=2")
    done = launch(*launcher, "-m", "srllm.train", "--config", write_recipe(tmp_path, tiny()), "train.max_steps=3")
    assert done.stdout.startswith("Trained for 3 steps")
    assert "start one process" in done.stderr and "torchrun" in done.stderr
    assert (tmp_path / "run" / "model" / "model.safetensors").is_file()


@pytest.mark.slow
def test_two_processes_share_each_epoch_and_resume_in_the_middle_of_one(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK)
    recipe = write_recipe(tmp_path, tiny(), early_stopping={"patience": 9})
    settings = ["train.max_steps=-1", "train.num_train_epochs=2", "model.use_peft=true", "train.eval_steps=2"]
    settings.append("train.save_only_model=false")
    launcher = [
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--master_addr=127.0.0.1",
        f"--master_port={free_port()}",
    ]
    out = launch(*launcher, "-m", "srllm.train", "--config", recipe, *settings).stdout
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


def fsdp_on_a_cpu(stop_at=None):
    """accelerate shards only over accelerators, although FSDP2 itself runs on CPUs."""
    import accelerate.state
    from accelerate import DistributedType

    from srllm.training.base import Reporter

    def sharding(self, *arguments, usual=accelerate.state.AcceleratorState.__init__, fsdp_plugin=None, **keywords):
        usual(self, *arguments, fsdp_plugin=fsdp_plugin, **keywords)
        if fsdp_plugin and self.distributed_type == DistributedType.MULTI_CPU:
            fsdp_plugin.set_mixed_precision(self._mixed_precision)
            self.distributed_type, self.fsdp_plugin = DistributedType.FSDP, fsdp_plugin
            accelerate.state.PartialState().distributed_type = DistributedType.FSDP

    def stopping(self, args, state, control, **_):
        if state.global_step == stop_at:
            raise ModelError("stopped.")

    accelerate.state.AcceleratorState.__init__ = sharding
    Reporter.on_step_end = stopping


def fsdp_environment(**changes):
    """What `accelerate launch` sets for the shipped config."""
    config = load_config_from_file(str(shipped("accelerate_configs") / "fsdp.yaml")).fsdp_config | changes
    return {key.upper(): str(value) for key, value in config.items()} | {"ACCELERATE_USE_FSDP": "true"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "begun_as"),
    [([], "SHARDED_STATE_DICT"), (["model.use_peft=true"], "SHARDED_STATE_DICT"), ([], "FULL_STATE_DICT")],
    ids=["full", "lora", "begun with the first release's config"],
)
def test_one_command_trains_resumes_and_scores_under_fsdp(cli, tiny, tmp_path, settings, begun_as):
    train = {"max_steps": 4, "eval_steps": 2, "per_device_train_batch_size": 2, "learning_rate": 0.01, "bf16": True}
    recipe = write_recipe(tmp_path, tiny(), train=train, early_stopping=True, eval={"batch_size": 2})
    run, command = tmp_path / "run", ["run", recipe, "model.dtype=bfloat16", *settings]
    begun = fsdp_environment(fsdp_state_dict_type=begun_as)
    stopped, _ = forked(*command, processes=2, first=functools.partial(fsdp_on_a_cpu, 3), environment=begun)
    assert "error: stopped." in stopped.err, stopped.err
    saved = [path.name for path in (run / "checkpoints" / "checkpoint-2").iterdir()]
    assert any(name.endswith(".safetensors") for name in saved) == (begun_as == "FULL_STATE_DICT")
    state = record(run / "checkpoints" / "checkpoint-2" / "trainer_state.json")
    assert state["best_model_checkpoint"].endswith("checkpoint-2")

    main, worker = forked(*command, processes=2, first=fsdp_on_a_cpu, environment=fsdp_environment())
    assert [main.status, worker.status] == [0, 0], main.err + worker.err
    assert "Resuming from checkpoint-2" in main.err
    assert not [path for path in (run / "checkpoints").rglob("*") if path.name.startswith(("optim", "pytorch_model"))]
    if not settings:
        assert {one.dtype for one in load_file(run / "model" / "model.safetensors").values()} == {torch.bfloat16}
        assert record(run / "model" / "config.json")["dtype"] == "bfloat16"

    # The worker scored with whole weights, as one process does.
    shared = contents(run / "predictions")
    shutil.rmtree(run / "predictions")
    (alone,) = forked("eval", *command[1:])
    assert alone.status == 0, alone.err
    assert contents(run / "predictions") == shared
    assert len({text for file, text in shared.items() if ".fol." in file.name}) == 2
