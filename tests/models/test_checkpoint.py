import torch

from srllm.models.checkpoint import fast_matmul


def test_products_keep_the_precision_of_float32_and_the_switch_is_put_back():
    before = torch.backends.mkldnn.matmul.fp32_precision
    left, right = torch.randn(2, 256, 256, generator=torch.Generator().manual_seed(0))
    with fast_matmul():
        assert (left @ right - left.double() @ right.double()).abs().max() < 1e-3
    assert torch.backends.mkldnn.matmul.fp32_precision == before
