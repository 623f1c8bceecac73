"""The `explainer` callback."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, islice
from typing import Any, Optional

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.training import GradientDescentTrainer, TrainerCallback
from torch import Tensor

from bertmasker_plugin.data import assets
from bertmasker_plugin.data.fields import UNKNOWN, ReviewField
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.nn.additions import explainer

logger = logging.getLogger(__name__)

# Few steps suffice, since the regression averages their error away.
_TEXTS, _WORDS, _STEPS, _BATCH = 200, 24, 3, 8
_DRAWN_FROM = 50_000


@TrainerCallback.register("explainer")
class ExplainerCallback(TrainerCallback):
    """After the last step, teaches the model to give contributions without a backward pass."""

    def on_end(
        self,
        trainer: GradientDescentTrainer,
        metrics: Optional[dict[str, Any]] = None,
        epoch: Optional[int] = None,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        # A run that failed has no metrics.
        if metrics is None or not is_primary or not isinstance(trainer.model, EncoderModel):
            return
        logger.info("Fitting the explainer")
        instances = islice(trainer.data_loader.iter_instances(), _DRAWN_FROM)
        weights = weights_for(trainer.model, [instance["text"] for instance in instances])
        if weights is not None:
            assets.save_explainer(self.serialization_dir, weights.tolist())
            trainer.model.explainer = weights.to(trainer.model.text_encoder.table.device)


def weights_for(model: EncoderModel, texts: Sequence[ReviewField]) -> Tensor | None:
    """Returns the explainer's weights, or None if no text has a word. Shape: (classes, features)"""
    texts = sorted(
        (field for field in texts if field.pieces.words), key=lambda field: field.review.text
    )
    classes = len(model.labels)
    sample_size = min(_TEXTS, max(3 * _TEXTS // classes, _BATCH), len(texts))
    sample = sorted(map(_first_words, random.Random(0).sample(texts, sample_size)), key=len)
    # Of two classes, each one's log-odds are the other's, negated.
    rows: list[list[Tensor]] = [[] for _ in range(1 if classes == 2 else classes)]
    device = model.eval().text_encoder.table.device
    for start in range(0, len(sample), _BATCH):
        batch = ReviewField.stacked(sample[start : start + _BATCH], device)
        domain = torch.full((len(batch["ids"]),), UNKNOWN, device=device)
        with torch.no_grad():
            features = model.explainer_features(batch, domain)[1]
        for label, class_rows in enumerate(rows):
            gradients = model.integrated_gradients(
                batch, domain, torch.full_like(domain, label), _STEPS
            )
            class_rows.append(explainer.examples(features, gradients, batch["word_key"] > 0).cpu())
    if not sample:
        return None
    weights = torch.stack([explainer.fit(torch.cat(class_rows)) for class_rows in rows])
    return torch.cat([weights, -weights]) if classes == 2 else weights


def _first_words(text: ReviewField) -> ReviewField:
    pieces = text.pieces
    kept = [word < _WORDS for word in pieces.word_index]
    lists: dict[str, Any] = {
        name: list(compress(getattr(pieces, name), kept))
        for name in ("ids", "word_index", "maskable")
    }
    return ReviewField(text.review, replace(pieces, words=pieces.words[:_WORDS], **lists))
