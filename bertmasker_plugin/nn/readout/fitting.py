"""Fits a readout: first to the texts alone, and then to whatever labels there are."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor
from torch.nn import functional

from bertmasker_plugin.nn.readout.layer import Readout
from bertmasker_plugin.nn.readout.neutrality import anchor_axes, three_verdicts
from bertmasker_plugin.nn.readout.regression import regress
from bertmasker_plugin.nn.readout.self_training import refined
from bertmasker_plugin.text.anchors import NEUTRAL, POLES
from bertmasker_plugin.text.labels import SENTIMENTS

# The penalties on changing a class's weights, for each dimension of the state, and its bias.
_FIRM, _LOOSE = (2.0, 4.0), (0.5, 0.1)
_ANCHOR_RIDGE = 4.0
# The variance of polarity among the anchors of one verdict is below this on a good encoder.
_USUAL_VARIANCE = 0.35
# A model of two classes begins to doubt at these log-odds of neutral, and so steeply.
_DOUBT_FROM, _DOUBT_SLOPE = -0.8, 2.0


@torch.no_grad()
def self_trained(texts: Tensor, anchors: Tensor, classes: Sequence[str]) -> Readout:
    """Returns a readout that is fitted without labels.

    Args:
        texts: The pooled states of the user's texts. Shape: (texts, hidden)
        anchors: The pooled states of `text.anchors.read_anchors()`.
        classes: The names of the classes. One that is not among SENTIMENTS gets no weights.
    """
    readout = Readout(state_size=texts.size(1), num_classes=len(classes))
    all_states = torch.cat([texts, anchors])
    readout.mean.copy_(all_states.mean(dim=0))
    # One scale for all: a few texts tell too little of each dimension's.
    readout.spread.copy_(all_states.var(dim=0).mean().sqrt().clamp(min=1e-6))
    texts = _features(readout, texts)
    # Shape: (sets, verdicts, features)
    anchors = _features(readout, anchors).unflatten(0, (-1, len(SENTIMENTS)))
    negative, _, positive = anchors.mean(dim=0)

    # Neutral texts would teach the sides nothing but their subjects.
    polarity, factuality = anchor_axes(anchors)
    # An encoder that hardly tells the anchors apart must not be sure of its verdicts.
    vagueness = ((anchors @ polarity).var(dim=0).mean() / _USUAL_VARIANCE).clamp(min=1)
    first_guess = texts @ three_verdicts(polarity, factuality, texts).T
    opinions = texts[first_guess.argmax(dim=1) != SENTIMENTS.index(NEUTRAL)]
    polarity = refined(polarity, opinions, negative, positive)
    in_plane = three_verdicts(polarity, factuality, texts)
    three = _true_to_anchors(in_plane, anchors) / vagueness

    if set(classes) == set(POLES):
        doubt = three[1] - three[::2]
        doubt[:, -1] -= _DOUBT_FROM
        readout.doubt.copy_(_DOUBT_SLOPE * doubt)
    weights = dict(
        zip(SENTIMENTS, three if NEUTRAL in classes else in_plane / vagueness, strict=True)
    )
    rows = [weights.get(name, torch.zeros_like(polarity)) for name in classes]
    return _with_weights(readout, torch.stack(rows))


def _true_to_anchors(weights: Tensor, anchors: Tensor) -> Tensor:
    """Mends the weights where they misjudge an anchor: two scores alone call "No comment" blame.

    The bias stays, since it holds the shares of the user's texts.
    """
    ridge = torch.full_like(weights, _ANCHOR_RIDGE * weights.size(1))
    ridge[:, -1] = 1e6
    labels = torch.arange(len(SENTIMENTS)).repeat(len(anchors))
    rows = anchors.flatten(end_dim=1)
    return regress(rows, labels, prior=weights, ridge=ridge, counts=torch.ones(len(rows)))


@torch.no_grad()
def fitted_to_labels(
    readout: Readout, texts: Tensor, labels: Tensor, counts: Tensor, *, classes: Sequence[str]
) -> Readout:
    """Returns a copy that has moved towards the labels, the further the more of them there are.

    Args:
        readout: Its weights are the prior.
        texts: The pooled states of the labelled texts. Shape: (rows, hidden)
        labels: The number of each row's class.
        counts: How many times each row counts.
        classes: The names of the classes.
    """
    # A new class has no weights worth keeping, and a user's "neutral" may mean mixed.
    firm = readout.weight.any(dim=1) & torch.tensor([name != NEUTRAL for name in classes])
    ridge = torch.where(firm[:, None], torch.tensor(_FIRM), torch.tensor(_LOOSE))
    # Rows that count many times say no more of the classes' sizes.
    ridge *= torch.tensor([texts.size(1), counts.sum() / max(len(counts), 1)])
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
    readout: Readout,
    texts: Tensor,
    labels: Tensor,
    counts: Tensor,
    *,
    classes: Sequence[str],
    folds: Tensor,
) -> Tensor:
    """Returns each row's probabilities by a readout of the other folds. Shape: (rows, classes)"""
    logits = texts.new_zeros(len(texts), len(readout.bias))
    for fold in folds.unique():
        training = folds != fold
        fitted = fitted_to_labels(
            readout, texts[training], labels[training], counts[training], classes=classes
        )
        logits[~training] = fitted(texts[~training])
    return logits.softmax(dim=-1)


def _features(readout: Readout, pooled: Tensor) -> Tensor:
    return functional.pad(readout.standardised(pooled), (0, 1), value=1.0)


def _with_weights(readout: Readout, weights: Tensor) -> Readout:
    readout = deepcopy(readout)
    readout.weight.copy_(weights[:, :-1])
    readout.bias.copy_(weights[:, -1])
    return readout
