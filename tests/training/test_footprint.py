"""The estimate's parts, against the tensors that PyTorch really holds. benchmarks/memory_estimate.py has whole runs."""

import peft
import pytest
import torch
import transformers

from srllm.models.memory import GB, Hardware
from srllm.training.footprint import TrainedNetwork
from tests.support.sizes import config_of

ROWS, LENGTH = 2, 96
LORA = {"use_peft": True, "lora_r": 8, "lora_target_modules": "all-linear"}
SIZES = {"hidden_size": 128, "intermediate_size": 448, "num_attention_heads": 8, "num_key_value_heads": 2}


def kept_for_the_backward_pass(network):
    weights = {one.untyped_storage().data_ptr() for one in network.parameters()}
    kept = {}

    def keep(tensor):
        if (storage := tensor.untyped_storage()).data_ptr() not in weights:
            kept[storage.data_ptr()] = storage
        return tensor

    tokens = torch.ones(ROWS, LENGTH, dtype=torch.long)
    mask = tokens.clone()
    mask[0, -5:] = 0
    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        network.train()(input_ids=tokens, attention_mask=mask, use_cache=False)
    return sum(storage.nbytes() for storage in kept.values())


@pytest.mark.parametrize(
    "settings",
    [{}, {"dtype": "bfloat16"}, {"attn_implementation": "eager"}, LORA, LORA | {"lora_dropout": 0.0}],
    ids=str,
)
@pytest.mark.parametrize("family", ["llama", "qwen3"])
def test_activations_are_within_a_fifth_of_what_autograd_keeps(family, settings):
    config = transformers.AutoConfig.for_model(family, vocab_size=64, num_hidden_layers=3, head_dim=16, **SIZES)
    estimate = TrainedNetwork({"model_name_or_path": "a/b"} | settings, config, {"bf16": False}, Hardware(0))
    loading = {key: settings[key] for key in ("dtype", "attn_implementation") if key in settings}
    network = transformers.AutoModelForCausalLM.from_config(config, **loading)
    if "use_peft" in settings:
        dropout = settings.get("lora_dropout", 0.05)
        network = peft.get_peft_model(network, peft.LoraConfig(r=8, target_modules="all-linear", lora_dropout=dropout))
    assert estimate.activations(ROWS, LENGTH) == pytest.approx(kept_for_the_backward_pass(network), rel=0.2)


def llama_8b(hardware, **model):
    name = "meta-llama/Llama-3.1-8B-Instruct"
    return TrainedNetwork({"model_name_or_path": name} | model, config_of(name), {}, hardware)


def test_the_states_of_an_8b_model_follow_the_launcher():
    weights = 8_030_261_248
    # In bfloat16: the weights, AdamW's two moments, the gradients and DDP's buckets.
    assert llama_8b(Hardware(8, 8)).updating(0, 0) == pytest.approx(weights * 2 * 5, rel=0.03)
    sharded = llama_8b(Hardware(8, 8, "FSDP"))
    assert sharded.resting() == weights * 4 * 3 / 8
    assert (sharded.supervised(0).checkpoint, sharded.supervised(0).model) == (weights * 12, weights * 2)


def test_an_adapter_s_size_is_peft_s_and_four_bits_shrink_only_the_layers():
    adapted = llama_8b(Hardware(1), **LORA | {"lora_r": 16})
    assert adapted.supervised(0).model == 41_943_040 * 4
    assert llama_8b(Hardware(1), load_in_4bit=True, **LORA).resting() / GB == pytest.approx(6.3, abs=0.1)
