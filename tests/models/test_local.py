import pytest
import torch
import transformers
from transformers.integrations import deepspeed

from srllm.core.errors import ModelError
from srllm.models import checkpoint
from srllm.models.base import Decoding, Request
from srllm.models.config import LocalSpec
from srllm.models.loading import open_local
from tests.support.tiny import save_tiny_t5

REQUESTS = [Request([{"role": "user", "content": "word " * count}]) for count in range(1, 8)]
SHORT = Decoding(max_new_tokens=3)


def with_room_for(rows, folder, after_calls=0):
    """A model whose allocator refuses more than so many rows, once it has been called a number of times."""
    model, calls = open_local(LocalSpec(model_name_or_path=folder, batch_size=8)), []

    def allocate(_, inputs):
        calls.append(len(inputs[0]))
        if len(inputs[0]) > rows and len(calls) > after_calls:
            torch.empty(1 << 60, dtype=torch.uint8)

    for module in model.network.modules():
        if isinstance(module, torch.nn.Embedding) and module.num_embeddings > 50:
            module.register_forward_pre_hook(allocate)
    return model


@pytest.mark.parametrize("after_calls", [0, 2], ids=["reading", "writing"])
@pytest.mark.parametrize("kind", ["causal", "encoder-decoder"])
def test_a_batch_that_does_not_fit_is_halved_until_it_does(tiny, tmp_path, kind, after_calls):
    folder = tiny() if kind == "causal" else save_tiny_t5(tmp_path)
    model, told = with_room_for(3, folder, after_calls), []
    replies = model.generate(REQUESTS, SHORT, lambda row, _: told.append(row))
    assert model.spec.batch_size == 3 and sorted(told) == list(range(7))
    assert replies == open_local(model.spec).generate(REQUESTS, SHORT)


def test_ranking_halves_its_batch_too(tiny):
    model, prompts = with_room_for(1, tiny()), [request.messages for request in REQUESTS]
    assert model.likelihoods(prompts, ["up", "down"]) == open_local(model.spec).likelihoods(prompts, ["up", "down"])
    assert model.spec.batch_size == 1


def test_a_row_or_a_model_that_cannot_fit_gets_one_message(tiny, monkeypatch):
    with pytest.raises(ModelError, match=r"even on one row\. Set model\.dtype"):
        with_room_for(0, tiny()).generate(REQUESTS, SHORT)
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", lambda *_, **__: torch.empty(1 << 58))
    with pytest.raises(ModelError, match=r"cannot load the model .* memory ran out\. Set model\.dtype"):
        open_local(LocalSpec(model_name_or_path=tiny())).generate(REQUESTS, SHORT)


def test_a_model_answers_whole_while_zero_3_is_switched_on(tiny, monkeypatch):
    class Zero3:
        def is_zero3(self):
            return True

    monkeypatch.setattr(deepspeed, "_hf_deepspeed_config_weak_ref", Zero3)
    assert len(open_local(LocalSpec(model_name_or_path=tiny())).generate(REQUESTS, SHORT)) == 7
    assert deepspeed.is_deepspeed_zero3_enabled()


@pytest.mark.parametrize(
    ("asked", "stored", "on_cpu", "has_adapter", "chosen"),
    [
        (None, "bfloat16", False, True, "bfloat16"),
        ("auto", "bfloat16", True, True, "float32"),
        (None, "float16", False, True, "float16"),
        (None, "float16", False, False, "float32"),
        (None, None, False, False, "float32"),
        ("bfloat16", "float32", True, False, "bfloat16"),
    ],
)
def test_training_s_dtype_suits_the_device(asked, stored, on_cpu, has_adapter, chosen):
    config = transformers.LlamaConfig(dtype=stored)
    assert checkpoint.training_dtype(asked, config, on_cpu=on_cpu, has_adapter=has_adapter) == chosen
