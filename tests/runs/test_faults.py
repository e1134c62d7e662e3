"""A run is killed, or its disk fails, at one write after another, and is run again each time."""

import errno
import functools
import json
import os
import re
import resource
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest
from safetensors.torch import load_file

from srllm.data.dataset import BuiltDataset
from tests.support.camr_corpus import write_camr_recipe
from tests.support.forking import forked
from tests.support.recipes import record, write_recipe

pytestmark = pytest.mark.slow
#: Written in place by the trainer: the last file of a checkpoint, and the first of a saved model.
_IN_PLACE = re.compile(r"trainer_state\.json$|\.scratch/\w+/config\.json$")
_SHORT = {"max_steps": 3, "save_steps": 2, "per_device_train_batch_size": 1, "learning_rate": 0.01}


def fail_at_a_new_write(run, log, how, only=""):
    """Fail at the first write under ``run`` that is not in ``log``, and add it there."""
    earlier, seen, has_failed = log.read_text().splitlines(), Counter(), []

    def hook(event, arguments):
        if event == "os.rename":
            path = str(arguments[1])
        elif event == "open" and _IN_PLACE.search(str(arguments[0])) and "w" in (arguments[1] or ""):
            path = str(arguments[0])
        else:
            return
        if has_failed or not path.startswith(f"{run}/") or not re.search(only, path):
            return
        seen[path] += 1
        if (name := f"{path.removeprefix(f'{run}/')} {seen[path]}") not in earlier:
            has_failed.append(log.write_text("\n".join([*earlier, name])))
            if how == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    sys.addaudithook(hook)


def run_through_faults(command, run, how, only="", after_each=lambda: None):
    """Returns the attempt that met no new write, and the writes at which the others failed."""
    (log := run.with_name("failed.txt")).write_text("")
    while True:
        before = log.read_text()
        (ended,) = forked(*command, first=functools.partial(fail_at_a_new_write, run, log, how, only))
        if log.read_text() == before:
            assert ended.status == 0, ended.err
            return ended, {line.rpartition(" ")[0] for line in before.splitlines()}
        if how == "kill":
            assert ended.status == -signal.SIGKILL, ended.err
        else:  # a report that cannot be written is only a warning
            assert ended.status == (0 if "report.html" in log.read_text().splitlines()[-1] else 2), ended.err
            assert "No space left" in ended.err and "Traceback" not in ended.err
        after_each()


def outcome(run):
    """What a run is for, without what differs between two runs: times, and fingerprints that cover them."""
    files = (*run.glob("predictions/*.jsonl"), *run.glob("submissions/*/*"), run / "model" / "model.safetensors")
    return {file.relative_to(run): file.read_bytes() for file in files}, record(run / "results.json")["scores"]


def litter(run):
    return [path.name for path in run.rglob(".*") if path.name != ".lock"]


@pytest.mark.parametrize("how", ["kill", "fill the disk"])
def test_a_run_that_fails_at_every_write_spares_earlier_results_and_ends_as_an_unbroken_one(tiny, tmp_path, how):
    (sentences := tmp_path / "new.txt").write_text("猫 追 蝴蝶\n鸟 飞\n", encoding="utf-8")
    recipe = write_camr_recipe(
        tmp_path,
        model=tiny(),
        pretrain=_SHORT,
        eval={"baseline": False, "conditions": "raw", "decoding": {"max_new_tokens": 4}},
        predict={"input": str(sentences), "grammar": False},
    )
    run, whole, command = tmp_path / "run", tmp_path / "whole", ["run", recipe, f"train={json.dumps(_SHORT)}"]
    for folder, settings in ((whole, []), (run, ["seed=1", "pretrain=null", "train.max_steps=1"])):
        (ended,) = forked(*command, f"output_dir={folder}", *settings)
        assert ended.status == 0, ended.err
    weights = [(folder / "model" / "model.safetensors").read_bytes() for folder in (run, whole)]
    scores = [record(folder / "results.json")["scores"] for folder in (run, whole)]
    assert weights[0] != weights[1]

    def check_results():
        dataset, model, submission = (
            path if path.exists() else path.with_name(f".{path.name}.replaced")
            for path in (run / "dataset", run / "model", run / "submissions" / "new")
        )
        assert BuiltDataset.open(dataset).is_whole()
        assert (model / "model.safetensors").read_bytes() in weights and record(model / "srllm.json")["training"]
        assert record(run / "results.json")["scores"] in scores
        assert record(submission / "report.json")["sentences"] == 2

    _, failed = run_through_faults(command, run, how, after_each=check_results)
    assert failed >= {
        "dataset",
        "checkpoints/pretraining/checkpoint-3/trainer_state.json",
        "checkpoints/pretrained",
        "checkpoints/checkpoint-3/trainer_state.json",
        ".scratch/model/config.json",
        "model",
        "predictions/index.json",
        "results.json",
        "submissions/new",
    }
    assert outcome(run) == outcome(whole)
    assert litter(run) == []


def test_a_run_that_stopped_early_and_was_killed_while_saving_does_not_train_on(tiny, tmp_path):
    settings = {"max_steps": 9, "eval_steps": 1, "per_device_train_batch_size": 4, "learning_rate": 0.01}
    recipe = write_recipe(tmp_path, tiny(), train=settings, early_stopping={"patience": 1, "threshold": 99})
    forked("train", recipe, f"output_dir={tmp_path / 'whole'}")
    run_through_faults(["train", recipe], tmp_path / "run", "kill", only="run/model$")
    whole, run = (tmp_path / name / "model" for name in ("whole", "run"))
    assert [record(model / "srllm.json")["training"]["steps"] for model in (whole, run)] == [2, 2]
    assert (run / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()


def test_a_study_that_is_killed_in_each_cell_ends_as_an_unbroken_one(tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny(), grid={"data.sr_ratio": [0]}, eval={"baseline": False})
    (whole,) = forked("run", recipe, f"output_dir={tmp_path / 'whole'}")
    resumed, failed = run_through_faults(
        ["run", recipe], tmp_path / "run", "kill", r"/model$|(results|comparison).json"
    )
    assert len(failed) == 5
    assert resumed.out == whole.out
    assert litter(tmp_path / "run") == []


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_weights_that_do_not_fit_on_the_disk_get_a_message(tiny, tmp_path):
    recipe, size = write_recipe(tmp_path, tiny()), Path(tiny(), "model.safetensors").stat().st_size
    for limit in (size // 2, size * 3 // 2):  # the weights, and then the optimiser's state
        (ended,) = forked("train", recipe, first=functools.partial(limit_files, limit))
        assert ended.status == 2 and "cannot be written" in ended.err, ended.err
    assert forked("train", recipe)[0].status == 0
    assert load_file(tmp_path / "run" / "model" / "model.safetensors")
