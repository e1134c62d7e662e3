"""The trackers that ``train.report_to`` names: where TensorBoard's logs go, and sending them the test scores."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from srllm.core.config import as_list
from srllm.core.logging import warn
from srllm.core.reading import digest
from srllm.core.writing import read_record, write_record
from srllm.runs.folder import RunFolder
from srllm.runs.recipe import Recipe

#: transformers has no argument for it, and by default it lies among the checkpoints, which users delete.
_VARIABLE = "TENSORBOARD_LOGGING_DIR"
_TRACKER_KEYS = ("report_to", "run_name", "project", "trackio_space_id")


def _logs(folder: RunFolder, key: str) -> Path:
    """``key`` is that of a training, so one that resumes goes on with its curve, and another starts its own."""
    return folder.path / "logs" / key[:8]


@contextmanager
def logging_in(folder: RunFolder, key: str) -> Iterator[None]:
    """Within the block, TensorBoard writes in the run's ``logs``, unless the user has named a place."""
    if _VARIABLE in os.environ:
        yield
        return
    os.environ[_VARIABLE] = str(_logs(folder, key))
    try:
        yield
    finally:
        del os.environ[_VARIABLE]


def report_scores(recipe: Recipe, results: Mapping[str, Any], folder: RunFolder, key: str) -> None:
    """Send each score as ``test/TASK/MODEL/CONDITION/METRIC``, at the last step. The same scores are sent once."""
    settings = {name: value for name, value in (recipe.train or recipe.pretrain or {}).items() if name in _TRACKER_KEYS}
    if not set(as_list(settings.get("report_to"))) - {None, "none"} or not results.get("training"):
        return
    scores = {
        f"test_{one['task']}/{one['model']}/{one['condition']}/{metric}": found["score"]
        for one in results["scores"]
        for metric, found in one["metrics"].items()
    }
    receipt, sent = _logs(folder, key) / "sent.json", {"scores": digest(scores, settings)}
    if read_record(receipt) == sent:
        return
    try:
        with logging_in(folder, key):
            _send(scores, results["training"]["steps"], settings | {"output_dir": str(folder.checkpoints)})
    except Exception as error:  # each tracker has errors of its own, and the scores are already saved
        warn(f"the test scores did not reach the tracker of `train.report_to`: {error}")
    else:
        write_record(receipt, sent)


def _send(scores: dict[str, float], step: int, settings: Mapping[str, Any]) -> None:
    from transformers import TrainerControl, TrainerState, TrainingArguments
    from transformers.integrations import get_reporting_integration_callbacks

    args, state, control = TrainingArguments(**settings), TrainerState(global_step=step), TrainerControl()
    for kind in get_reporting_integration_callbacks(args.report_to):
        tracker = kind()
        tracker.on_train_begin(args, state, control, model=None)
        tracker.on_log(args, state, control, model=None, logs=dict(scores))
        tracker.on_train_end(args, state, control, model=None)
