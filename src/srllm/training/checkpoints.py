"""Finding the checkpoint to resume from."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any


def last_whole_checkpoint(folder: Path, processes: int = 1) -> Path | None:
    """The trainer writes its state last, so a checkpoint without one was cut off while it was being saved."""
    steps = [int(path.name[11:]) for path in folder.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    for step in sorted(steps, reverse=True):
        checkpoint = folder / f"checkpoint-{step}"
        try:
            _state(checkpoint)
        except (OSError, ValueError):
            continue
        # Each of several processes saves its own random state, and the main one does not wait for the others.
        states = [zipfile.is_zipfile(file) for file in checkpoint.glob("rng_state_*.pth")]
        if not states or sum(states) == processes:
            return checkpoint
    return None


def stop_if_finished(trainer: Any, checkpoint: Path) -> None:
    """Resuming from the checkpoint at which it stopped, the trainer would take one more step before it noticed."""
    control = _state(checkpoint).get("stateful_callbacks", {}).get("TrainerControl", {})
    if control.get("args", {}).get("should_training_stop"):
        planned = trainer.set_initial_training_values
        # The first of these values is the number of epochs.
        trainer.set_initial_training_values = lambda *arguments: (0, *planned(*arguments)[1:])


def _state(checkpoint: Path) -> dict[str, Any]:
    return json.loads((checkpoint / "trainer_state.json").read_bytes())
