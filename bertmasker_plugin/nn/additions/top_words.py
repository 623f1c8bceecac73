"""The paper's gate at a fixed rate."""

import torch
from torch import Tensor

from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.masking import GateSettings, GumbelGate, Mask


class TopWordsGate(GumbelGate):
    """Chooses a fixed share of each text's words, so it cannot collapse."""

    def __init__(self, settings: GateSettings, *, mask_rate: float) -> None:
        super().__init__(settings)
        self._mask_rate = mask_rate

    def _choose(self, logits: Tensor, inputs: Inputs) -> Mask:
        # A word's first piece decides for the rest. Shape: (batch, pieces)
        scores, starts = (logits[..., 1] - logits[..., 0]).float(), inputs.word_starts
        free = starts & inputs.maskable
        # Centred, because only the order counts: a common drift would saturate the sigmoid.
        mean = (scores * free).sum(dim=1, keepdim=True) / free.sum(dim=1, keepdim=True).clamp(min=1)
        scores = scores - mean
        if self.training:
            scores = scores + torch.rand_like(scores).logit(eps=1e-6)
        # Whether piece j ranks before piece i, the earlier winning a tie. Shape: (batch, i, j)
        places = torch.arange(scores.size(1), device=scores.device)
        own, other = scores.unsqueeze(2), scores.unsqueeze(1)
        before = (other > own) | ((other == own) & (places < places.unsqueeze(1)))
        rank = (before & free.unsqueeze(1)).sum(dim=2)
        wanted = (self._mask_rate * starts.sum(dim=1, keepdim=True)).round().clamp(min=1)
        chosen = (free & (rank < wanted)).float()
        if self.training:
            soft = (scores / self._temperature).sigmoid()
            chosen = chosen + (soft - soft.detach())
        chosen = chosen.gather(1, inputs.first_piece)
        return Mask(chosen, chosen.detach())
