import torch
import transformers

from srllm.models.checkpoint import fast_matmul, one_token_attention, prepacked, stored_by_column


def test_products_keep_the_precision_of_float32_and_the_switch_is_put_back():
    before = torch.backends.mkldnn.matmul.fp32_precision
    left, right = torch.randn(2, 256, 256, generator=torch.Generator().manual_seed(0))
    with fast_matmul():
        assert (left @ right - left.double() @ right.double()).abs().max() < 1e-3
    assert torch.backends.mkldnn.matmul.fp32_precision == before


def test_the_ways_of_a_cpu_change_no_logit_and_copy_no_tied_weights(tiny):
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny(), dtype=torch.float32)
    network.lm_head.weight = network.get_input_embeddings().weight
    tokens = torch.arange(12).view(2, 6)
    expected = network(tokens).logits
    with fast_matmul(), one_token_attention(stored_by_column(network)):
        torch.testing.assert_close(network(tokens).logits, expected)
    assert network.lm_head.weight is network.get_input_embeddings().weight
    assert network.lm_head.weight.T.is_contiguous()
    assert torch.backends.cuda.flash_sdp_enabled()  # a CPU's fused kernel has the same switch


def test_weights_stored_by_column_are_not_copied_for_each_row_of_a_slice():
    layer, states = stored_by_column(torch.nn.Linear(8, 32, bias=False).requires_grad_(False)), torch.ones(4, 3, 8)
    with torch.inference_mode(), torch.profiler.profile() as profile:
        layer(states[:, -1:])
    assert {event.name for event in profile.events()} & {"aten::mm", "aten::bmm"} == {"aten::mm"}


def test_a_prepacked_encoder_gives_the_same_vectors():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    network = transformers.BertModel(transformers.BertConfig(**sizes, initializer_range=0.3)).bfloat16().eval()
    tokens = torch.arange(12).view(2, 6)
    with torch.inference_mode():
        expected = network(tokens).last_hidden_state
        torch.testing.assert_close(prepacked(network)(tokens).last_hidden_state, expected, atol=0.1, rtol=0)
