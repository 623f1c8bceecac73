"""The `epoch_log` callback, which writes each epoch's validation figures to `epochs.csv`."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from allennlp.training import GradientDescentTrainer, TrainerCallback

from bertmasker_plugin.data.fields import ReviewField
from bertmasker_plugin.data.processes import from_all_processes
from bertmasker_plugin.experiments.mask_audit import (
    audit,
    domain_affinities,
    masked_texts,
    sample_of,
    scores_in,
)
from bertmasker_plugin.predictors.backend import Output
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.predictors.torch_backend import TorchBackend, by_row
from bertmasker_plugin.text import GATES
from bertmasker_plugin.training.callbacks import steps_recovered
from bertmasker_plugin.training.csv_log import CsvLog

logger = logging.getLogger(__name__)

_METRICS = ("accuracy", "sentiment_loss")
_COLUMNS = ("epochs", *_METRICS, *scores_in({}))


class _Probed(NamedTuple):
    domain: str
    text: ReviewField
    key: tuple[int, ...]
    """Its domain's index and its pieces' ids, since a batch does not name its instances."""


@TrainerCallback.register("epoch_log")
class EpochLogCallback(TrainerCallback):
    """Scores the masks that validation makes anyway, so it needs no pass of its own."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        path, loader = Path(self.serialization_dir, "epochs.csv"), trainer._validation_data_loader
        self._log = CsvLog(path, _COLUMNS, done=steps_recovered(trainer)[0])
        self._probed = sample_of(
            _Probed(domain, own["text"], (own["domain"].index_value, *own["text"].pieces.ids))
            for own in (() if loader is None else loader.iter_instances())
            if (domain := own["text"].review.domain) is not None
        )
        self._outputs: dict[tuple[int, ...], dict[str, Any]] = {own.key: {} for own in self._probed}
        self._affinities: dict[str, float] | None = None
        # At a held rate, the reference maskers hide the same words in every epoch.
        self._accuracies: dict[bytes, float] = {}

    def on_batch(
        self,
        trainer: GradientDescentTrainer,
        batch_inputs: list[dict[str, Any]],
        batch_outputs: list[dict[str, Any]],
        *args: Any,
        is_training: bool,
        **kwargs: Any,
    ) -> None:
        if is_training:
            return
        (batch,), (outputs,) = batch_inputs, batch_outputs
        if masks := [name for gate in GATES if (name := f"{gate}_mask") in outputs]:
            texts = by_row({"domain": batch["domain"], **batch["text"]})
            rows = by_row({name: outputs[name] for name in ("probs", *masks)})
            for text, values in zip(texts, rows, strict=True):
                if (key := (text["domain"], *text["ids"][: sum(text["present"])])) in self._outputs:
                    self._outputs[key] = values

    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        if trainer._validation_data_loader is None or not trainer._should_validate_this_epoch:
            return
        figures = {name: metrics.get(f"validation_{name}") for name in _METRICS}
        figures |= self._mask_scores(trainer)
        if trainer._primary:
            shown = {name: f"{value:.4f}" for name, value in figures.items() if value is not None}
            said = ", ".join(f"{name} {value}" for name, value in shown.items())
            logger.info(
                "Validation after %d of %d epochs: %s", epoch + 1, trainer._num_epochs, said
            )
            self._log.add([{"epochs": epoch + 1, **shown}])

    def _mask_scores(self, trainer: GradientDescentTrainer) -> dict[str, float | None]:
        """Returns them in the first process. All must call this together."""
        training = trainer.data_loader
        predictor = ReviewPredictor(TorchBackend(trainer.model, training.reader))
        records = [
            predictor.record_of(own.text.review, Output(own.text.pieces, values))
            for own in self._probed
            if (values := self._outputs[own.key])
        ]
        pairs = [
            (record["domain"], record) for own in from_all_processes(records) for record in own
        ]
        if not (pairs and trainer._primary):
            return {}
        if self._affinities is None:
            rows = list(training.reader.labelled_reviews(training.data_path))
            self._affinities = domain_affinities(rows)
        texts = masked_texts(pairs)
        return scores_in(audit(texts, predictor.constraints, self._affinities, self._accuracies))
