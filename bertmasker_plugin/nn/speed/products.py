"""Chooses how each device multiplies matrices.

The choice goes by what the device can do, and not by a timed trial: a recovered run must round as
the unbroken one would have.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def multiplies_bf16(device: torch.device) -> bool:
    """Returns whether the device does so in hardware. Otherwise bfloat16 is slower than fp32."""
    if device.type == "cuda":
        # `in_bf16` needs torch to let it choose the kernels of attention.
        return torch.cuda.get_device_capability(device)[0] >= 8 and torch.__version__ >= "2.6"
    return device.type == "cpu" and any(map(processor().get, ("avx512_bf16", "amx_bf16")))


def onednn_is_faster() -> bool:
    """Returns whether oneDNN multiplies fp32 faster on this processor than torch's default, MKL.

    MKL uses AVX-512 on Intel's processors alone, so oneDNN is twice as fast on AMD's that have it.
    On those that lack it, oneDNN is a tenth slower.
    """
    wide = processor().get("avx512_f") and "AMD" in processor().get("cpu_name", "")
    return bool(wide) and torch.backends.mkldnn.is_available()


@contextmanager
def in_bf16(device: torch.device) -> Iterator[None]:
    """Multiplies in bfloat16, and leaves sums and norms in fp32."""
    with ExitStack() as contexts:
        contexts.enter_context(torch.autocast(device.type, torch.bfloat16))
        if device.type == "cuda":
            from torch.nn.attention import SDPBackend, sdpa_kernel

            # All but cuDNN's attention, which plans anew for every shape of batch.
            kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
            contexts.enter_context(sdpa_kernel(kernels))
        yield


def as_factor(states: Tensor) -> Tensor:
    """Returns `states` in the precision of the products, so that several share one conversion."""
    return states.bfloat16() if is_plain_cpu(states) and _cpu_is_in_bf16() else states


class Linear(nn.Linear):
    """A linear layer that takes the processor's faster library for fp32."""

    def forward(self, values: Tensor) -> Tensor:
        in_fp32 = values.dtype == self.weight.dtype == torch.float32
        if is_plain_cpu(values) and in_fp32 and onednn_is_faster() and not _cpu_is_in_bf16():
            return _OneDnnLinear.apply(values, self.weight, self.bias)
        return super().forward(values)


class _OneDnnLinear(torch.autograd.Function):
    """torch's own backward pass for oneDNN fails where a training phase cuts the gradient off."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(values, weight)
        ctx.set_materialize_grads(False)
        return functional.linear(values.to_mkldnn(), weight, bias).to_dense()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None) -> tuple[Tensor | None, ...]:
        if gradient is None:
            return None, None, None
        (values, weight), wanted = ctx.saved_tensors, ctx.needs_input_grad
        found = torch.ops.aten.mkldnn_linear_backward(
            values.to_mkldnn(), gradient.to_mkldnn(), weight, wanted
        )
        return tuple(
            own.to_dense() if needed else None for own, needed in zip(found, wanted, strict=True)
        )


def replace_linear(transformer: nn.Module) -> None:
    """Makes each linear layer a `Linear`. Its weights and their names stay."""
    for module in transformer.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear


def is_plain_cpu(tensor: Tensor) -> bool:
    """Returns whether the tensor is on the CPU, and no graph is being recorded."""
    if not hasattr(torch, "compiler"):
        return False
    recording = (
        torch.compiler.is_compiling() or torch.jit.is_tracing() or type(tensor) is not Tensor
    )
    return not recording and tensor.device.type == "cpu"


def _cpu_is_in_bf16() -> bool:
    return torch.is_autocast_enabled("cpu")


def processor() -> Mapping[str, Any]:
    """Returns what the processor can do, or nothing under a torch that does not tell."""
    return getattr(torch.cpu, "get_capabilities", dict)()
