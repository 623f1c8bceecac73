"""Runs an archive's model."""

from copy import copy
from typing import Any

import torch
from allennlp.common.util import int_to_device
from allennlp.data import Batch, Instance
from allennlp.nn.util import move_to_device

from bertmasker_plugin.data.reading import ReviewReader
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.base import ReviewModel
from bertmasker_plugin.nn.speed.batches import in_batches
from bertmasker_plugin.nn.speed.threads import side_by_side
from bertmasker_plugin.predictors.backend import GRADIENTS, Contributions, KeptTopics, Output
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.reviews import Review


class TorchBackend:
    """Runs a model on the device where it lies.

    Args:
        model: The model, in evaluation mode.
        reader: The reader that it was trained with.
        contribution_steps: The number of steps of the integrated gradients.
        batch_size: The most texts in a batch. By default it is 1 on a CPU, and on a GPU what fits.
    """

    def __init__(
        self,
        model: ReviewModel,
        reader: ReviewReader,
        *,
        contribution_steps: int = 8,
        batch_size: int | None = None,
    ) -> None:
        if contribution_steps < 1 or (batch_size is not None and batch_size < 1):
            raise InputError("Choose 1 or more for contribution_steps and batch_size.")
        self.model, self.reader = model, reader.for_prediction()
        self.labels, self.domains = model.labels, model.domains
        self.contribution_steps = contribution_steps
        self.tokenizer = tokenizer = reader.tokenizer
        self.constraints = (
            tokenizer.constraints if tokenizer else Constraints([], punctuation=False)
        )
        self.verdict_needs_domain = getattr(model, "readout_layer", None) is None
        self.has_explainer = getattr(model, "explainer", None) is not None
        self.topics: KeptTopics | None = None
        self.reading: dict[str, Any] | None = None
        self.device: int = model._get_prediction_device()
        # A batch changes rounding, which can tip a gate. So on a CPU each text runs alone unless
        # asked otherwise, and no other text can change its record.
        self._batch_size = batch_size or (1 if self.device < 0 else None)

    def in_batches_of(self, size: int) -> "TorchBackend":
        """Returns a back end with the same model, and at most `size` texts in a batch."""
        other = copy(self)
        other._batch_size = size
        return other

    def run(self, reviews: list[Review], contributions: Contributions) -> list[Output]:
        return self.run_instances(list(map(self.reader.instance_of, reviews)), contributions)

    def run_instances(
        self, instances: list[Instance], contributions: Contributions
    ) -> list[Output]:
        """Does what `run` does, for reviews that a reader has read already."""

        def run(rows: list[int]) -> list[dict[str, Any]]:
            return self._run_batch(Batch([instances[row] for row in rows]), contributions)

        texts = [instance["text"] for instance in instances]
        if self._batch_size == 1 and self.device < 0:
            values = side_by_side(lambda row: run([row])[0], range(len(texts)))
        else:
            device, lengths = int_to_device(self.device), list(map(len, texts))
            values = in_batches(run, lengths, device, most_texts=self._batch_size)
        return [Output(text.pieces, own) for text, own in zip(texts, values, strict=True)]

    @torch.no_grad()
    def _run_batch(self, batch: Batch, contributions: Contributions) -> list[dict[str, Any]]:
        batch.index_instances(self.model.vocab)
        tensors = move_to_device(batch.as_tensor_dict(), self.device)
        text, domain = tensors["text"], tensors["domain"]
        if contributions:
            results = self.model.predict_with_contributions(
                text, domain, self.contribution_steps, by_gradients=contributions == GRADIENTS
            )
        else:
            results = self.model.predict(text, domain)
        return by_row(results)


def by_row(results: dict[str, torch.Tensor]) -> list[dict[str, Any]]:
    """Returns a batch's results as plain values, for each of its texts."""
    rows = zip(*(values.tolist() for values in results.values()), strict=True)
    return [dict(zip(results, row, strict=True)) for row in rows]
