"""The `readout` callback."""

import json
import logging
from collections.abc import Callable, Sequence
from copy import deepcopy
from hashlib import blake2b
from heapq import nsmallest
from pathlib import Path
from typing import Any, Optional

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.common.util import is_distributed
from allennlp.training import GradientDescentTrainer, TrainerCallback
from torch import Tensor, distributed

from bertmasker_plugin.data import states
from bertmasker_plugin.data.processes import from_all_processes
from bertmasker_plugin.data.reader import MultiDomainReviewsReader
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.nn.readout import fitting
from bertmasker_plugin.nn.readout.layer import Readout
from bertmasker_plugin.text.anchors import ANCHORS
from bertmasker_plugin.text.reviews import Review, encodable
from bertmasker_plugin.text.splits import folds_of
from bertmasker_plugin.training.callbacks import is_fresh

logger = logging.getLogger(__name__)

CACHE, HELD_OUT = "states.sqlite", "cross-validation.json"
SELF_TRAINED = 2000
Summarise = Callable[[Sequence[str]], Tensor]


@TrainerCallback.register("readout")
class ReadoutCallback(TrainerCallback):
    """Fits the model's readout before the first step. docs/configs.md describes the arguments."""

    def __init__(
        self,
        serialization_dir: str,
        texts: int = SELF_TRAINED,
        cache: Optional[str] = None,
        cross_validate: bool = False,
    ) -> None:
        super().__init__(serialization_dir)
        if texts < 1:
            raise InputError(f"The callback readout has texts: {texts}. Choose 1 or more.")
        self._texts = texts
        self._cache = Path(cache).expanduser() if cache else Path(serialization_dir, CACHE)
        self._cross_validate = cross_validate

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        model, reader = trainer.model, getattr(trainer.data_loader, "reader", None)
        if not isinstance(model, EncoderModel) or model._readout is None:
            raise InputError("The callback readout needs a model with readout: true. Remove it.")
        if not isinstance(reader, MultiDomainReviewsReader):
            raise InputError("The callback readout needs the reader multi_domain_reviews.")
        # A recovered run has its readout from the checkpoint.
        if not is_fresh(trainer):
            return
        own = [instance["text"].review for instance in trainer.data_loader.iter_instances()]
        reviews = [review for share in from_all_processes(own) for review in share]
        state = {}
        if not is_distributed() or distributed.get_rank() == 0:
            logger.info("Fitting the readout")
            state = self._fit(model, reviews, summariser(model, reader, self._cache)).state_dict()
        model._readout.load_state_dict(from_all_processes(state)[0])

    def _fit(self, model: EncoderModel, reviews: list[Review], summarise: Summarise) -> Readout:
        readout = first_guess(model, reviews, summarise, texts=self._texts)
        labelled = [review for review in reviews if review.label is not None]
        lesson = lessons(model, labelled, summarise)
        if self._cross_validate:
            probs = fitting.held_out(readout, *lesson, folds=torch.tensor(folds_of(labelled)))
            rows = {
                review.text: dict(zip(model.labels, own, strict=True))
                for review, own in zip(labelled, probs.tolist(), strict=True)
            }
            write_whole(Path(self.serialization_dir, HELD_OUT), json.dumps(rows).encode())
        return fitting.taught(readout, *lesson)


def summariser(model: EncoderModel, reader: MultiDomainReviewsReader, cache: Path) -> Summarise:
    def summarise(texts: Sequence[str]) -> Tensor:
        fields = [reader._text_field(Review(text)) for text in texts]
        return states.summaries(model._encoder, fields, cache, layers=model._readout_layers)

    return summarise


def first_guess(
    model: EncoderModel, reviews: Sequence[Review], summarise: Summarise, *, texts: int
) -> Readout:
    """On the CPU: that of the model started from, or else what the texts teach without labels."""
    assert model._readout is not None
    if model._readout.weight.any():
        return deepcopy(model._readout).cpu()
    # Drawn by content, so that neither the order of the rows nor their labels matter.
    drawn = nsmallest(texts, {review.text for review in reviews}, key=_lot)
    found = summarise([*ANCHORS, *drawn])
    return fitting.guessed(found[len(ANCHORS) :], found[: len(ANCHORS)], model.labels)


def lessons(
    model: EncoderModel, labelled: Sequence[Review], summarise: Summarise
) -> tuple[Tensor, Tensor, Tensor]:
    """The rows' summaries, their classes, and how much each counts."""
    labels = torch.tensor(
        [model.labels.index(str(own.label)) for own in labelled], dtype=torch.long
    )
    weights = torch.ones(len(model.labels)) if model.class_weights is None else model.class_weights
    return summarise([review.text for review in labelled]), labels, weights.cpu()[labels]


def _lot(text: str) -> bytes:
    return blake2b(encodable(text).encode()).digest()
