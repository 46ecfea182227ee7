"""bfloat16 is twice as fast on a CPU that has it, and far slower on any other."""

import torch


def fastest_dtype() -> torch.dtype:
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def half_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=fastest_dtype() == torch.bfloat16)
