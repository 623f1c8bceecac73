"""The paper's gate, if it is read as sampling at test time too."""

import torch
from torch import Tensor

from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.masking import GateSettings, GumbelGate, Mask

_PRIME = 2**31 - 1


class SamplingGate(GumbelGate):
    """Samples outside training too, seeded by the text, so that no batch changes its masks."""

    def __init__(self, settings: GateSettings) -> None:
        super().__init__(settings)
        # So that the two gates draw independently.
        self._salt = int(settings.private)

    def _choose(self, logits: Tensor, inputs: Inputs) -> Mask:
        mask = super()._choose(logits, inputs)
        if self.training:
            return mask
        draws = uniform_by_text(inputs, salt=self._salt)
        return mask._replace(chosen=(draws < mask.probability).float())


def uniform_by_text(inputs: Inputs, *, salt: int) -> Tensor:
    """Returns draws from [0, 1) that depend on the text and `salt` alone. Shape: (batch, pieces)"""
    positions = torch.arange(1, inputs.ids.size(1) + 1, device=inputs.ids.device)
    seed = (inputs.ids * inputs.present * positions).sum(dim=1, keepdim=True)
    values = (seed + 48_271 * (2 * positions + salt)) % _PRIME
    for _ in range(4):
        values = (values * values + 12_345) % _PRIME
    return values / _PRIME
