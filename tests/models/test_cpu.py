import torch

from srllm.models.cpu import prefer_onednn


def test_products_keep_the_precision_of_float32():
    prefer_onednn()
    left, right = torch.randn(2, 256, 256, generator=torch.Generator().manual_seed(0))
    assert (left @ right - left.double() @ right.double()).abs().max() < 1e-3
