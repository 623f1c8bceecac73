"""BertMasker (Yuan, Zhao, Qin and Liu), from piece ids to logits."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.descriptors import DescriptorMixture, DomainDescriptors
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import MLP, reverse_gradient
from bertmasker_plugin.nn.masked_language import MaskedLanguage
from bertmasker_plugin.nn.masking import GateSettings, GumbelGate, Mask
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
    language_loss: Tensor | None
    """In training, if the network has a masked-language head."""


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
        shared_gate: Callable[[GateSettings], nn.Module] = GumbelGate,
        private_gate: Callable[[GateSettings], nn.Module] = GumbelGate,
        first_pass_layers: int | None = None,
        infer_domain: bool = False,
        language_head: MaskedLanguage | None = None,
    ) -> None:
        """The defaults give the paper's network."""
        super().__init__()
        width = encoder.output_size
        sizes = dict(state_size=width, descriptor_size=descriptor_size, hidden_size=hidden_size)
        settings = GateSettings(width, descriptor_size, hidden_size, temperature, num_domains)

        def head(input_size: int, output_size: int) -> MLP:
            return MLP(input_size=input_size, hidden_size=hidden_size, output_size=output_size)

        self.encoder = encoder
        self.descriptors = DomainDescriptors(num_domains=num_domains, size=descriptor_size)
        self.mixture = DescriptorMixture(**sizes)
        self.shared_gate = shared_gate(settings)
        self.private_gate = private_gate(settings)
        self.shared_domain_head = head(width, num_domains)
        self.private_domain_head = head(width, num_domains)
        self.sentiment_head = head(2 * width, num_classes)
        self.shared_sentiment_head = head(width, num_classes)
        self.private_sentiment_head = head(width, num_classes)
        self.domain_guesser = head(width, num_domains) if infer_domain else None
        self.language_head = language_head
        self._first_pass_layers = first_pass_layers

    def forward(self, inputs: Inputs, embeddings: Tensor | None = None) -> NetworkOutput:
        """`embeddings` stands in for those of `inputs.ids`."""
        present = inputs.present
        if embeddings is None:
            embeddings = self.encoder.embed(inputs.ids)
        # Equation 1. Shape: (batch, pieces, hidden)
        states = self.encoder(embeddings, present, self._first_pass_layers)
        guess = self._guess_domain(states, present)
        # Shape: (batch, descriptor)
        descriptor = self.descriptors(inputs.domain, guess)

        # Equations 2 to 4.
        shared_mask = self.shared_gate(states, descriptor, inputs)
        # Equations 5 to 9, then 2 to 4 with the mixture.
        mixture = self.mixture(states[:, 0], descriptor, self.descriptors.table)
        private_mask = self.private_gate(states, mixture, inputs)

        # Section 3.4: the second pass. Shape: (batch, hidden)
        shared, language_loss = self._second_pass(embeddings, shared_mask.chosen, inputs)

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
        return NetworkOutput(logits, shared_mask, private_mask, attention, guess, language_loss)

    def _second_pass(
        self, embeddings: Tensor, chosen: Tensor, inputs: Inputs
    ) -> tuple[Tensor, Tensor | None]:
        encoder, head = self.encoder, self.language_head
        if head is None or not self.training:
            return encoder(encoder.substitute_mask(embeddings, chosen), inputs.present)[:, 0], None
        # To predict the gate's words would teach the shared part the domain again.
        allowed = (inputs.word_key > 0) & (chosen == 0)
        ids, targets = head.corrupt(inputs.ids, allowed, mask_id=encoder.mask_id)
        states = encoder(encoder.substitute_mask(encoder.embed(ids), chosen), inputs.present)
        return states[:, 0], head(states[targets], encoder.table, inputs.ids[targets])

    def _guess_domain(self, states: Tensor, present: Tensor) -> Tensor | None:
        if self.domain_guesser is None:
            return None
        # Detached, so that the encoder is not rewarded for the domain that the adversary removes.
        return self.domain_guesser(domain_clue(states.detach(), present.float()))
