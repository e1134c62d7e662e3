"""Two real processes. tests/training/test_launch.py starts them with the real launchers."""

import functools
import os
import re
import shutil
import signal
import sys

import pytest

from srllm.core import distributed
from srllm.core.errors import ModelError
from tests.support.forking import forked
from tests.support.recipes import contents, record, reviews, write_recipe
from tests.support.tiny import save_tiny_t5

pytestmark = pytest.mark.slow


def tell_batches():
    """Each process says how large its batches are, and how many models it keeps for the main one."""
    from srllm.models import local

    def telling(method):
        def batches(*arguments, **keywords):
            for batch in map(list, method(*arguments, **keywords)):
                sys.stderr.write(f"batch of {len(batch)} in {distributed.count()}, keeping {len(local._copies)}\n")
                yield batch

        return batches

    from srllm.models.causal import CausalModel
    from srllm.models.seq2seq import Seq2SeqModel

    for kind, name in ((CausalModel, "_likelihoods"), (CausalModel, "_replies"), (Seq2SeqModel, "_replies")):
        setattr(kind, name, telling(getattr(kind, name)))


def rows_done(ended, count):
    return sum(map(int, re.findall(rf"batch of (\d+) in {count},", ended.err)))


def alone_and_shared(tmp_path, *command, between=lambda: None, status=0):
    """Run a command in two processes and then in one, and check that the two shared exactly the work of the one."""
    main, worker = forked(*command, processes=2, first=tell_batches)
    between()
    shutil.rmtree(tmp_path / "srllm-cache", ignore_errors=True)
    (alone,) = forked(*command, first=tell_batches)
    assert [main.status, worker.status, alone.status] == [status] * 3, main.err + worker.err + alone.err
    assert rows_done(main, 2) + rows_done(worker, 2) == rows_done(alone, 1)
    assert min(rows_done(main, 2), rows_done(worker, 2)) > 0
    assert (main.out, worker.out) == (alone.out, "")
    return main, worker


@pytest.mark.parametrize(
    "command",
    [
        ["run", "model.use_peft=true", "pretrain={max_steps: 1}"],
        ["eval", "train=null", "eval.mode=generate", "eval.decoding={max_new_tokens: 6, temperature: 1}"],
    ],
    ids=["run", "eval"],
)
def test_predictions_equal_those_of_one_process(tiny, tmp_path, command):
    recipe = write_recipe(tmp_path, tiny(), test_rows=reviews(13, start=95), eval={"batch_size": 3})
    predictions, shared = tmp_path / "run" / "predictions", {}

    def set_aside():
        shared.update(contents(predictions))
        shutil.rmtree(predictions)

    _, worker = alone_and_shared(tmp_path, command[0], recipe, *command[1:], between=set_aside)
    assert contents(predictions) == shared
    assert set(re.findall(r"keeping (\d+)", worker.err)) == {"1"}
    assert "Scoring" not in worker.err
    if command[0] == "run":
        training = record(tmp_path / "run" / "model" / "srllm.json")["training"]
        assert (training["processes"], training["pretraining"]["processes"]) == (2, 2)


@pytest.mark.parametrize("kind", ["causal", "encoder-decoder"])
def test_parses_equal_those_of_one_process(tiny, tmp_path, kind):
    model = tiny() if kind == "causal" else save_tiny_t5(tmp_path / "t5")
    (file := tmp_path / "texts.txt").write_text("".join(f"Cat {number**3} sleeps.\n" for number in range(35)))
    flags = ["--structure", "fol", "--model", model, "--instruction", "Go.", "--max-new-tokens", "4", "--json"]
    main, _ = alone_and_shared(tmp_path, "parse", file, *flags, status=2)  # a random model writes no formula
    assert "every row failed (35 of 35)" in main.err
    assert re.findall(r"Cat (\d+)", main.out) == [str(number**3) for number in range(35)]


def fail(rank, where, how):
    from srllm.models.generation import Batch
    from srllm.training.base import Reporter

    def failing(*_, **__):
        if how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        raise ModelError("it went wrong.") if how == "refused" else ZeroDivisionError("it went wrong.")

    if os.environ["RANK"] == str(rank):
        setattr(*{"scoring": (Batch, "read"), "training": (Reporter, "on_step_end")}[where], failing)


@pytest.mark.parametrize(
    ("fault", "statuses", "message"),
    [
        ((0, "scoring", "refused"), [2, 2], "error: it went wrong."),
        ((1, "scoring", "refused"), [2, 2], "error: process 1: it went wrong."),
        ((1, "scoring", "crashed"), [1, 1], "ZeroDivisionError: it went wrong."),
        ((1, "scoring", "killed"), [2, -signal.SIGKILL], "error: process 1 has ended"),
        ((0, "training", "refused"), [2, 1], "error: it went wrong."),
    ],
)
def test_a_fault_in_either_process_is_told_by_the_main_one_and_ends_both(tiny, tmp_path, fault, statuses, message):
    recipe = write_recipe(tmp_path, tiny(), eval={"batch_size": 2}, **{"train": None} if "scoring" in fault else {})
    main, worker = forked("run", recipe, processes=2, first=functools.partial(fail, *fault))
    assert [main.status, worker.status] == statuses, main.err
    assert message in main.err and "error" not in worker.err.lower()
    assert ("Traceback" in main.err) == ("crashed" in fault)


def test_a_worker_that_fails_while_the_main_process_waits_in_the_trainer_says_so_itself(tiny, tmp_path):
    fault = functools.partial(fail, 1, "training", "refused")
    main, worker = forked("train", write_recipe(tmp_path, tiny()), processes=2, first=fault)
    assert (worker.status, main.status in (1, 2)) == (2, True)
    assert "error: process 1: it went wrong." in worker.err


def run_out_of_memory(rank):
    from srllm.models.causal import CausalModel

    def likelihoods(self, whole=CausalModel._likelihoods, **arguments):
        if distributed.rank() == rank and self.spec.batch_size > 2:
            raise MemoryError
        return whole(self, **arguments)

    CausalModel._likelihoods = likelihoods


def test_all_processes_halve_their_batches_when_a_worker_runs_out_of_memory(tiny, tmp_path):
    recipe = write_recipe(tmp_path, tiny(), train=None, eval={"batch_size": 4})
    main, worker = forked("run", recipe, processes=2, first=functools.partial(run_out_of_memory, 1))
    assert [main.status, worker.status] == [0, 0], main.err
    assert "goes on with a batch_size of 2" in main.err
    assert [score["rows"] for score in record(tmp_path / "run" / "results.json")["scores"]] == [8, 8]
