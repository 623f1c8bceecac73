"""Fits a readout: first to the texts alone, and then to whatever labels there are."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor
from torch.nn import functional

from bertmasker_plugin.nn.readout.layer import Readout
from bertmasker_plugin.nn.readout.regression import regress
from bertmasker_plugin.nn.readout.self_training import polarity
from bertmasker_plugin.text.anchors import POLES

# How firmly a class keeps its weights and its bias. A new class has none worth keeping.
_KNOWN_CLASS, _NEW_CLASS = (2000.0, 32.0), (200.0, 0.1)
# Self-training agrees with itself, and so is surer than it is right.
_MODESTY = 0.6


@torch.no_grad()
def guessed(texts: Tensor, anchors: Tensor, classes: Sequence[str]) -> Readout:
    """From summaries alone. A class that is neither of the POLES gets no weights."""
    readout = Readout(state_size=texts.size(1), num_classes=len(classes))
    both = torch.cat([texts, anchors])
    readout.mean.copy_(both.mean(dim=0))
    # One scale for all: a few texts tell too little of each dimension's.
    readout.spread.copy_(both.var(dim=0).mean().sqrt().clamp(min=1e-6))
    sides = torch.tensor([(name == POLES[1]) - (name == POLES[0]) for name in classes]) / 2
    odds = _MODESTY * polarity(_features(readout, texts), _features(readout, anchors))
    return _with_weights(readout, sides[:, None] * odds)


@torch.no_grad()
def taught(readout: Readout, texts: Tensor, labels: Tensor, counts: Tensor) -> Readout:
    """A copy that has moved towards the labels, the further the more of them there are."""
    known = readout.weight.any(dim=1, keepdim=True)
    firmness = torch.where(known, torch.tensor(_KNOWN_CLASS), torch.tensor(_NEW_CLASS))
    weights = regress(
        _features(readout, texts),
        labels,
        guess=torch.cat([readout.weight, readout.bias[:, None]], dim=1),
        ridge=torch.cat([firmness[:, :1].expand_as(readout.weight), firmness[:, 1:]], dim=1),
        counts=counts,
    )
    return _with_weights(readout, weights)


@torch.no_grad()
def held_out(
    readout: Readout, texts: Tensor, labels: Tensor, counts: Tensor, *, folds: Tensor
) -> Tensor:
    """Each row's probabilities, by a readout that the other folds taught. Shape: (rows, classes)"""
    logits = texts.new_zeros(len(texts), len(readout.bias))
    for fold in folds.unique():
        rest = folds != fold
        logits[~rest] = taught(readout, texts[rest], labels[rest], counts[rest])(texts[~rest])
    return logits.softmax(dim=-1)


def _features(readout: Readout, summaries: Tensor) -> Tensor:
    return functional.pad(readout.standardised(summaries), (0, 1), value=1.0)


def _with_weights(readout: Readout, weights: Tensor) -> Readout:
    readout = deepcopy(readout)
    readout.weight.copy_(weights[:, :-1])
    readout.bias.copy_(weights[:, -1])
    return readout
