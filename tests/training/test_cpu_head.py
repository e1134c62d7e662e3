import copy

import pytest
import torch
import transformers
from trl.trainer.utils import add_fused_lm_head

from srllm.training import cpu_head


@pytest.mark.parametrize(("temperature", "most"), [(1, 2**26), (0.7, 2**26), (1, 10)])
def test_the_numbers_and_gradients_are_those_of_trl_s_head(tiny, monkeypatch, temperature, most):
    monkeypatch.setattr(cpu_head, "_MOST_LOGITS", most)
    theirs = transformers.AutoModelForCausalLM.from_pretrained(tiny())
    ours, rows = copy.deepcopy(theirs), []
    for model in (theirs, ours):
        add_fused_lm_head(model, temperature, outputs=("log_probs", "entropy", "is_top1"))
    cpu_head.score_only_labels(ours, temperature)
    ours.lm_head.register_forward_hook(lambda _, given, logits: rows.append(len(logits)))
    tokens = torch.randint(200, (3, 9), generator=torch.Generator().manual_seed(0))
    labels = tokens.clone()
    labels[:, -1] = theirs(tokens).logits[:, -2].argmax(-1)
    labels[0, :4] = labels[1, 6:] = -100
    found = [model(input_ids=tokens, labels=labels, fused_lm_head=True) for model in (ours, theirs)]
    for output in found:
        (output.loss + output.entropy.mean()).backward()
    torch.testing.assert_close(*map(dict, found), atol=1e-4, rtol=1e-4)
    gradients = ([weights.grad for weights in model.parameters()] for model in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)
    assert rows == ([18] if most > 10 else [])
    assert ours(input_ids=tokens).logits.shape[:2] == (3, 9)
