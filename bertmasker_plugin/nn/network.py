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
from bertmasker_plugin.nn.layers import MLP
from bertmasker_plugin.nn.masking import GateSettings, GumbelGate, Mask
from bertmasker_plugin.nn.parts import FirstPass, PrivatePart, SharedPart, reads_lower_states
from bertmasker_plugin.nn.pooling import domain_clue
from bertmasker_plugin.nn.readout.layer import Readout, summary

GateBuilder = Callable[[GateSettings], nn.Module | None]


class NetworkOutput(NamedTuple):
    """A part or a gate that is left out has no entries."""

    logits: dict[str, Tensor]
    """Named as the losses. Shape: (batch, domains) or (batch, classes)"""
    masks: dict[str, Mask]
    """`shared` and `private`."""
    extras: dict[str, Tensor]
    """The first pass's `states`, `attention`, the `inferred_domain`'s logits, `language_loss`."""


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
        readout: Readout | None = None,
    ) -> None:
        """The defaults give the paper's network. What a setting leaves unused is not built."""
        super().__init__()
        width = encoder.output_size
        sizes = dict(state_size=width, descriptor_size=descriptor_size, hidden_size=hidden_size)
        settings = GateSettings(width, descriptor_size, hidden_size, temperature, num_domains)

        def head(output_size: int, input_size: int = width) -> MLP:
            return MLP(input_size=input_size, hidden_size=hidden_size, output_size=output_size)

        # Archives know the layers by these names, and checkpoints by this order.
        self.encoder = encoder
        descriptors = DomainDescriptors(num_domains=num_domains, size=descriptor_size)
        mixture = DescriptorMixture(**sizes)
        shared = shared_gate(settings) if shared_part else None
        private = private_gate(settings._replace(private=True)) if private_part else None
        self.descriptors = descriptors if _reads_states(shared) or _reads_states(private) else None
        self.mixture = mixture if _reads_states(private) else None
        self.shared_gate, self.private_gate = shared, private
        names = ["shared"] * shared_part + ["private"] * private_part
        # Beside a readout, the second pass runs only for what learns from it.
        learners = [own for own in (shared, language_head) if own and _learns(own)]
        self._reads_once = readout is not None and not learners
        for name in ["private"] * private_part if self._reads_once else names:
            self.add_module(f"{name}_domain_head", head(num_domains))
        self.sentiment_head = None if readout else head(num_classes, len(names) * width)
        for name in [] if self._reads_once else names:
            self.add_module(f"{name}_sentiment_head", head(num_classes))
        self.domain_guesser = head(num_domains) if infer_domain else None
        self.language_head = language_head
        self.readout = readout

        self._needs_first_pass = any([private_part, infer_domain, _reads_states(shared), readout])
        self._first_pass_layers = first_pass_layers
        self._needs_lower_states = reads_lower_states(shared) or reads_lower_states(private)
        if self._needs_lower_states:
            encoder.freeze_lower()
        self._parts: dict[str, SharedPart | PrivatePart] = {}
        if shared_part:
            alike = self._needs_first_pass and first_pass_layers == second_pass_layers
            self._parts["shared"] = SharedPart(
                encoder,
                shared,
                *self._heads("shared"),
                language_head,
                second_pass_layers,
                repeats_first_pass=alike and shared is None,
            )
        if private_part:
            self._parts["private"] = PrivatePart(
                self.descriptors, self.mixture, private, *self._heads("private")
            )

    def forward(self, inputs: Inputs, embeddings: Tensor | None = None) -> NetworkOutput:
        """`embeddings` stands in for those of `inputs.ids`."""
        # Section 3.2.
        first, extras = self._first_pass(inputs, embeddings)
        logits = {}
        if self.readout:
            found = summary(first.states, inputs, mask_id=self.encoder.mask_id)
            logits["sentiment"] = self.readout(found)
        if self._reads_once:
            return self._explained(logits, first, inputs, extras)
        # Section 3.3.
        masks = {name: part.choose(first, inputs) for name, part in self._parts.items()}
        # Sections 3.4 and 3.5.
        features = []
        for name, part in self._parts.items():
            reading = part.read(first, masks[name].chosen, inputs)
            features.append(reading.features)
            logits[f"{name}_domain"] = reading.domain_logits
            logits[f"{name}_sentiment"] = reading.sentiment_logits
            extras.update(reading.extras)
        if self.sentiment_head:
            # Equations 18 and 19. Shape: (batch, classes)
            logits["sentiment"] = self.sentiment_head(torch.cat(features, dim=-1))
        return NetworkOutput(logits, self._gated(masks), extras)

    def _explained(
        self, logits: dict[str, Tensor], first: FirstPass, inputs: Inputs, extras: dict[str, Tensor]
    ) -> NetworkOutput:
        """With one pass, the parts add their masks and change no verdict."""
        first = first._replace(states=first.states.detach())
        masks = {name: part.choose(first, inputs) for name, part in self._parts.items()}
        if "private" in masks:
            reading = self._parts["private"].read(first, masks["private"].chosen, inputs)
            logits["private_domain"], extras = reading.domain_logits, extras | reading.extras
        return NetworkOutput(logits, self._gated(masks), extras)

    def _gated(self, masks: dict[str, Mask]) -> dict[str, Mask]:
        return {name: masks[name] for name, part in self._parts.items() if part.gate is not None}

    @property
    def counting_gates(self) -> list[CountingGate]:
        return [g for g in (self.shared_gate, self.private_gate) if isinstance(g, CountingGate)]

    def _first_pass(
        self, inputs: Inputs, embeddings: Tensor | None
    ) -> tuple[FirstPass, dict[str, Tensor]]:
        encoder, layers, own = self.encoder, self._first_pass_layers, embeddings is None
        embeddings = encoder.embed(inputs.ids) if embeddings is None else embeddings
        states = descriptor = lower = embeddings.new_empty(0)
        extras = {}
        if self._needs_lower_states:
            # Of the text itself, so that other embeddings leave the masks as they are.
            lower = encoder.lower_states(
                embeddings if own else encoder.embed(inputs.ids), inputs.present
            )
        # Equation 1. Shape: (batch, pieces, hidden)
        if self._needs_first_pass and self._needs_lower_states and own:
            states = encoder.continued(lower, embeddings, inputs.present, layers)
        elif self._needs_first_pass:
            states = encoder(embeddings, inputs.present, layers)
        if self._needs_first_pass:
            extras["states"] = states
        if self.domain_guesser:
            # Detached, so that the encoder gains nothing by the domain that the adversary removes.
            guess = self.domain_guesser(domain_clue(states.detach(), inputs.present.float()))
            # The head corrects the word counts, which know the domains before a short run has.
            counted = [gate.domain_evidence(inputs) for gate in self.counting_gates[:1]]
            extras["inferred_domain"] = sum(counted, guess)
        if self.descriptors:
            # Shape: (batch, descriptor)
            descriptor = self.descriptors(inputs.domain, extras.get("inferred_domain"))
        return FirstPass(embeddings, states, descriptor, lower), extras

    def _heads(self, part: str) -> tuple[nn.Module, nn.Module]:
        """One that the readout replaces passes its features on."""
        domain, sentiment = (f"{part}_{task}_head" for task in ("domain", "sentiment"))
        return getattr(self, domain, nn.Identity()), getattr(self, sentiment, nn.Identity())


def _learns(module: nn.Module) -> bool:
    return any(weight.requires_grad for weight in module.parameters())


def _reads_states(gate: nn.Module | None) -> bool:
    return gate is not None and getattr(gate, "reads_states", True)
