"""What a network returns."""

from typing import NamedTuple

from torch import Tensor

from bertmasker_plugin.nn.masking import Mask


class NetworkOutput(NamedTuple):
    """A part or a gate that the network lacks has no entry."""

    logits: dict[str, Tensor]
    """They are named as the losses are. Shape: (batch, domains) or (batch, classes)"""
    masks: dict[str, Mask]
    """The choices of the `shared` and the `private` gate."""
    states: Tensor
    """The states of the unmasked text. Shape: (batch, pieces, hidden)"""
    attention: Tensor | None = None
    """The weights of equation 16. Shape: (batch, pieces)"""
    inferred_domain: Tensor | None = None
    """The logits of the domain's guesser. Shape: (batch, domains)"""
    language_loss: Tensor | None = None
    """The masked-language loss, in training."""
