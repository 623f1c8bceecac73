"""The `fit_once` trainer."""

from pathlib import Path
from typing import Any, Optional

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.training import Trainer
from allennlp.training.util import evaluate

from bertmasker_plugin.errors import InputError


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
        return {f"best_validation_{name}": value for name, value in metrics.items()}

    def get_best_weights_path(self) -> str:
        return str(Path(self._serialization_dir, "best.th"))
