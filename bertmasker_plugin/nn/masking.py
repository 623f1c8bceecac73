"""The token masking network (equations 2 to 4)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.encoder import FirstPass
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import MLP


class Mask(NamedTuple):
    """A gate's choice.

    Both tensors have shape (batch, pieces), and are 0 where a piece may not be masked.
    """

    chosen: Tensor
    """Exactly 0 or 1. In training it carries the gradient of the soft sample."""
    probability: Tensor
    """The chance that training samples a 1."""


def straight_through_gumbel(logits: Tensor, *, temperature: float) -> Tensor:
    """Equation 4: (..., 2) logits of keep and mask -> (...) a hard sample with a soft gradient."""
    soft = functional.gumbel_softmax(logits.float(), tau=temperature)[..., 1]
    # The bracket is exactly zero, so the second pass sees exactly [MASK].
    return (soft > 0.5).float() + (soft - soft.detach())


class GateSettings(NamedTuple):
    """What a gate may need to know of the network."""

    state_size: int
    descriptor_size: int
    hidden_size: int
    temperature: float
    num_domains: int
    private: bool = False
    """Whether the gate serves the private part."""


class GumbelGate(nn.Module):
    """Chooses domain-related pieces: by sampling in training, by argmax otherwise."""

    def __init__(self, settings: GateSettings) -> None:
        super().__init__()
        self.mlp = MLP(
            input_size=settings.state_size + settings.descriptor_size,
            hidden_size=settings.hidden_size,
            output_size=2,
        )
        self._temperature = settings.temperature

    def forward(self, states: Tensor, descriptor: Tensor, inputs: Inputs) -> Mask:
        # Equation 2. Shape: (batch, pieces, hidden + descriptor)
        joined = torch.cat([states, descriptor.unsqueeze(1).expand(-1, states.size(1), -1)], dim=-1)
        # Equations 3 and 4. Shape: (batch, pieces)
        chosen, probability = self._choose(self.mlp(joined), inputs)
        # The masking constraints of section 3.3.
        return Mask(chosen * inputs.maskable, probability * inputs.maskable)

    def _choose(self, logits: Tensor, inputs: Inputs) -> Mask:
        probability = logits.softmax(dim=-1)[..., 1]
        if self.training:
            chosen = straight_through_gumbel(logits, temperature=self._temperature)
        else:
            chosen = logits.argmax(dim=-1).float()
        return Mask(chosen, probability)


class Gates:
    """A network's two gates, and what each of them reads.

    A gate maps (states, descriptor, inputs) to a `Mask`. It reads the first pass's last states and
    a descriptor, unless it says `reads_states = False` or `reads_lower_states = True`.

    Args:
        shared: The gate whose words the second pass hides, or None.
        private: The gate whose words make the private query, or None.
    """

    def __init__(self, shared: nn.Module | None, private: nn.Module | None) -> None:
        self.shared, self.private = shared, private
        self.present = [gate for gate in (shared, private) if gate is not None]
        on_states = [gate for gate in self.present if getattr(gate, "reads_states", True)]
        self._on_lower = [g for g in self.present if getattr(g, "reads_lower_states", False)]
        self.need_descriptors = bool(on_states)
        self.need_mixture = private in on_states
        self.need_lower_states = bool(self._on_lower)

    def run(self, gate: nn.Module, first: FirstPass, descriptor: Tensor, inputs: Inputs) -> Mask:
        """Returns the choice of one of the two gates, from the states that it reads."""
        states = first.lower_states if gate in self._on_lower else first.states
        return gate(states, descriptor, inputs)
