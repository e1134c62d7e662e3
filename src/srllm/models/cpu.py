"""Choosing the quicker of PyTorch's two libraries for multiplying matrices on a CPU."""

import torch


def prefer_onednn() -> None:
    """On AMD processors with AVX-512, oneDNN multiplies float32 much faster than MKL, which PyTorch takes otherwise.

    PyTorch's only switch for it is the permission to round, which oneDNN takes up only where there is AMX. A trial
    product shows that nothing is rounded, or else the switch is put back. A GPU would round, so it rules this out.
    """
    cpu = getattr(torch.cpu, "get_capabilities", dict)()
    is_suited = "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_bf16") and not torch.accelerator.is_available()
    if not is_suited or torch.backends.mkldnn.matmul.fp32_precision != "none":
        return
    torch.set_float32_matmul_precision("medium")
    needs_every_bit = torch.full((128, 128), 1 + 2**-20)
    if not torch.equal(needs_every_bit @ torch.eye(128), needs_every_bit):
        torch.set_float32_matmul_precision("highest")
