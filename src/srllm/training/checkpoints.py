"""Finding the checkpoint to resume from."""

import json
import re
import zipfile
from pathlib import Path


def last_whole_checkpoint(folder: Path, processes: int = 1) -> Path | None:
    """The trainer writes its state last, so a checkpoint without one was cut off while it was being saved."""
    steps = [int(path.name[11:]) for path in folder.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    for step in sorted(steps, reverse=True):
        checkpoint = folder / f"checkpoint-{step}"
        try:
            json.loads((checkpoint / "trainer_state.json").read_bytes())
        except (OSError, ValueError):
            continue
        # Each of several processes saves its own random state, and the main one does not wait for the others.
        states = [zipfile.is_zipfile(file) for file in checkpoint.glob("rng_state_*.pth")]
        if not states or sum(states) == processes:
            return checkpoint
    return None
