"""What the paper's model and our one-pass model share: gates, phases, losses and metrics."""

from collections.abc import Callable
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary
from torch import Tensor

from bertmasker_plugin.errors import InputError, require
from bertmasker_plugin.models.encoded import EncoderModel, check_layers
from bertmasker_plugin.models.gates import Gate, Gumbel
from bertmasker_plugin.nn import objective
from bertmasker_plugin.nn.additions.domain_guesser import DomainGuesser
from bertmasker_plugin.nn.fitted_gates.counting import CountingGate
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import Sizes
from bertmasker_plugin.nn.masking import Gates, GateSettings
from bertmasker_plugin.nn.outputs import NetworkOutput
from bertmasker_plugin.nn.phases import Phase, Schedule

# Gradient checks run a batch or two in training mode without a trainer.
_UNATTENDED_BATCHES = 3


class GatedModel(EncoderModel):
    """A subclass gives `parts` to its network. docs/configs.md describes the arguments."""

    network: Any

    def __init__(
        self,
        vocab: Vocabulary,
        descriptor_size: int = 200,
        hidden_size: int = 200,
        temperature: float = 1.0,
        loss_weights: Optional[dict[str, float]] = None,
        domain_steps: int = 2000,
        sentiment_steps: int = 3000,
        shared_gate: Optional[Gate] = None,
        private_gate: Optional[Gate] = None,
        shared_part: bool = True,
        private_part: bool = True,
        first_pass_layers: Optional[int] = None,
        infer_domain: bool = False,
        compile: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if temperature <= 0:
            raise InputError(f"temperature is {temperature}. Choose a value above 0.")
        if not (shared_part or private_part):
            raise InputError("shared_part and private_part are both false. Keep at least one.")
        if compile:
            require("torch", "2.6", to="compile the network")
        check_layers("first_pass_layers", first_pass_layers)
        self.loss_weights = objective.PAPER_WEIGHTS | (loss_weights or {})
        if unknown := self.loss_weights.keys() - objective.PAPER_WEIGHTS.keys():
            raise InputError(
                f"loss_weights has no {', '.join(sorted(unknown))}. "
                f"The losses are {', '.join(objective.PAPER_WEIGHTS)}."
            )

        encoder = self._build_encoder()
        domains = max(len(self.domains), 1)
        sizes = Sizes(encoder.output_size, descriptor_size, hidden_size, domains, len(self.labels))
        settings = GateSettings(sizes.state, descriptor_size, hidden_size, temperature, domains)
        gates = Gates(
            (shared_gate or Gumbel()).build(settings) if shared_part else None,
            (private_gate or Gumbel()).build(settings._replace(private=True))
            if private_part
            else None,
        )
        if gates.need_lower_states:
            encoder.freeze_lower()
        self.fitted_gates = [gate for gate in gates.present if isinstance(gate, CountingGate)]
        prior = self.fitted_gates[0].domain_evidence if self.fitted_gates else None
        guesser = DomainGuesser(sizes, prior=prior) if infer_domain and self.domains else None
        self.parts: dict[str, Any] = {
            "encoder": encoder,
            "sizes": sizes,
            "gates": gates,
            "private_part": private_part,
            "domain_guesser": guesser,
        }
        self.has_shared_part, self.readout_layers = shared_part, first_pass_layers
        self._steps = {"domain_steps": domain_steps, "sentiment_steps": sentiment_steps}
        self._compiles = compile
        self.has_callback, self._unattended_batches = False, 0

    def _set_network(self, network: Any) -> None:
        self.network = network
        self.schedule = Schedule(**self._steps)
        # Of the function, not the module, so that the weights keep their names.
        self._compiled = torch.compile(network.forward, dynamic=True) if self._compiles else None

    @property
    def _run(self) -> Callable[..., NetworkOutput]:
        return self._compiled if self._compiled and self.training else self.network

    @property
    def _phase(self) -> Phase:
        """Outside training it is the joint one, so that every epoch's loss is comparable."""
        phase = self.schedule.phase if self.training else Phase.JOINT
        if self.has_callback or not self.training:
            return phase
        remedy = 'Add {"type": "bertmasker"} to trainer.callbacks.'
        if not all(gate.is_fitted for gate in self.fitted_gates):
            raise InputError(f"Nothing counts the words for the gate. {remedy}")
        self._unattended_batches += phase is not Phase.JOINT
        if self._unattended_batches > _UNATTENDED_BATCHES:
            raise InputError(f"Nothing advances the training phases. {remedy}")
        return phase

    def _scored_losses(
        self, output: NetworkOutput, inputs: Inputs, label: Tensor, metadata: list[dict[str, Any]]
    ) -> dict[str, Tensor]:
        """Returns the losses of equation 22, and adds the batch to the metrics."""
        domain = inputs.domain
        losses = objective.compute_losses(
            output.logits, label=label, domain=domain, class_weights=self.class_weights
        )
        self.scores.add_predictions(output.logits["sentiment"], label, metadata)
        self.scores.add_masks(inputs._asdict(), output.masks)
        for name, loss in losses.items():
            target = domain if name in objective.DOMAIN_LOSSES else label
            self.scores.add_loss(name, loss, target)
            self.scores.add_accuracy(name, output.logits[name], target)
        return losses

    def _guessing_loss(self, output: NetworkOutput, domain: Tensor) -> Any:
        """It trains the domain's guesser alone, so it needs no weight and no phase."""
        if (guess := output.inferred_domain) is None:
            return 0
        self.scores.add_accuracy("inferred_domain", guess, domain)
        return objective.cross_entropy(guess, domain)

    def train(self, mode: bool = True) -> "GatedModel":
        self.scores.pause_recent(not mode)
        return super().train(mode)

    def _with_states(self, inputs: Inputs) -> tuple[dict[str, Tensor], Tensor]:
        output = self.network(inputs)
        return self._results(output), output.states

    def _results(self, output: NetworkOutput) -> dict[str, Tensor]:
        # Equation 20. Shape: (batch, classes)
        results = {"probs": self._probs(output.logits["sentiment"])}
        # Shape: (batch, pieces)
        results |= {f"{name}_mask": mask.chosen for name, mask in output.masks.items()}
        if output.attention is not None:
            results["attention"] = output.attention
        if output.inferred_domain is not None:
            # Shape: (batch, domains)
            results["domain_probs"] = output.inferred_domain.softmax(dim=-1)
        return results

    def _classify(self, inputs: Inputs, embeddings: Tensor) -> Tensor:
        return self.network.sentiment_logits(inputs, embeddings)
