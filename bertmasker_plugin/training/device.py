"""Where a run trains: the trainer that chooses, and the `device` callback that says it."""

import logging
from functools import wraps
from typing import Any, Optional

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.training import GradientDescentTrainer, Trainer, TrainerCallback

from bertmasker_plugin.nn.devices import choose_device, why_no_gpu

logger = logging.getLogger(__name__)

_RULE = "!" * 100


@Trainer.register("gradient_descent", constructor="from_partial_objects", exist_ok=True)
class DeviceCheckingTrainer(GradientDescentTrainer):
    """Replaces AllenNLP's default trainer, which would take a GPU that does not work."""

    # AllenNLP reads the config's keys from the signature.
    @classmethod
    @wraps(GradientDescentTrainer.from_partial_objects.__func__)
    def from_partial_objects(cls, cuda_device: Optional[int] = None, **kwargs: Any) -> Trainer:
        return super().from_partial_objects(cuda_device=choose_device(cuda_device), **kwargs)


@TrainerCallback.register("device")
class DeviceCallback(TrainerCallback):
    """Names the device, and with `wants_gpu` warns loudly if it is the CPU."""

    def __init__(self, serialization_dir: str, wants_gpu: bool = False) -> None:
        super().__init__(serialization_dir)
        self._wants_gpu = wants_gpu

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        device = trainer.cuda_device
        if device.type == "cuda":
            logger.info("Training on %s, %s.", device, torch.cuda.get_device_name(device))
        elif device.type == "cpu" and self._wants_gpu:
            logger.warning(
                "\n%s\nTRAINING ON THE CPU, where this config can take days: %s.\n"
                "Without a GPU, take the config whose name ends in _cpu.\n%s",
                _RULE,
                why_no_gpu().rstrip("."),
                _RULE,
            )
        else:
            logger.info("Training on the %s.", device.type.upper())
