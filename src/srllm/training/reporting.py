"""Training's progress, on standard error like all of srllm's."""

from contextlib import ExitStack
from typing import Any

from transformers import TrainerCallback

from srllm.core.console import inform, progress


class Reporter(TrainerCallback):
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance = self._stack.enter_context(progress("Training", state.max_steps))
        self._advance(state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance(1)

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        for key, name in (("loss", "loss"), ("eval_loss", "validation loss")):
            if key in logs:
                inform(f"Step {state.global_step:,} of {state.max_steps:,}: {name} {float(logs[key]):.4f}")
