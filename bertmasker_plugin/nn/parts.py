"""The shared part and the private part. Each chooses pieces, and then reads the text by them.

They borrow their layers from the network, under whose names archives and configs know them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.additions.masked_language import MaskedLanguage
from bertmasker_plugin.nn.descriptors import DomainDescriptors
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import reverse_gradient
from bertmasker_plugin.nn.masking import Mask
from bertmasker_plugin.nn.pooling import attend, domain_clue


class FirstPass(NamedTuple):
    """What both parts start from. What no part of this network needs is empty."""

    embeddings: Tensor
    states: Tensor
    """Equation 1. Shape: (batch, pieces, hidden)"""
    descriptor: Tensor
    """d_j. Shape: (batch, descriptor)"""
    lower_states: Tensor

    def states_for(self, gate: nn.Module) -> Tensor:
        return self.lower_states if reads_lower_states(gate) else self.states


def reads_lower_states(gate: nn.Module | None) -> bool:
    return getattr(gate, "reads_lower_states", False)


class Reading(NamedTuple):
    features: Tensor
    """h_shared or h_private. Shape: (batch, hidden)"""
    domain_logits: Tensor
    sentiment_logits: Tensor
    extras: dict[str, Tensor]


@dataclass(frozen=True)
class SharedPart:
    """Section 3.4: reads the text again, without the pieces that tell its domain."""

    encoder: Encoder
    gate: nn.Module | None
    domain_head: nn.Module
    sentiment_head: nn.Module
    language_head: MaskedLanguage | None
    layers: int | None
    repeats_first_pass: bool
    """With nothing masked, the second pass would give the first one's states."""

    def choose(self, first: FirstPass, inputs: Inputs) -> Mask:
        if self.gate is None:
            nothing = torch.zeros_like(first.embeddings[..., 0])
            return Mask(nothing, nothing)
        # Equations 2 to 4.
        return self.gate(first.states_for(self.gate), first.descriptor, inputs)

    def read(self, first: FirstPass, chosen: Tensor, inputs: Inputs) -> Reading:
        extras = {}
        if self.language_head and self.language_head.training and not self.language_head.idle:
            features, extras["language_loss"] = self.language_head.read(
                self.encoder, chosen, inputs, self.layers
            )
        elif self.repeats_first_pass:
            features = first.states[:, 0]
        else:
            # Equation 1 on X^M. Shape: (batch, hidden)
            masked = self.encoder.substitute_mask(first.embeddings, chosen)
            features = self.encoder(masked, inputs.present, self.layers, only_first=True)[:, 0]
        # Equations 10 and 11.
        domain = self.domain_head(reverse_gradient(features))
        # Equation 19 on this part alone.
        return Reading(features, domain, self.sentiment_head(features), extras)


@dataclass(frozen=True)
class PrivatePart:
    """Section 3.5: looks at the whole text from the pieces that tell its domain."""

    descriptors: DomainDescriptors | None
    mixture: nn.Module | None
    gate: nn.Module | None
    domain_head: nn.Module
    sentiment_head: nn.Module

    def choose(self, first: FirstPass, inputs: Inputs) -> Mask:
        if self.gate is None:
            words = (inputs.word_key > 0).float()
            return Mask(words, words)
        descriptor = first.descriptor
        if self.mixture and self.descriptors:
            # Equations 5 to 9. Shape: (batch, descriptor)
            descriptor = self.mixture(first.states[:, 0], descriptor, self.descriptors.table)
        # Equations 2 to 4.
        return self.gate(first.states_for(self.gate), descriptor, inputs)

    def read(self, first: FirstPass, chosen: Tensor, inputs: Inputs) -> Reading:
        # Equation 14. Shape: (batch, hidden)
        clue = domain_clue(first.states, chosen)
        # Equations 15 to 17. Shape: (batch, hidden)
        features, attention = attend(first.states, clue, inputs.present)
        # Equation 11 on the clue, and equation 19 on this part alone.
        domain, sentiment = self.domain_head(clue), self.sentiment_head(features)
        return Reading(features, domain, sentiment, {"attention": attention})
