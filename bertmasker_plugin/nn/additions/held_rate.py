"""Gates that choose a fixed share of each text's words: the paper's network, and its control.

A word's first piece decides for the rest of it.
"""

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.additions.sampling import uniform_by_text
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.masking import GateSettings, GumbelGate, Mask, straight_through_gumbel

# A sigmoid is 0 or 1 this far from the scores.
_SATURATED = 15.0
# Each round tries so many biases at once, which takes fewer operations than halving would.
_ROUNDS, _CANDIDATES = 3, 64
# Repeats of a word may differ by rounding alone, which must not decide between them.
_TIE = 1e-5


class HeldRateGate(GumbelGate):
    """Samples by equation 4, under a bias for each text that holds its expected rate.

    Outside training it chooses the likeliest words.

    Args:
        settings: The sizes of the network.
        mask_rate: The share of a text's words to choose, protected ones included in the count.
        always_sample: Sample outside training too, seeded by the text.
    """

    def __init__(
        self, settings: GateSettings, *, mask_rate: float, always_sample: bool = False
    ) -> None:
        super().__init__(settings)
        self._mask_rate = mask_rate
        self._always_sample = always_sample
        self._salt = int(settings.private)
        # Otherwise the random start, and not the first gradients, would order the words.
        for parameter in self.mlp[-1].parameters():
            nn.init.zeros_(parameter)

    def _choose(self, logits: Tensor, inputs: Inputs) -> Mask:
        # Shape: (batch, pieces)
        scores = (logits[..., 1] - logits[..., 0]).float()
        free, wanted = _free_words(inputs), _wanted(inputs, self._mask_rate)
        log_odds = _with_held_rate(scores, free, wanted)
        probability = log_odds.sigmoid()
        if self.training:
            keep_or_mask = torch.stack([torch.zeros_like(log_odds), log_odds], dim=-1)
            chosen = straight_through_gumbel(keep_or_mask, temperature=self._temperature)
        elif self._always_sample:
            chosen = (uniform_by_text(inputs, salt=self._salt) < probability).float()
        else:
            chosen = _highest(scores, free, wanted)
        return Mask(chosen.gather(1, inputs.first_piece), probability.gather(1, inputs.first_piece))


class TopWordsGate(GumbelGate):
    """Chooses the words with the highest scores, to which training adds noise.

    Args:
        settings: The sizes of the network.
        mask_rate: The share of a text's words to choose, protected ones included in the count.
    """

    def __init__(self, settings: GateSettings, *, mask_rate: float) -> None:
        super().__init__(settings)
        self._mask_rate = mask_rate

    def _choose(self, logits: Tensor, inputs: Inputs) -> Mask:
        # Shape: (batch, pieces)
        scores, free = (logits[..., 1] - logits[..., 0]).float(), _free_words(inputs)
        # Centred, because only the order counts: a common drift would saturate the sigmoid.
        mean = (scores * free).sum(dim=1, keepdim=True) / free.sum(dim=1, keepdim=True).clamp(min=1)
        scores = scores - mean
        if self.training:
            scores = scores + torch.rand_like(scores).logit(eps=1e-6)
        chosen = _highest(scores, free, _wanted(inputs, self._mask_rate))
        if self.training:
            soft = (scores / self._temperature).sigmoid()
            chosen = chosen + (soft - soft.detach())
        chosen = chosen.gather(1, inputs.first_piece)
        return Mask(chosen, chosen.detach())


class RandomGate(nn.Module):
    """Chooses words by chance. Outside training the text seeds the draw.

    Args:
        mask_rate: The share of a text's words to choose, protected ones included in the count.
        private: Whether it serves the private part, so that the two gates draw independently.
    """

    reads_states = False

    def __init__(self, *, mask_rate: float, private: bool) -> None:
        super().__init__()
        self._mask_rate, self._salt = mask_rate, int(private)

    def forward(self, states: Tensor, descriptor: Tensor, inputs: Inputs) -> Mask:
        if self.training:
            draws = torch.rand(inputs.ids.shape, device=inputs.ids.device)
        else:
            draws = uniform_by_text(inputs, salt=self._salt)
        chosen = _highest(draws, _free_words(inputs), _wanted(inputs, self._mask_rate))
        chosen = chosen.gather(1, inputs.first_piece)
        return Mask(chosen, chosen)


def _free_words(inputs: Inputs) -> Tensor:
    """True on the first piece of each word that may be masked. Shape: (batch, pieces)"""
    return inputs.word_starts & inputs.maskable


def _wanted(inputs: Inputs, mask_rate: float) -> Tensor:
    """How many words of each text to choose. Shape: (batch, 1)"""
    return (mask_rate * inputs.word_starts.sum(dim=1, keepdim=True)).round().clamp(min=1)


def _highest(scores: Tensor, free: Tensor, wanted: Tensor) -> Tensor:
    """1 on the `wanted` free places with the highest scores. Shape: (batch, pieces)"""
    # Whether piece j ranks before piece i, the earlier winning a tie. Shape: (batch, i, j)
    places = torch.arange(scores.size(1), device=scores.device)
    at_i, at_j = scores.unsqueeze(2), scores.unsqueeze(1)
    before = at_j > at_i + torch.where(places < places.unsqueeze(1), -_TIE, _TIE)
    rank = (before & free.unsqueeze(1)).sum(dim=2)
    return (free & (rank < wanted)).float()


def _with_held_rate(scores: Tensor, free: Tensor, wanted: Tensor) -> Tensor:
    """Adds the bias under which sampling is expected to choose `wanted` free places."""
    fixed = scores.detach()
    bias = -fixed.amax(dim=1, keepdim=True) - _SATURATED
    step = -fixed.amin(dim=1, keepdim=True) + _SATURATED - bias
    places = torch.arange(1, _CANDIDATES + 1, device=scores.device)
    for _ in range(_ROUNDS):
        step = step / _CANDIDATES
        # Shape: (batch, candidates, pieces)
        chances = (fixed.unsqueeze(1) + (bias + step * places).unsqueeze(2)).sigmoid()
        too_few = (chances * free.unsqueeze(1)).sum(dim=2) <= wanted
        bias = bias + step * too_few.sum(dim=1, keepdim=True)
    # The bias falls as a score rises, in proportion to the slope of that word's probability.
    probability = (fixed + bias).sigmoid()
    slope = probability * (1 - probability) * free
    share = slope / slope.sum(dim=1, keepdim=True).clamp(min=1e-9)
    return scores + bias - (share * (scores - fixed)).sum(dim=1, keepdim=True)
