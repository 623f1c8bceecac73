"""Makes `allennlp evaluate` show its metrics, and write our records in the input's order."""

import json
import os
from pathlib import Path
from typing import Any

from allennlp.common.util import dump_metrics
from allennlp.data import DataLoader
from allennlp.data.data_loaders import SimpleDataLoader
from allennlp.evaluation import Evaluator, SimpleEvaluator
from allennlp.models import Model

from bertmasker_plugin.files.writing import whole_file
from bertmasker_plugin.models.base import ReviewModel
from bertmasker_plugin.predictors.backend import Output
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.predictors.torch_backend import TorchBackend, by_row
from bertmasker_plugin.text.records import with_input


@Evaluator.register("simple", exist_ok=True)
class RecordWritingEvaluator(SimpleEvaluator):
    """Replaces AllenNLP's default evaluator, which writes each batch's padded tensors."""

    def __call__(
        self,
        model: Model,
        data_loader: DataLoader,
        batch_weight_key: str | None = None,
        metrics_output_file: Any = None,
        predictions_output_file: Any = None,
    ) -> dict[str, Any]:
        target = predictions_output_file
        if target is not None and isinstance(model, ReviewModel):
            metrics = self._write_records(model, data_loader, batch_weight_key, Path(target))
        else:
            metrics = super().__call__(model, data_loader, batch_weight_key, None, target)
        # AllenNLP shows them only if they also go to a file.
        dump_metrics(metrics_output_file, metrics, log=True)
        return metrics

    def _write_records(
        self, model: ReviewModel, data_loader: DataLoader, batch_weight_key: str | None, file: Path
    ) -> dict[str, Any]:
        """Returns the metrics of the same pass."""
        instances = list(data_loader.iter_instances())
        order = sorted(range(len(instances)), key=lambda row: len(instances[row]["text"]))
        size = data_loader.batch_size or data_loader.batch_sampler.get_batch_size() or 1
        batches = SimpleDataLoader([instances[row] for row in order], size, vocab=model.vocab)
        predictor = ReviewPredictor(TorchBackend(model, data_loader.reader))
        rows, lines = iter(order), {}

        def keep_records(batch: Any, results: dict[str, Any], *args: Any, **kwargs: Any) -> str:
            for values in by_row({name: results[name] for name in results if name != "loss"}):
                text = instances[row := next(rows)]["text"]
                record = predictor.record_of(text.review, Output(text.pieces, values))
                lines[row] = json.dumps(with_input(record, text.review)) + "\n"
            return ""

        evaluator = SimpleEvaluator(keep_records, self.cuda_device)
        with whole_file(file) as path:
            metrics = evaluator(model, batches, batch_weight_key, None, os.devnull)
            path.write_text("".join(lines[row] for row in sorted(lines)))
        return metrics
