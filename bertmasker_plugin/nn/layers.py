"""Small layers that the equations share."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn


class MLP(nn.Sequential):
    """The paper's MLP (equations 3, 6, 11 and 19): one hidden layer with tanh."""

    def __init__(self, *, input_size: int, hidden_size: int, output_size: int) -> None:
        super().__init__(
            nn.Linear(input_size, hidden_size), nn.Tanh(), nn.Linear(hidden_size, output_size)
        )


class _Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        return features.view_as(features)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return -gradient


def reverse_gradient(features: Tensor) -> Tensor:
    """Equation 10: the identity, with the sign of its gradient flipped."""
    return _Reverse.apply(features)


def resize_buffers(module: nn.Module, state: Mapping[str, Tensor], prefix: str) -> None:
    """Before loading, for tables whose size is known only from the saved ones."""
    for name, table in module.named_buffers():
        if prefix + name in state:
            setattr(module, name, table.new_empty(state[prefix + name].shape))
