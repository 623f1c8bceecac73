"""The trainers."""

from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any, Optional
from unittest.mock import patch

import torch
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import GradientDescentTrainer, Trainer
from allennlp.training.util import evaluate, get_metrics

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.base import ReviewModel
from bertmasker_plugin.nn.devices import choose_device
from bertmasker_plugin.training.callbacks import steps_recovered
from bertmasker_plugin.training.cuda_graphs import Batch, Outputs, ReplayedSteps, can_replay


@Trainer.register("gradient_descent", constructor="from_partial_objects", exist_ok=True)
class DeviceCheckingTrainer(GradientDescentTrainer):
    """Replaces AllenNLP's default trainer, which would take a GPU that does not work."""

    # AllenNLP reads the config's keys from the signature.
    @classmethod
    @wraps(GradientDescentTrainer.from_partial_objects.__func__)
    def from_partial_objects(cls, cuda_device: Optional[int] = None, **kwargs: Any) -> Trainer:
        return super().from_partial_objects(cuda_device=choose_device(cuda_device), **kwargs)

    def train(self) -> dict[str, Any]:
        metrics = super().train()
        _mark_trained(self.model)
        return metrics

    def batch_outputs(self, batch: Batch, for_training: bool) -> Outputs:
        if for_training and self._replayed_steps is not None:
            return self._replayed_steps(batch)
        return super().batch_outputs(batch, for_training)

    @cached_property
    def _replayed_steps(self) -> ReplayedSteps | None:
        forward = partial(super().batch_outputs, for_training=True)
        return ReplayedSteps(self.model, forward) if can_replay(self) else None

    def _train_epoch(self, epoch: int) -> dict[str, float]:
        epochs, steps = steps_recovered(self)
        if epoch != epochs or not steps:
            return super()._train_epoch(epoch)
        with patch("allennlp.training.util.get_metrics", self._metrics_since_recovery):
            return super()._train_epoch(epoch)

    def _metrics_since_recovery(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """AllenNLP divides by all of a recovered epoch's steps, but sums only the new ones."""
        metrics, steps = get_metrics(*args, **kwargs), self._batches_in_epoch_completed
        for name in metrics.keys() & {"loss", "reg_loss"}:
            metrics[name] *= steps / (steps - steps_recovered(self)[1])
        return metrics


@Trainer.register("fit_once")
class FitOnceTrainer(Trainer):
    """Trains a model that learns from all batches at once, in its method `fit`."""

    def __init__(
        self,
        serialization_dir: str,
        model: Model,
        data_loader: DataLoader,
        validation_data_loader: Optional[DataLoader] = None,
    ) -> None:
        super().__init__(serialization_dir, cuda_device=-1)
        if not hasattr(model, "fit"):
            raise InputError("This model learns by gradients. Remove the trainer's type.")
        self.model = model
        self.data_loader = data_loader
        self._validation = validation_data_loader

    def train(self) -> dict[str, Any]:
        self.model.fit(self.data_loader)
        torch.save(self.model.state_dict(), self.get_best_weights_path())
        metrics = {} if self._validation is None else evaluate(self.model, self._validation)
        _mark_trained(self.model)
        return {f"best_validation_{name}": value for name, value in metrics.items()}

    def get_best_weights_path(self) -> str:
        return str(Path(self._serialization_dir, "best.th"))


def _mark_trained(model: Model) -> None:
    if isinstance(model, ReviewModel):
        model.scores.is_trained = True
