"""Small layers that the equations share."""

from collections.abc import Mapping
from typing import NamedTuple

from torch import Tensor, nn


class MLP(nn.Sequential):
    """The paper's MLP (equations 3, 6, 11 and 19): one hidden layer with tanh."""

    def __init__(self, *, input_size: int, hidden_size: int, output_size: int) -> None:
        super().__init__(
            nn.Linear(input_size, hidden_size), nn.Tanh(), nn.Linear(hidden_size, output_size)
        )


class Sizes(NamedTuple):
    """The widths of a network's layers, and the numbers of its domains and classes."""

    state: int
    descriptor: int
    hidden: int
    domains: int
    classes: int

    def head(self, outputs: int, *, inputs: int = 1) -> MLP:
        """Returns a new classifier that reads `inputs` states side by side."""
        return MLP(input_size=inputs * self.state, hidden_size=self.hidden, output_size=outputs)


def resize_buffers(module: nn.Module, state: Mapping[str, Tensor], prefix: str) -> None:
    """Gives the module's buffers the shapes that they have in `state`, so that it can be loaded."""
    for name, table in module.named_buffers():
        if prefix + name in state:
            setattr(module, name, table.new_empty(state[prefix + name].shape))
