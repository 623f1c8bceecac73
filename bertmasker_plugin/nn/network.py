"""BertMasker (Yuan, Zhao, Qin and Liu), from piece ids to logits."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.additions.masked_language import MaskedLanguage
from bertmasker_plugin.nn.descriptors import DescriptorMixture, DomainDescriptors
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.fitted_gates.counting import CountingGate
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import MLP, reverse_gradient
from bertmasker_plugin.nn.masking import GateSettings, GumbelGate, Mask
from bertmasker_plugin.nn.pooling import attend, domain_clue

GateBuilder = Callable[[GateSettings], nn.Module | None]


class Logits(NamedTuple):
    """The five classifiers, or None for those of an ablated part.

    Shape: (batch, domains) for the first two, else (batch, classes).
    """

    shared_domain: Tensor | None
    private_domain: Tensor | None
    sentiment: Tensor
    shared_sentiment: Tensor | None
    private_sentiment: Tensor | None


class NetworkOutput(NamedTuple):
    logits: Logits
    shared_mask: Mask | None
    private_mask: Mask | None
    attention: Tensor | None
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
        shared_gate: GateBuilder = GumbelGate,
        private_gate: GateBuilder = GumbelGate,
        shared_part: bool = True,
        private_part: bool = True,
        first_pass_layers: int | None = None,
        second_pass_layers: int | None = None,
        infer_domain: bool = False,
        language_head: MaskedLanguage | None = None,
    ) -> None:
        """The defaults give the paper's network. What a setting leaves unused is not built."""
        super().__init__()
        width = encoder.output_size
        sizes = dict(state_size=width, descriptor_size=descriptor_size, hidden_size=hidden_size)
        settings = GateSettings(width, descriptor_size, hidden_size, temperature, num_domains)

        def head(output_size: int, input_size: int = width) -> MLP:
            return MLP(input_size=input_size, hidden_size=hidden_size, output_size=output_size)

        self.encoder = encoder
        descriptors = DomainDescriptors(num_domains=num_domains, size=descriptor_size)
        mixture = DescriptorMixture(**sizes)
        shared = shared_gate(settings) if shared_part else None
        private = private_gate(settings._replace(private=True)) if private_part else None
        self.descriptors = descriptors if _reads_states(shared) or _reads_states(private) else None
        self.mixture = mixture if _reads_states(private) else None
        self.shared_gate, self.private_gate = shared, private
        self.shared_domain_head = head(num_domains) if shared_part else None
        self.private_domain_head = head(num_domains) if private_part else None
        self.sentiment_head = head(num_classes, (shared_part + private_part) * width)
        self.shared_sentiment_head = head(num_classes) if shared_part else None
        self.private_sentiment_head = head(num_classes) if private_part else None
        self.domain_guesser = head(num_domains) if infer_domain else None
        self.language_head = language_head
        self._shared_part, self._private_part = shared_part, private_part
        self._needs_first_pass = private_part or infer_domain or _reads_states(shared)
        self._first_pass_layers, self._second_pass_layers = first_pass_layers, second_pass_layers

    @property
    def counting_gates(self) -> list[CountingGate]:
        return [g for g in (self.shared_gate, self.private_gate) if isinstance(g, CountingGate)]

    def forward(self, inputs: Inputs, embeddings: Tensor | None = None) -> NetworkOutput:
        """`embeddings` stands in for those of `inputs.ids`."""
        if embeddings is None:
            embeddings = self.encoder.embed(inputs.ids)
        states = guess = descriptor = mixture = None
        if self._needs_first_pass:
            # Equation 1. Shape: (batch, pieces, hidden)
            states = self.encoder(embeddings, inputs.present, self._first_pass_layers)
            guess = self._guess_domain(states, inputs)
            if self.descriptors is not None:
                # Shape: (batch, descriptor)
                descriptor = self.descriptors(inputs.domain, guess)
                if self.mixture is not None:
                    # Equations 5 to 9. Shape: (batch, descriptor)
                    mixture = self.mixture(states[:, 0], descriptor, self.descriptors.table)

        # Equations 2 to 4, with the descriptor and with the mixture.
        shared_mask = _choose(self.shared_gate, states, descriptor, inputs)
        private_mask = _choose(self.private_gate, states, mixture, inputs)

        shared = private = clue = attention = language_loss = None
        if self._shared_part:
            # Section 3.4. Shape: (batch, hidden)
            shared, language_loss = self._second_pass(embeddings, states, shared_mask, inputs)
        if self._private_part and states is not None:
            # Equations 14 to 17. Shape: (batch, hidden)
            chosen = private_mask.chosen if private_mask else (inputs.word_key > 0).float()
            clue = domain_clue(states, chosen)
            private, attention = attend(states, clue, inputs.present)

        both = torch.cat([part for part in (shared, private) if part is not None], dim=-1)
        logits = Logits(
            # Equations 10 and 11.
            shared_domain=_apply(self.shared_domain_head, _apply(reverse_gradient, shared)),
            # Equation 11 on the clue.
            private_domain=_apply(self.private_domain_head, clue),
            # Equations 18 and 19.
            sentiment=self.sentiment_head(both),
            # Equation 19 on each part alone.
            shared_sentiment=_apply(self.shared_sentiment_head, shared),
            private_sentiment=_apply(self.private_sentiment_head, private),
        )
        return NetworkOutput(logits, shared_mask, private_mask, attention, guess, language_loss)

    def _second_pass(
        self, embeddings: Tensor, first: Tensor | None, mask: Mask | None, inputs: Inputs
    ) -> tuple[Tensor, Tensor | None]:
        """[CLS] of the masked text, and the masked-language loss."""
        encoder, head, layers = self.encoder, self.language_head, self._second_pass_layers
        chosen = mask.chosen if mask else torch.zeros_like(embeddings[..., 0])
        if head is None or not self.training:
            if mask is None and first is not None and layers == self._first_pass_layers:
                return first[:, 0], None
            masked = encoder.substitute_mask(embeddings, chosen)
            return encoder(masked, inputs.present, layers, only_first=True)[:, 0], None
        # To predict the gate's words would teach the shared part the domain again.
        allowed = (inputs.word_key > 0) & (chosen == 0)
        ids, targets = head.corrupt(inputs.ids, allowed, mask_id=encoder.mask_id)
        masked = encoder.substitute_mask(encoder.embed(ids), chosen)
        states = encoder(masked, inputs.present, layers)
        return states[:, 0], head(states[targets], encoder.table, inputs.ids[targets])

    def _guess_domain(self, states: Tensor, inputs: Inputs) -> Tensor | None:
        if self.domain_guesser is None:
            return None
        # Detached, so that the encoder is not rewarded for the domain that the adversary removes.
        logits = self.domain_guesser(domain_clue(states.detach(), inputs.present.float()))
        # The head corrects the word counts, which know the domains before a short run has.
        gates = self.counting_gates
        return logits + gates[0].domain_evidence(inputs) if gates else logits


def _reads_states(gate: nn.Module | None) -> bool:
    return gate is not None and getattr(gate, "reads_states", True)


def _choose(gate: nn.Module | None, *arguments: object) -> Mask | None:
    return None if gate is None else gate(*arguments)


def _apply(layer: Callable[[Tensor], Tensor] | None, features: Tensor | None) -> Tensor | None:
    return None if layer is None or features is None else layer(features)
