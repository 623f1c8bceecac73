"""Infers the domain of a text that comes without one."""

from collections.abc import Callable

from torch import Tensor

from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import MLP, Sizes
from bertmasker_plugin.nn.pooling import domain_clue


class DomainGuesser(MLP):
    """A classifier on a text's mean state.

    Args:
        sizes: The widths of the layers, and the number of domains.
        prior: Logits that the classifier corrects. Word counts know the domains before a short
            run has learned them.
    """

    def __init__(self, sizes: Sizes, *, prior: Callable[[Inputs], Tensor] | None = None) -> None:
        super().__init__(
            input_size=sizes.state, hidden_size=sizes.hidden, output_size=sizes.domains
        )
        self._prior = prior

    def forward(self, states: Tensor, inputs: Inputs) -> Tensor:  # type: ignore[override]
        """(batch, pieces, hidden) -> (batch, domains)"""
        # Detached, so that the encoder gains nothing by the domain that the adversary removes.
        logits = super().forward(domain_clue(states.detach(), inputs.present.float()))
        return logits + self._prior(inputs) if self._prior else logits
