"""A linear layer that has learned the integrated gradients, and needs no backward pass."""

import math

import torch
from torch import Tensor

from bertmasker_plugin.nn.additions.contributions import log_odds

_RIDGE = 3000.0


def estimate(features: Tensor, weights: Tensor, *, probs: Tensor, pieces: Tensor) -> Tensor:
    """Each piece's contribution to the likeliest class.

    They add up to the rise in its log-odds from even chances. `pieces` is True on what contributes.
    (batch, pieces, features), (classes, features) -> (batch, pieces)
    """
    return spread(
        features @ weights[probs.argmax(dim=-1)].unsqueeze(-1), probs=probs, pieces=pieces
    )


def spread(scores: Tensor, *, probs: Tensor, pieces: Tensor) -> Tensor:
    """That rise, shared out by the scores. (batch, pieces, 1) -> (batch, pieces)"""
    odds, count = log_odds(probs.clamp(min=1e-30).log(), probs.argmax(dim=-1)), _count(pieces)
    odds = odds + math.log(int(probs.size(-1)) - 1)
    return (_centred(scores, pieces)[..., 0] / count.sqrt() + odds.unsqueeze(1) / count) * pieces


def examples(features: Tensor, gradients: Tensor, pieces: Tensor) -> Tensor:
    """A row for each piece: its features, and last the score that `estimate` should give it."""
    # A word moves a long text less than a short one.
    wanted = gradients * _count(pieces).sqrt()
    return _centred(torch.cat([features, wanted.unsqueeze(-1)], dim=-1), pieces)[pieces]


def fit(rows: Tensor) -> Tensor:
    """One class's weights, by ridge regression on its `examples`."""
    scale = rows[:, :-1].square().mean(dim=0).sqrt().clamp(min=1e-6)
    scaled = rows[:, :-1] / scale
    ridge = _RIDGE * torch.eye(len(scale))
    return torch.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ rows[:, -1]) / scale


def _count(pieces: Tensor) -> Tensor:
    return pieces.float().sum(dim=1, keepdim=True).clamp(min=1)


def _centred(values: Tensor, pieces: Tensor) -> Tensor:
    """The verdict shows in every state of a text, and says nothing of which word gave it."""
    return values - (pieces / _count(pieces)).unsqueeze(1) @ values
