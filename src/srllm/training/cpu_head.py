"""The loss of TRL's trainers on a CPU, from the logits of the labelled tokens alone.

TRL's fused head saves a GPU's memory with a Triton kernel. Without Triton it scores padding and prompts too, in dozens
of passes over the vocabulary, which takes nearly half of a small model's step.
"""

import functools
import types
from typing import Any

import torch
from trl.trainer.utils import FusedCausalLMOutput

from srllm.training.data import IGNORED

#: A batch with more than these, 256 MB in float32, is left to TRL, which never holds them all.
_MOST_LOGITS = 2**26
#: What only TRL's head can do.
_BEYOND_US = ("shift_labels", "support_ids", "score_ids", "output_router_logits")


def score_only_labels(model: Any, temperature: float = 1.0) -> None:
    """Answer a model's ``fused_lm_head=True`` calls, to which TRL has added that head, with the same numbers."""
    fused, config = model.forward, model.config.get_text_config()
    if getattr(config, "output_router_logits", False):
        return

    @functools.wraps(type(model).forward)
    def forward(self: Any, *args: Any, **options: Any) -> Any:
        if not options.get("fused_lm_head") or any(options.get(name) is not None for name in _BEYOND_US):
            return fused(*args, **options)
        labels = options["labels"][:, 1:]
        if not 0 < (mask := labels != IGNORED).sum() * config.vocab_size <= _MOST_LOGITS:
            return fused(*args, **options)
        with self.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][:, :-1][mask]):
            logits = fused(*args, **options | {"fused_lm_head": False, "labels": None, "use_cache": False}).logits
        return _scores(logits, labels[mask], mask, temperature, options.get("num_items_in_batch"))

    model.forward = types.MethodType(forward, model)


def _scores(logits: torch.Tensor, labels: torch.Tensor, mask: torch.Tensor, temperature: float, items: Any) -> Any:
    def placed(values: torch.Tensor) -> torch.Tensor:
        return values.new_zeros(mask.shape).masked_scatter(mask, values)

    every = (logits if temperature == 1 else logits.float() / temperature).log_softmax(-1, dtype=torch.float32)
    chosen = every.gather(-1, labels[:, None])[:, 0]
    return FusedCausalLMOutput(
        loss=-chosen.sum() / (len(labels) if items is None else items),
        log_probs=placed(chosen),
        entropy=placed(-torch.linalg.vecdot(every.exp(), every)),
        is_top1=placed(torch.from_numpy(every.detach().numpy().argmax(-1)) == labels),
        label_mask=mask,
    )
