"""Putting back what a ``Trainer`` changes in the caller's process."""

import logging
import os
import random
import sys
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack, contextmanager
from typing import Any

_LOGGERS = ("transformers", "datasets", "accelerate")


@contextmanager
def process_kept() -> Iterator[None]:
    """Restore the random generators, the environment, and the settings of torch, transformers and accelerate.

    It imports nothing, so enter it after the libraries that the block will use are imported.
    """
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(_refill, os.environ, dict(os.environ))
        if numpy := sys.modules.get("numpy"):
            undo.callback(numpy.random.set_state, numpy.random.get_state())
        if torch := sys.modules.get("torch"):
            _keep_torch(torch, undo)
        for logger in (logging.getLogger(name) for name in _LOGGERS if name in sys.modules):
            undo.callback(logger.setLevel, logger.level)
        if state := sys.modules.get("accelerate.state"):
            # Every Accelerator of a process, the caller's too, shares these.
            for shared in (state.PartialState, state.AcceleratorState, state.GradientState):
                undo.callback(_refill, shared._shared_state, dict(shared._shared_state))
                shared._shared_state.clear()
        yield


def _keep_torch(torch: Any, undo: ExitStack) -> None:
    undo.callback(torch.set_rng_state, torch.get_rng_state())
    if torch.cuda.is_initialized():
        undo.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
    # For a device that has not started yet, and so has no state to save. Callbacks run in reverse.
    undo.callback(torch.manual_seed, torch.initial_seed())
    undo.callback(torch.set_num_threads, torch.get_num_threads())
    undo.callback(
        torch.use_deterministic_algorithms,
        torch.are_deterministic_algorithms_enabled(),
        warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    backends = torch.backends
    switches = [(backends, "fp32_precision"), (backends.cudnn, "deterministic"), (backends.cudnn, "benchmark")]
    for owner, name in switches:
        undo.callback(setattr, owner, name, getattr(owner, name))


def _refill(mapping: MutableMapping[str, Any], values: dict[str, Any]) -> None:
    for key in mapping.keys() - values.keys():
        del mapping[key]
    mapping.update(values)
