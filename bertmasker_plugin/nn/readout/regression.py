"""Logistic regression that stays near given weights."""

import torch
from torch import Tensor
from torch.nn import functional


def regress(
    features: Tensor, labels: Tensor, *, prior: Tensor, ridge: Tensor, counts: Tensor
) -> Tensor:
    """Returns the weights that minimise the loss plus `ridge` / 2 * (weights - `prior`) ** 2.

    A row counts `counts` times. (rows, features), (rows,) -> (classes, features)
    """
    if len(labels) == 0:
        return prior
    # Steps are taken in units of each weight's curvature, so that all converge alike.
    unit = (ridge + counts @ features.square() / 10).rsqrt()
    change = torch.zeros_like(prior, requires_grad=True)
    optimizer = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = functional.linear(features, prior + unit * change)
        errors = functional.cross_entropy(logits, labels, reduction="none")
        total = errors @ counts + (ridge * (unit * change).square()).sum() / 2
        total.backward()
        return total

    optimizer.step(loss)
    return prior + unit * change.detach()
