"""The `pooled` baseline: the encoder, fine-tuned plainly on all domains together."""

from typing import Any

from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.layers import MLP
from bertmasker_plugin.nn.objective import cross_entropy
from bertmasker_plugin.nn.readout.layer import Readout


@Model.register("pooled")
class Pooled(EncoderModel):
    """Classifies one pass with a readout, or with an MLP of width `hidden_size` on [CLS]."""

    def __init__(self, vocab: Vocabulary, hidden_size: int = 200, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.encoder = self._build_encoder()
        width, classes = self.encoder.output_size, len(self.labels)
        self.head = (
            Readout(state_size=width, num_classes=classes)
            if self._has_readout
            else MLP(input_size=width, hidden_size=hidden_size, output_size=classes)
        )

    def forward(
        self, text: dict[str, Tensor], label: Tensor, domain: Tensor, metadata: list[dict[str, Any]]
    ) -> dict[str, Tensor]:
        # Shape: (batch, classes)
        logits = self._classify(Inputs(**text, domain=domain), self.encoder.embed(text["ids"]))
        self.scores.add_predictions(logits, label, metadata)
        loss = cross_entropy(logits, label, self.class_weights)
        self.scores.add_loss("sentiment", loss, label)
        return {"loss": loss, "probs": self._probs(logits)}

    @property
    def _steps_are_alike(self) -> bool:
        return type(self) is Pooled

    def _with_states(self, inputs: Inputs) -> tuple[dict[str, Tensor], Tensor]:
        states = self.encoder.read(inputs.ids, inputs.present).states
        return {"probs": self._probs(self._logits(states, inputs))}, states

    def _classify(self, inputs: Inputs, embeddings: Tensor) -> Tensor:
        states = self.encoder(embeddings, inputs.present, only_first=not self._has_readout)
        return self._logits(states, inputs)

    def _logits(self, states: Tensor, inputs: Inputs) -> Tensor:
        if isinstance(self.head, Readout):
            return self.head.classify(states, inputs, mask_id=self.encoder.mask_id)
        return self.head(states[:, 0])
