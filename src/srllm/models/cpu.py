"""Choosing the quickest way to multiply matrices on this CPU."""

from collections.abc import Mapping
from typing import Any

import torch


def has_bfloat16() -> bool:
    return any(_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def prefer_onednn() -> None:
    """On AMD processors with AVX-512, oneDNN multiplies float32 much faster than MKL, which PyTorch takes otherwise.

    PyTorch's only switch for it is the permission to round, which oneDNN takes up only where there is AMX. A trial
    product shows that nothing is rounded, or else the switch is put back. A GPU would round, so it rules this out.
    """
    is_suited = "AMD" in _capabilities().get("cpu_name", "") and has_bfloat16() and not torch.accelerator.is_available()
    if not is_suited or torch.backends.mkldnn.matmul.fp32_precision != "none":
        return
    torch.set_float32_matmul_precision("medium")
    needs_every_bit = torch.full((128, 128), 1 + 2**-20)
    if not torch.equal(needs_every_bit @ torch.eye(128), needs_every_bit):
        torch.set_float32_matmul_precision("highest")


def _capabilities() -> Mapping[str, Any]:
    return getattr(torch.cpu, "get_capabilities", dict)()  # older releases of PyTorch do not say
