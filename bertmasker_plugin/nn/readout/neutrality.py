"""Tells texts without an opinion from the others, without labels.

A text gets two scores. Its polarity is -1, 0 and 1 at the negative, neutral and positive anchors,
and its factuality is 0, 1 and 0. Each verdict is a Gaussian in that plane.
"""

import torch
from torch import Tensor

# Reviews are less plain than the anchors. Here lie negative, neutral and positive sentences that
# people labelled, and so far do they spread, in polarity and in factuality.
_CENTRES = torch.tensor([[-0.7, 0.25], [0.1, 0.75], [0.85, 0.25]])
_SPREAD = torch.tensor([0.4, 0.3])
# The anchors are too few to tell their covariance, so it is drawn towards a sphere.
_SHRINKAGE = 15.0
_SHARE_STEPS = 30
# Real scores have longer tails than a Gaussian, so the logits would be too sure.
_CONFIDENCE = 0.8
# So that a plain fact is still neutral where the user's texts had none.
_LEAST_SHARE = 0.1
_SIDE_LEAD = 0.5


def anchor_axes(anchors: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the weights of polarity and factuality, by linear discriminant analysis.

    The last feature is 1. (sets, verdicts, features) -> (features,), (features,)
    """
    negative, neutral, positive = means = anchors.mean(dim=0)
    origin = (negative + positive) / 2
    # Shape: (features, 2)
    steps = torch.stack([positive - origin, neutral - origin], dim=1)
    covariance = (anchors - means).flatten(end_dim=1).T.cov()
    sphere = covariance.diagonal().mean().clamp(min=1e-9) * torch.eye(len(covariance))
    weights = torch.linalg.solve(covariance + _SHRINKAGE * sphere, steps)
    # Each step then scores 1 on its own axis, and 0 on the other.
    weights = weights @ torch.linalg.pinv(steps.T @ weights)
    weights[-1] = -origin @ weights
    return weights[:, 0], weights[:, 1]


def three_verdicts(polarity: Tensor, factuality: Tensor, texts: Tensor) -> Tensor:
    """Returns the weights of the logits of negative, neutral and positive. Shape: (3, features)

    How common each verdict is among `texts` is estimated by expectation maximisation (Saerens et
    al. 2002), so that the neutral range widens and narrows with the user's reviews.
    """
    centres = _CENTRES / _SPREAD
    weights = centres @ (torch.stack([polarity, factuality]) / _SPREAD[:, None])
    weights[:, -1] -= centres.square().sum(dim=1) / 2
    logits, shares = texts @ weights.T, torch.ones(3) / 3
    for _ in range(_SHARE_STEPS):
        counts = (logits + shares.log()).softmax(dim=1).sum(dim=0) + 1
        shares = (counts / counts.sum()).clamp(min=_LEAST_SHARE)
    # The commoner side gets part of its lead: the model will judge clauses and new files too.
    lead = (shares / shares[::2].max()).log()
    weights[:, -1] += lead * torch.tensor([_SIDE_LEAD, 1, _SIDE_LEAD])
    negative, neutral, positive = _CONFIDENCE * weights
    side = (positive - negative) / 2
    return torch.stack([-side, neutral - (negative + positive) / 2, side])
