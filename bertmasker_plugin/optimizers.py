"""The `fused_adamw` optimizer."""

from inspect import signature
from typing import Any, Optional

from bertmasker_plugin import _needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.training.optimizers import Optimizer, make_parameter_groups


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AllenNLP's `adamw`, in one kernel where torch has one."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: Optional[list[tuple[list[str], dict[str, Any]]]] = None,
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        fused = {"fused": True} if "fused" in signature(torch.optim.AdamW).parameters else {}
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, **fused)
