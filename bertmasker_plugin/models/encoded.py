"""What the models on a transformer share."""

import logging
from functools import partial
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary
from torch import Tensor

from bertmasker_plugin.data import pretrained
from bertmasker_plugin.data.assets import Assets
from bertmasker_plugin.data.encoders import profile_by_name
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.base import ReviewModel
from bertmasker_plugin.nn.additions.contributions import contributions
from bertmasker_plugin.nn.additions.explainer import estimate
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.readout.layer import Readout

logger = logging.getLogger(__name__)


class EncoderModel(ReviewModel):
    """A model on a transformer. docs/configs.md describes the arguments."""

    explainer: Tensor | None

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: str,
        freeze_encoder: bool = False,
        trained_layers: Optional[int] = None,
        encoder_dropout: Optional[float] = None,
        bf16: Optional[bool] = None,
        encoder_layers: Optional[int] = None,
        bf16_weights: bool = False,
        int8: bool = False,
        readout: bool = False,
        cuda_graphs: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, encoder=encoder, **kwargs)
        check_layers("trained_layers", trained_layers)
        check_layers("encoder_layers", encoder_layers)
        self._encoder_name = encoder
        self._has_readout = readout
        self._cuda_graphs = cuda_graphs
        self.readout_layers: int | None = None
        self._weights_from = encoder if self._load_weights else None
        # It is fitted after the last weights are saved, and so lies among the assets.
        weights = Assets(self.serialization_dir, encoder=encoder).explainer
        self.register_buffer("explainer", weights and torch.tensor(weights), persistent=False)
        # A subclass calls this once, and places the encoder where it belongs.
        self._build_encoder = partial(
            build_encoder,
            encoder,
            self.serialization_dir,
            weights_from=self._weights_from,
            dropout=encoder_dropout,
            frozen=freeze_encoder,
            trained_layers=trained_layers,
            bf16=bf16,
            layers=encoder_layers,
            bf16_weights=bf16_weights,
            int8=int8,
        )

    @property
    def text_encoder(self) -> Encoder:
        return next(module for module in self.modules() if isinstance(module, Encoder))

    @property
    def can_be_replayed(self) -> bool:
        """Whether a CUDA graph, which repeats a step's kernels without its Python, may train it."""
        plain = self.text_encoder.is_bert and not self._has_readout
        return self._cuda_graphs and plain and self._steps_are_alike

    @property
    def _steps_are_alike(self) -> bool:
        """Whether it is known to run the same kernels on all batches of one shape and phase."""
        return False

    @property
    def readout_layer(self) -> Readout | None:
        return next((module for module in self.modules() if isinstance(module, Readout)), None)

    def explainer_features(
        self, text: dict[str, Tensor], domain: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Returns the results, and what the explainer reads: each piece's embedding and state."""
        results, states = self._with_states(Inputs(**text, domain=domain))
        embeddings = self.text_encoder.embed(text["ids"])
        return results, torch.cat([embeddings, states], dim=-1)

    def _with_states(self, inputs: Inputs) -> tuple[dict[str, Tensor], Tensor]:
        """Returns the results, and the states of the unmasked text."""
        raise NotImplementedError

    def predict(self, text: dict[str, Tensor], domain: Tensor) -> dict[str, Tensor]:
        return self._with_states(Inputs(**text, domain=domain))[0]

    def predict_with_contributions(
        self, text: dict[str, Tensor], domain: Tensor, steps: int, *, by_gradients: bool
    ) -> dict[str, Tensor]:
        if by_gradients or self.explainer is None:
            return super().predict_with_contributions(text, domain, steps, by_gradients=True)
        results, features = self.explainer_features(text, domain)
        weights, words = self.explainer / self.calibration_temperature, text["word_key"] > 0
        estimated = estimate(features, weights, probs=results["probs"], pieces=words)
        return results | {"contribution": estimated}

    def _classify(self, inputs: Inputs, embeddings: Tensor) -> Tensor:
        """Returns the sentiment logits, with `embeddings` in place of those of the ids."""
        raise NotImplementedError

    def logits_when_hidden(self, inputs: Inputs, hidden: Tensor) -> Tensor:
        """Returns the logits when each piece is turned into [MASK] by `hidden`, from 0 to 1."""
        encoder = self.text_encoder
        blend = encoder.substitute_mask(encoder.embed(inputs.ids).detach(), hidden)
        return self._classify(inputs, blend) / self.calibration_temperature

    def integrated_gradients(
        self, text: dict[str, Tensor], domain: Tensor, label: Tensor, steps: int
    ) -> Tensor:
        classify = partial(self.logits_when_hidden, Inputs(**text, domain=domain))
        return contributions(classify, label=label, pieces=text["word_key"] > 0, steps=steps)


def build_encoder(
    name: str,
    folder: str | None,
    *,
    weights_from: str | None,
    dropout: float | None,
    layers: int | None = None,
    **settings: Any,
) -> Encoder:
    """Returns the encoder `name`, whose architecture and tokenizer are assets of the run `folder`.

    `settings` go to `Encoder`, and the other arguments to `pretrained.build_transformer`.
    """
    assets = Assets(folder, encoder=name)
    architecture = assets.get("architecture", lambda: pretrained.fetch_architecture(name))
    transformer = pretrained.build_transformer(
        architecture, weights_from=weights_from, dropout=dropout, layers=layers
    )
    if weights_from is not None:
        revision = assets.get("revision", lambda: pretrained.fetch_revision(name))
        if revision and (measured := profile_by_name(name).revision) not in (None, revision):
            logger.warning(
                "%s is at revision %s, and our figures are for %s. Results may differ.",
                *(name, revision, measured),
            )
    mask_id = assets.get("tokenizer", lambda: pretrained.fetch_tokenizer(name))["mask_id"]
    return Encoder(transformer, mask_id=mask_id, **settings)


def check_layers(key: str, layers: int | None) -> None:
    """Raises an InputError, which names the config's `key`, if `layers` is below 1."""
    if layers is not None and layers < 1:
        raise InputError(f"{key} is {layers}. Choose 1 or more, or null for all.")
