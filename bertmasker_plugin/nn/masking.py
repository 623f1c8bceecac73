"""The token masking network (equations 2 to 4)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import MLP

_PRIME = 2**31 - 1


class Mask(NamedTuple):
    """Both tensors have shape (batch, pieces), and are 0 where a piece may not be masked."""

    chosen: Tensor
    """Exactly 0 or 1. In training it carries the gradient of the soft sample."""
    probability: Tensor
    """The chance that training samples a 1."""


def straight_through_gumbel(logits: Tensor, *, temperature: float) -> Tensor:
    """Equation 4: (..., 2) logits of keep and mask -> (...) a hard sample with a soft gradient."""
    soft = functional.gumbel_softmax(logits.float(), tau=temperature)[..., 1]
    # The bracket is exactly zero, so the second pass sees exactly [MASK].
    return (soft > 0.5).float() + (soft - soft.detach())


def uniform_by_text(inputs: Inputs, *, salt: int) -> Tensor:
    """Draws from [0, 1) that depend on a text's pieces alone. Shape: (batch, pieces)"""
    places = torch.arange(1, inputs.ids.size(1) + 1, device=inputs.ids.device)
    seed = (inputs.ids * inputs.present * places).sum(dim=1, keepdim=True)
    values = (seed + 48_271 * (2 * places + salt)) % _PRIME
    for _ in range(4):
        values = (values * values + 12_345) % _PRIME
    return values / _PRIME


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

    def __init__(self, settings: GateSettings, *, always_sample: bool = False) -> None:
        super().__init__()
        self.mlp = MLP(
            input_size=settings.state_size + settings.descriptor_size,
            hidden_size=settings.hidden_size,
            output_size=2,
        )
        self._temperature = settings.temperature
        self._always_sample = always_sample
        self._salt = int(settings.private)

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
        elif self._always_sample:
            chosen = (uniform_by_text(inputs, salt=self._salt) < probability).float()
        else:
            chosen = logits.argmax(dim=-1).float()
        return Mask(chosen, probability)


class TopWordsGate(GumbelGate):
    """Beyond the paper: chooses a fixed share of each text's words, so it cannot collapse."""

    def __init__(self, settings: GateSettings, *, mask_rate: float) -> None:
        super().__init__(settings)
        self._mask_rate = mask_rate

    def _choose(self, logits: Tensor, inputs: Inputs) -> Mask:
        # A word's first piece decides for the rest. Shape: (batch, pieces)
        scores, starts = (logits[..., 1] - logits[..., 0]).float(), inputs.word_starts
        free = starts & inputs.maskable
        # Centred, because only the order counts: a common drift would saturate the sigmoid.
        mean = (scores * free).sum(dim=1, keepdim=True) / free.sum(dim=1, keepdim=True).clamp(min=1)
        scores = scores - mean
        if self.training:
            scores = scores + torch.rand_like(scores).logit(eps=1e-6)
        # Whether piece j ranks before piece i, the earlier winning a tie. Shape: (batch, i, j)
        places = torch.arange(scores.size(1), device=scores.device)
        own, other = scores.unsqueeze(2), scores.unsqueeze(1)
        before = (other > own) | ((other == own) & (places < places.unsqueeze(1)))
        rank = (before & free.unsqueeze(1)).sum(dim=2)
        wanted = (self._mask_rate * starts.sum(dim=1, keepdim=True)).round().clamp(min=1)
        chosen = (free & (rank < wanted)).float()
        if self.training:
            soft = (scores / self._temperature).sigmoid()
            chosen = chosen + (soft - soft.detach())
        chosen = chosen.gather(1, inputs.first_piece)
        return Mask(chosen, chosen.detach())
