"""Finds the boundary between negative and positive texts, without labels."""

import torch
from torch import Tensor

from bertmasker_plugin.nn.readout.regression import regress

_ROUNDS, _CONFIDENT_SHARE = 10, 0.9
_RIDGE = 0.5
# With fewer texts, the anchors alone know better.
_FEWEST_TEXTS = 50
_MIXTURE_STEPS = 100
_MAX_GROWTH = 1.2
# The mixture also sees this many texts at each side's anchors, and this variance among them.
_PRIOR_TEXTS, _PRIOR_VARIANCE = 10.0, 0.1


def refined(given: Tensor, texts: Tensor, negative: Tensor, positive: Tensor) -> Tensor:
    """Returns the mean of the `given` weights and self-trained ones, which err differently.

    Args:
        given: The anchors' weights for a text's polarity. Shape: (features,)
        texts: Their last feature is 1. Shape: (texts, features)
        negative: The mean of the negative anchors. Shape: (features,)
        positive: That of the positive ones.
    """
    if len(texts) < _FEWEST_TEXTS:
        return given
    learned = self_train(given, texts, negative, positive)
    return (given + learned * (texts @ given).std() / (texts @ learned).std().clamp(min=1e-6)) / 2


def self_train(weights: Tensor, texts: Tensor, negative: Tensor, positive: Tensor) -> Tensor:
    """Returns weights for the log-odds that a text is positive, starting from `weights`."""
    initial_sides = torch.stack([texts @ weights <= 0, texts @ weights > 0])
    max_shares = _MAX_GROWTH * initial_sides.float().mean(dim=1)
    weights = _capped(_calibrated(weights, texts, negative, positive), texts, max_shares)
    ridge = torch.full_like(weights, _RIDGE)
    ridge[-1] = 1e-3
    for _ in range(_ROUNDS):
        odds = texts @ weights
        # Both sides' most confident texts weigh the same, or the larger would crowd out the other.
        sides = [
            side.topk(int(_CONFIDENT_SHARE * (side > 0).sum())).indices for side in (-odds, odds)
        ]
        if not all(map(len, sides)):
            break
        rows = torch.cat(sides)
        low, high = regress(
            texts[rows],
            (odds[rows] > 0).long(),
            prior=texts.new_zeros(2, len(weights)),
            ridge=ridge,
            counts=torch.cat([torch.full((len(side),), 0.5 / len(side)) for side in sides]),
        )
        weights = _capped(_calibrated(high - low, texts, negative, positive), texts, max_shares)
    return weights


def _calibrated(weights: Tensor, texts: Tensor, negative: Tensor, positive: Tensor) -> Tensor:
    """Scales and shifts to the log-odds of two Gaussians that are fitted to the texts' scores.

    Their sizes are free, since a cut at the median is right only for balanced classes.
    """
    # The anchors score -1 and 1 on this scale.
    low, high = weights @ negative, weights @ positive
    weights = _shifted(weights, -(low + high) / 2) * 2 / (high - low).clamp(min=1e-9)
    scores, poles = texts @ weights, torch.tensor([-1.0, 1.0])
    slope, shift = torch.tensor(10.0), torch.tensor(0.0)
    for _ in range(_MIXTURE_STEPS):
        # Shape: (2, texts)
        shares = (poles[:, None] * (slope * scores + shift)).sigmoid()
        sizes = shares.sum(dim=1) + _PRIOR_TEXTS
        means = (shares @ scores + _PRIOR_TEXTS * poles) / sizes
        squares = (shares * (scores - means[:, None]).square()).sum()
        variance = (squares + 2 * _PRIOR_TEXTS * _PRIOR_VARIANCE) / sizes.sum()
        slope = (means[1] - means[0]) / variance
        shift = (sizes[1] / sizes[0]).log() - slope * means.mean()
    return _shifted(slope * weights, shift)


def _capped(weights: Tensor, texts: Tensor, max_shares: Tensor) -> Tensor:
    """Shifts the boundary so that neither side outgrows its entry of `max_shares`.

    Otherwise the mixture would halve a file of one class.
    """
    odds = texts @ weights
    lowest = odds.quantile(1 - max_shares[1]) if max_shares[1] < 1 else None
    highest = odds.quantile(max_shares[0]) if max_shares[0] < 1 else None
    return _shifted(weights, -torch.tensor(0.0).clamp(min=lowest, max=highest))


def _shifted(weights: Tensor, shift: Tensor) -> Tensor:
    return torch.cat([weights[:-1], weights[-1:] + shift])
