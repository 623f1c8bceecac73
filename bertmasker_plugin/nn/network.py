"""BertMasker (Yuan, Zhao, Qin and Liu), from piece ids to logits."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.descriptors import DescriptorMixture, DomainDescriptors
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import MLP, reverse_gradient
from bertmasker_plugin.nn.masking import GumbelGate, Mask
from bertmasker_plugin.nn.pooling import attend, domain_clue


class Logits(NamedTuple):
    """The five classifiers. Shape: (batch, domains) for the first two, else (batch, classes)."""

    shared_domain: Tensor
    private_domain: Tensor
    sentiment: Tensor
    shared_sentiment: Tensor
    private_sentiment: Tensor


class NetworkOutput(NamedTuple):
    logits: Logits
    shared_mask: Mask
    private_mask: Mask
    attention: Tensor
    inferred_domain: Tensor | None
    """Logits of shape (batch, domains), if the network infers the domain."""


class Network(nn.Module):
    def __init__(
        self,
        encoder: Encoder,
        *,
        num_domains: int,
        num_classes: int,
        descriptor_size: int,
        hidden_size: int,
        temperature: float,
        shared_gate: nn.Module | None = None,
        whole_words: bool = False,
        infer_domain: bool = False,
    ) -> None:
        """The last three arguments go beyond the paper."""
        super().__init__()
        width = encoder.output_size
        sizes = dict(state_size=width, descriptor_size=descriptor_size, hidden_size=hidden_size)

        def head(input_size: int, output_size: int) -> MLP:
            return MLP(input_size=input_size, hidden_size=hidden_size, output_size=output_size)

        def gumbel_gate() -> GumbelGate:
            return GumbelGate(temperature=temperature, whole_words=whole_words, **sizes)

        self.encoder = encoder
        self.descriptors = DomainDescriptors(num_domains=num_domains, size=descriptor_size)
        self.mixture = DescriptorMixture(**sizes)
        self.shared_gate = gumbel_gate() if shared_gate is None else shared_gate
        self.private_gate = gumbel_gate()
        self.shared_domain_head = head(width, num_domains)
        self.private_domain_head = head(width, num_domains)
        self.sentiment_head = head(2 * width, num_classes)
        self.shared_sentiment_head = head(width, num_classes)
        self.private_sentiment_head = head(width, num_classes)
        self.domain_guesser = head(width, num_domains) if infer_domain else None

    def forward(self, inputs: Inputs) -> NetworkOutput:
        present = inputs.present
        embeddings = self.encoder.embed(inputs.ids)
        # Equation 1. Shape: (batch, pieces, hidden)
        states = self.encoder(embeddings, present)
        guess = self._guess_domain(states, present)
        # Shape: (batch, descriptor)
        descriptor = self.descriptors(inputs.domain, guess)

        # Equations 2 to 4.
        shared_mask = self.shared_gate(states, descriptor, inputs)
        # Equations 5 to 9, then 2 to 4 with the mixture.
        mixture = self.mixture(states[:, 0], descriptor, self.descriptors.table)
        private_mask = self.private_gate(states, mixture, inputs)

        # Section 3.4: the second pass. Shape: (batch, hidden)
        masked = self.encoder.substitute_mask(embeddings, shared_mask.chosen)
        shared = self.encoder(masked, present)[:, 0]

        # Equations 14 to 17. Shape: (batch, hidden)
        clue = domain_clue(states, private_mask.chosen)
        private, attention = attend(states, clue, present)

        logits = Logits(
            # Equations 10 and 11.
            shared_domain=self.shared_domain_head(reverse_gradient(shared)),
            # Equation 11 on the clue.
            private_domain=self.private_domain_head(clue),
            # Equations 18 and 19.
            sentiment=self.sentiment_head(torch.cat([shared, private], dim=-1)),
            # Equation 19 on each part alone.
            shared_sentiment=self.shared_sentiment_head(shared),
            private_sentiment=self.private_sentiment_head(private),
        )
        return NetworkOutput(logits, shared_mask, private_mask, attention, guess)

    def _guess_domain(self, states: Tensor, present: Tensor) -> Tensor | None:
        if self.domain_guesser is None:
            return None
        # Detached, so that the encoder is not rewarded for the domain that the adversary removes.
        return self.domain_guesser(domain_clue(states.detach(), present.float()))
