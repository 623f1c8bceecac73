"""A linear layer that has learned how far a verdict falls when a word is deleted."""

import math

import torch
from torch import Tensor

from bertmasker_plugin.nn.additions.contributions import log_odds

# For each feature: the more of them share the signal, the less each can be trusted.
_RIDGE = 2.6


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


def examples(features: Tensor, probs: Tensor, word_index: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the features of one text's pieces, and what each adds to each class's logit.

    Args:
        features: Shape: (pieces, features)
        probs: Those of the text, and then without each word. Shape: (1 + words, classes)
        word_index: Each piece's word, or -1. Shape: (pieces,)
    """
    logits, classes = probs.clamp(min=1e-30).log(), probs.size(1)
    # Against the mean of the other classes, which for two classes gives the log-odds.
    logits = (logits - logits.mean(dim=1, keepdim=True)) * classes / (classes - 1)
    words = word_index[word_index >= 0]
    falls = (logits[0] - logits[1:])[words] / words.bincount()[words].unsqueeze(1)
    # A word moves a long text less than a short one.
    features, falls = features[word_index >= 0], falls * math.sqrt(len(words))
    return features - features.mean(dim=0), falls - falls.mean(dim=0)


def fit(features: Tensor, targets: Tensor) -> Tensor:
    """Returns the weights, by ridge regression on `examples`. Shape: (classes, features)"""
    scale = features.square().mean(dim=0).sqrt().clamp(min=1e-6)
    scaled = features / scale
    ridge = _RIDGE * len(scale) * torch.eye(len(scale))
    return torch.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ targets).T / scale


def _count(pieces: Tensor) -> Tensor:
    return pieces.float().sum(dim=1, keepdim=True).clamp(min=1)


def _centred(values: Tensor, pieces: Tensor) -> Tensor:
    """Subtracts each text's mean: the verdict shows in all its states, and so marks no word."""
    return values - (pieces / _count(pieces)).unsqueeze(1) @ values
