"""The predictor as AllenNLP knows it, under the name `bertmasker`."""

from typing import Any, Optional

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor
from torch import nn

from bertmasker_plugin.data.fields import SentimentField
from bertmasker_plugin.data.reading import ReviewReader
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.base import ReviewModel
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.predictors.backend import GRADIENTS
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.predictors.torch_backend import TorchBackend
from bertmasker_plugin.text.jsonl import parse_line, parse_review
from bertmasker_plugin.text.records import Record


@Predictor.register("bertmasker")
class BertMaskerPredictor(ReviewPredictor, Predictor):
    """Turns `{"text": ..., "domain": ..., "id": ...}` into the record of docs/prediction.md.

    Args:
        model: The model.
        dataset_reader: The reader that it was trained with.
        frozen: AllenNLP's: put the model in evaluation mode.
        contributions: Give every record contributions: false, true or "gradients".
        contribution_steps: The number of steps of the integrated gradients.
        batch_size: The most texts in a batch. By default it is 1 on a CPU, and 64 on a GPU.
        aspects: Give every record its aspects.
    """

    backend: TorchBackend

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
        if contributions not in (False, True, None, GRADIENTS):
            raise InputError(f'Choose true, false or "{GRADIENTS}" for contributions.')
        backend = TorchBackend(
            model, dataset_reader, contribution_steps=contribution_steps, batch_size=batch_size
        )
        ReviewPredictor.__init__(self, backend, contributions=contributions, aspects=aspects)
        Predictor.__init__(self, model, backend.reader, frozen)

    def load_line(self, line: str) -> JsonDict:
        row = parse_line(line)
        # Checked now, while the caller still knows which line this is.
        parse_review(row, read_label=False)
        return row

    def predict_instance(self, instance: Instance) -> Record:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[Record]:
        reviews = [instance["text"].review for instance in instances]
        outputs = self.backend.run_instances(instances, self._always_contributions)
        records = list(map(self.record_of, reviews, outputs))
        return self.add_aspects(reviews, records) if self._always_aspects else records

    def predictions_to_labeled_instances(
        self, instance: Instance, outputs: dict[str, Any]
    ) -> list[Instance]:
        """Serves AllenNLP's saliency interpreters, which score each piece."""
        label = self.labels[outputs["probs"].argmax()]
        fields = {**instance.fields, "label": SentimentField(label, source="the prediction")}
        return [Instance(fields)]

    def get_interpretable_layer(self) -> nn.Module:
        return self.get_interpretable_text_field_embedder().transformer.get_input_embeddings()

    def get_interpretable_text_field_embedder(self) -> Encoder:
        return self.backend.model.text_encoder

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self.backend.reader.instance_of(parse_review(json_dict, read_label=False))
