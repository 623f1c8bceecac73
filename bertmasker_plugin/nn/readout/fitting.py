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

# The penalties on changing a class's weights and bias. A new class has none worth keeping.
_KNOWN_CLASS, _NEW_CLASS = (2000.0, 32.0), (200.0, 0.1)
# Self-training agrees with itself, and so is surer than it is right.
_CONFIDENCE_SCALE = 0.6


@torch.no_grad()
def self_trained(texts: Tensor, anchors: Tensor, classes: Sequence[str]) -> Readout:
    """Returns a readout that is fitted without labels.

    Args:
        texts: The pooled states of the user's texts. Shape: (texts, hidden)
        anchors: The pooled states of `text.anchors.ANCHORS`.
        classes: The names of the classes. One that is neither of the POLES gets no weights.
    """
    readout = Readout(state_size=texts.size(1), num_classes=len(classes))
    all_states = torch.cat([texts, anchors])
    readout.mean.copy_(all_states.mean(dim=0))
    # One scale for all: a few texts tell too little of each dimension's.
    readout.spread.copy_(all_states.var(dim=0).mean().sqrt().clamp(min=1e-6))
    signs = torch.tensor([(name == POLES[1]) - (name == POLES[0]) for name in classes]) / 2
    odds = _CONFIDENCE_SCALE * polarity(_features(readout, texts), _features(readout, anchors))
    return _with_weights(readout, signs[:, None] * odds)


@torch.no_grad()
def fitted_to_labels(readout: Readout, texts: Tensor, labels: Tensor, counts: Tensor) -> Readout:
    """Returns a copy that has moved towards the labels, the further the more of them there are.

    Args:
        readout: Its weights are the prior.
        texts: The pooled states of the labelled texts. Shape: (rows, hidden)
        labels: The number of each row's class.
        counts: How many times each row counts.
    """
    known = readout.weight.any(dim=1, keepdim=True)
    ridge = torch.where(known, torch.tensor(_KNOWN_CLASS), torch.tensor(_NEW_CLASS))
    weights = regress(
        _features(readout, texts),
        labels,
        prior=torch.cat([readout.weight, readout.bias[:, None]], dim=1),
        ridge=torch.cat([ridge[:, :1].expand_as(readout.weight), ridge[:, 1:]], dim=1),
        counts=counts,
    )
    return _with_weights(readout, weights)


@torch.no_grad()
def held_out_probs(
    readout: Readout, texts: Tensor, labels: Tensor, counts: Tensor, *, folds: Tensor
) -> Tensor:
    """Returns each row's probabilities by a readout of the other folds. Shape: (rows, classes)"""
    logits = texts.new_zeros(len(texts), len(readout.bias))
    for fold in folds.unique():
        training = folds != fold
        fitted = fitted_to_labels(readout, texts[training], labels[training], counts[training])
        logits[~training] = fitted(texts[~training])
    return logits.softmax(dim=-1)


def _features(readout: Readout, pooled: Tensor) -> Tensor:
    return functional.pad(readout.standardised(pooled), (0, 1), value=1.0)


def _with_weights(readout: Readout, weights: Tensor) -> Readout:
    readout = deepcopy(readout)
    readout.weight.copy_(weights[:, :-1])
    readout.bias.copy_(weights[:, -1])
    return readout
