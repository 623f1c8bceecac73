"""What the models on a transformer share."""

import json
import logging
from pathlib import Path
from typing import Any, Optional

from bertmasker_plugin import _needs_allennlp  # noqa: F401

# isort: split
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

from bertmasker_plugin import _assets, _fields, _pretrained
from bertmasker_plugin._metrics import Scores
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.encoder import Encoder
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
        load_weights: bool = True,
        encoder_dropout: Optional[float] = None,
        bf16: bool = False,
        held_out_domain: Optional[str] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.labels = _fields.vocabulary_names(vocab, _fields.LABELS)
        self.domains = _fields.vocabulary_names(vocab, _fields.DOMAINS)
        self._check_data(held_out_domain)
        if self.serialization_dir is not None:
            _check_config(Path(self.serialization_dir, "config.json"))
        self._scores = Scores(domains=self.domains, held_out_domain=held_out_domain)
        self._encoder_settings = (encoder, freeze_encoder, load_weights, encoder_dropout, bf16)

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return self._scores.report(reset=reset, warn=not self.training)

    def _build_encoder(self) -> Encoder:
        name, frozen, load_weights, dropout, bf16 = self._encoder_settings
        assets = _assets.Assets(self.serialization_dir, encoder=name)
        transformer = _pretrained.build_transformer(
            assets.get("architecture", lambda: _pretrained.fetch_architecture(name)),
            weights_from=name if load_weights else None,
            dropout=dropout,
        )
        mask_id = assets.get("tokenizer", lambda: _pretrained.fetch_tokenizer(name))["mask_id"]
        return Encoder(transformer, mask_id=mask_id, frozen=frozen, bf16=bf16)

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


def _check_config(path: Path) -> None:
    if not path.is_file():
        return
    config = json.loads(path.read_bytes())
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
