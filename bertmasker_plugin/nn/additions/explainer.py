"""A linear layer that has learned the integrated gradients, and needs no backward pass."""

import math

import torch
from torch import Tensor

from bertmasker_plugin.nn.additions.contributions import log_odds

_RIDGE = 3000.0


def estimate(features: Tensor, weights: Tensor, *, probs: Tensor, pieces: Tensor) -> Tensor:
    """Returns each piece's contribution to the likeliest class.

    They add up to the rise in its log-odds from even chances. `pieces` is True on what contributes.
    (batch, pieces, features), (classes, features) -> (batch, pieces)
    """
    return share_out(
        features @ weights[probs.argmax(dim=-1)].unsqueeze(-1), probs=probs, pieces=pieces
    )


def share_out(scores: Tensor, *, probs: Tensor, pieces: Tensor) -> Tensor:
    """Returns contributions as `estimate` does, from scores of shape (batch, pieces, 1)."""
    odds, count = log_odds(probs.clamp(min=1e-30).log(), probs.argmax(dim=-1)), _count(pieces)
    odds = odds + math.log(int(probs.size(-1)) - 1)
    return (_centred(scores, pieces)[..., 0] / count.sqrt() + odds.unsqueeze(1) / count) * pieces


def examples(features: Tensor, gradients: Tensor, pieces: Tensor) -> Tensor:
    """Returns a row for each piece: its features, and last its target, from `gradients`."""
    # A word moves a long text less than a short one.
    targets = gradients * _count(pieces).sqrt()
    return _centred(torch.cat([features, targets.unsqueeze(-1)], dim=-1), pieces)[pieces]


def fit(rows: Tensor) -> Tensor:
    """Returns one class's weights, by ridge regression on rows from `examples`."""
    scale = rows[:, :-1].square().mean(dim=0).sqrt().clamp(min=1e-6)
    scaled = rows[:, :-1] / scale
    ridge = _RIDGE * torch.eye(len(scale))
    return torch.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ rows[:, -1]) / scale


def _count(pieces: Tensor) -> Tensor:
    return pieces.float().sum(dim=1, keepdim=True).clamp(min=1)


def _centred(values: Tensor, pieces: Tensor) -> Tensor:
    """Subtracts each text's mean: the verdict shows in all its states, and so marks no word."""
    return values - (pieces / _count(pieces)).unsqueeze(1) @ values
