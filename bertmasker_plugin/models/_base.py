"""What the models on a transformer share."""

import logging
from functools import partial
from typing import Any, Optional

from bertmasker_plugin import _needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from bertmasker_plugin import _assets, _fields, _pretrained
from bertmasker_plugin._metrics import Scores
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.contributions import contributions
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.text.reviews import find_domain

logger = logging.getLogger(__name__)

_RARE_CLASS = 0.02


class ReviewModel(Model):
    default_predictor = "bertmasker"

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: str,
        freeze_encoder: bool = False,
        trained_layers: Optional[int] = None,
        load_weights: bool = True,
        encoder_dropout: Optional[float] = None,
        bf16: bool = False,
        held_out_domain: Optional[str] = None,
        class_weights: Optional[dict[str, float]] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.labels = _fields.vocabulary_names(vocab, _fields.LABELS)
        self.domains = _fields.vocabulary_names(vocab, _fields.DOMAINS)
        self._check_data(held_out_domain)
        if config := _assets.run_config(self.serialization_dir):
            _check_config(config)
        self._scores = Scores(domains=self.domains, held_out_domain=held_out_domain)
        self._temperature = _assets.Assets(self.serialization_dir, encoder=encoder).temperature
        self.register_buffer("class_weights", self._weigh(class_weights), persistent=False)
        check_layers("trained_layers", trained_layers)
        self._weights_from = encoder if load_weights else None
        # A subclass calls this once, and places the encoder where it belongs.
        self._build_encoder = partial(
            _build_encoder,
            encoder,
            self.serialization_dir,
            weights_from=self._weights_from,
            dropout=encoder_dropout,
            frozen=freeze_encoder,
            trained_layers=trained_layers,
            bf16=bf16,
        )

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._scores.report(reset=reset, warn=not self.training)

    def make_output_human_readable(self, output_dict: dict[str, Tensor]) -> dict[str, Tensor]:
        # A batch's loss belongs to no single text, and AllenNLP would warn. Saliency needs it.
        if not torch.is_grad_enabled():
            output_dict.pop("loss", None)
        return output_dict

    def _classify(self, inputs: Inputs, embeddings: Tensor) -> Tensor:
        """The sentiment logits, with `embeddings` in place of those of the ids."""
        raise NotImplementedError

    def _probs(self, logits: Tensor) -> Tensor:
        return (logits / self._temperature).softmax(dim=-1)

    def _contributions(self, inputs: Inputs, label: Tensor, steps: int) -> Tensor:
        encoder = next(module for module in self.modules() if isinstance(module, Encoder))
        embeddings = encoder.embed(inputs.ids).detach()

        def classify(hidden: Tensor) -> Tensor:
            blend = encoder.substitute_mask(embeddings, hidden)
            return self._classify(inputs, blend) / self._temperature

        return contributions(classify, label=label, pieces=inputs.word_key > 0, steps=steps)

    def _weigh(self, weights: dict[str, float] | None) -> Tensor | None:
        if weights is None:
            return None
        if weights.keys() - set(self.labels) or min(weights.values(), default=1) <= 0:
            raise InputError(
                f"class_weights is {weights}. Give weights above 0 to {', '.join(self.labels)}."
            )
        return torch.tensor([float(weights.get(label, 1)) for label in self.labels])

    def _check_data(self, held_out_domain: str | None) -> None:
        if len(self.labels) < 2:
            raise InputError(
                f"The training data has the labels {self.labels}. "
                'Give rows of at least two classes a "label".'
            )
        # Only a vocabulary that was just built from rows has counts.
        rows = (self.vocab._retained_counter or {}).get(_fields.LABELS, {})
        for label, count in rows.items():
            if count < _RARE_CLASS * max(rows.values()):
                logger.warning("Only %d rows have the label %r. Is it misspelt?", count, label)
        if held_out_domain and not find_domain(held_out_domain, self.domains):
            raise InputError(
                f"held_out_domain {held_out_domain!r} is not in the training data. "
                f"Choose one of {', '.join(sorted(self.domains))}."
            )

    @classmethod
    def _load(cls, config: Params, *args: Any, **kwargs: Any) -> Model:
        # The archive holds every weight, so the pretrained ones need not be fetched.
        config["model"]["load_weights"] = False
        return super()._load(config, *args, **kwargs)


def _build_encoder(
    name: str,
    folder: str | None,
    *,
    weights_from: str | None,
    dropout: float | None,
    **settings: Any,
) -> Encoder:
    assets = _assets.Assets(folder, encoder=name)
    architecture = assets.get("architecture", lambda: _pretrained.fetch_architecture(name))
    transformer = _pretrained.build_transformer(
        architecture, weights_from=weights_from, dropout=dropout
    )
    mask_id = assets.get("tokenizer", lambda: _pretrained.fetch_tokenizer(name))["mask_id"]
    return Encoder(transformer, mask_id=mask_id, **settings)


def check_layers(key: str, layers: int | None) -> None:
    if layers is not None and layers < 1:
        raise InputError(f"{key} is {layers}. Choose 1 or more, or null for all.")


def _check_config(config: dict[str, Any]) -> None:
    if _assets.FOLDER not in (config.get("include_in_archive") or []):
        raise InputError(
            "The archive would lack its tokenizer and word lists. "
            f'Add "{_assets.FOLDER}" to include_in_archive.'
        )
    if config.get("evaluate_on_test") and config.get("distributed") is not None:
        raise InputError(
            "Under DDP, evaluate_on_test would score one process's share of the rows. "
            "Remove it, and run `allennlp evaluate` afterwards."
        )
