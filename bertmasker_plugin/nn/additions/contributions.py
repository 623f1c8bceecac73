"""What each piece adds to the predicted label: integrated gradients (Sundararajan et al. 2017)."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def contributions(
    classify: Callable[[Tensor], Tensor], *, label: Tensor, pieces: Tensor, steps: int
) -> Tensor:
    """Returns each piece's share of the rise in `label`'s log-odds, from [MASK]s to the text.

    `classify` maps how far each piece is hidden, from 0 to 1, to logits. `pieces` is True on what
    may be hidden. (batch,), (batch, pieces) -> (batch, pieces)
    """
    total = torch.zeros_like(pieces, dtype=torch.float)
    with torch.enable_grad():
        for step in range(steps):
            hidden = (pieces * (step + 0.5) / steps).requires_grad_()
            odds = log_odds(classify(hidden), label)
            total -= torch.autograd.grad(odds.sum(), hidden)[0]
    return total * pieces / steps


def log_odds(logits: Tensor, label: Tensor) -> Tensor:
    """Returns the log-odds of `label` against all other classes, which do not saturate."""
    is_label = functional.one_hot(label, logits.size(-1)).bool()
    others = logits.masked_fill(is_label, float("-inf"))
    return (logits * is_label).sum(dim=-1) - others.logsumexp(dim=-1)
