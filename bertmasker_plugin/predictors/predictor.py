"""The `bertmasker` predictor."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, Optional

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.common.util import JsonDict
from allennlp.data import Batch, Instance
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor
from torch import nn

from bertmasker_plugin.data.fields import SentimentField
from bertmasker_plugin.data.reading import ReviewReader
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.base import ReviewModel
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.tuning.threads import side_by_side
from bertmasker_plugin.predictors.predicting import GRADIENTS, Explain, Predicting
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.jsonl import parse_line, parse_review
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

_GPU_BATCH = 64
# Contributions keep every layer's activations, so a batch is limited in pieces too.
_BATCH_PIECES = 2048


@Predictor.register("bertmasker")
class BertMaskerPredictor(Predicting, Predictor):
    """Turns `{"text": ..., "domain": ..., "id": ...}` into the record of docs/prediction.md."""

    def __init__(
        self,
        model: ReviewModel,
        dataset_reader: ReviewReader,
        frozen: bool = True,
        contributions: Any = False,
        contribution_steps: int = 8,
        batch_size: Optional[int] = None,
        aspects: bool = False,
    ) -> None:
        super().__init__(model, dataset_reader._for_prediction(), frozen)
        if contribution_steps < 1 or (batch_size is not None and batch_size < 1):
            raise InputError("Choose 1 or more for contribution_steps and batch_size.")
        if contributions not in (False, True, None, GRADIENTS):
            raise InputError(f'Choose true, false or "{GRADIENTS}" for contributions.')
        self.labels, self.domains = model.labels, model.domains
        self._labelled_reader = dataset_reader
        self._explains = contributions
        self._finds_aspects = aspects
        self._steps = contribution_steps
        # A batch changes rounding, which can tip a gate. So on a CPU each text runs alone unless
        # asked otherwise, and no other text can change its record.
        self._batch_size = batch_size or (1 if self.cuda_device < 0 else _GPU_BATCH)

    def load_line(self, line: str) -> JsonDict:
        row = parse_line(line)
        # Checked now, while the caller still knows which line this is.
        parse_review(row, read_label=False)
        return row

    def predict_instance(self, instance: Instance) -> Record:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[Record]:
        records = self._predict(instances, explain=self._explains)
        reviews = [instance["text"].review for instance in instances]
        return self._with_aspects(reviews, records) if self._finds_aspects else records

    def predictions_to_labeled_instances(
        self, instance: Instance, outputs: dict[str, Any]
    ) -> list[Instance]:
        """For AllenNLP's saliency interpreters, which score each piece."""
        label = self._model.labels[outputs["probs"].argmax()]
        fields = {**instance.fields, "label": SentimentField(label, source="the prediction")}
        return [Instance(fields)]

    def get_interpretable_layer(self) -> nn.Module:
        return self.get_interpretable_text_field_embedder().transformer.get_input_embeddings()

    def get_interpretable_text_field_embedder(self) -> Encoder:
        return self._model._encoder

    @property
    def _constraints(self) -> Constraints:
        tokenizer = self._dataset_reader._tokenize
        return tokenizer.constraints if tokenizer else Constraints([], punctuation=False)

    def _records(self, reviews: list[Review], contributions: Explain = False) -> list[Record]:
        instances = [self._dataset_reader._instance(review) for review in reviews]
        return self._predict(instances, explain=contributions)

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self._dataset_reader._instance(parse_review(json_dict, read_label=False))

    def _predict(self, instances: list[Instance], *, explain: Explain) -> list[Record]:
        fields = (instance["text"] for instance in instances)
        pairs = zip(fields, self._outputs(instances, explain=explain), strict=True)
        return [self._record(field.review, field.pieces, output) for field, output in pairs]

    def _outputs(self, instances: list[Instance], *, explain: Explain) -> list[dict[str, Any]]:
        """The model's values for each instance, by piece and not yet by word."""

        def run(rows: list[int]) -> list[dict[str, Any]]:
            return self._run(Batch([instances[row] for row in rows]), explain=explain)

        batches = list(self._batches([len(instance["text"]) for instance in instances]))
        alone = self._batch_size == 1 and self.cuda_device < 0
        found = side_by_side(run, batches) if alone else list(map(run, batches))
        outputs = dict(zip(chain(*batches), chain(*found), strict=True))
        return [outputs[row] for row in range(len(instances))]

    @torch.no_grad()
    def _run(self, batch: Batch, *, explain: Explain) -> list[dict[str, Any]]:
        batch.index_instances(self._model.vocab)
        tensors = move_to_device(batch.as_tensor_dict(), self.cuda_device)
        given = (tensors["text"], tensors["domain"])
        if explain:
            found = self._model._explained(*given, self._steps, by_gradients=explain == GRADIENTS)
        else:
            found = self._model._predict(*given)
        rows = zip(*(values.tolist() for values in found.values()), strict=True)
        return [dict(zip(found, row, strict=True)) for row in rows]

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        while order:
            size = max(min(self._batch_size, _BATCH_PIECES // lengths[order[-1]]), 1)
            yield order[-size:]
            del order[-size:]
