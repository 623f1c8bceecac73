"""What a gate learns from: two probes that read the words that it leaves visible.

One should fail to tell the domain, and the other should still tell the sentiment.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bertmasker_plugin.nn.fitted_gates.naive_bayes import NaiveBayes
from bertmasker_plugin.nn.fitted_gates.word_counts import CountedText


class WordFeatures(NamedTuple):
    """What a gate knows of each word of a batch."""

    features: Tensor
    """Shape: (batch, places, features)"""
    counts: Tensor
    """The word's counts in other texts. Shape: (batch, places, domains)"""
    allowed: Tensor
    """Whether the word may be masked. Shape, as of the rest: (batch, places)"""
    first: Tensor
    """Whether this is the word's first place in the text."""
    repeats: Tensor
    rows: Tensor
    """The word's row in the tables of `WordCounts`."""


class Probes:
    """A naive Bayes probe of the domain and one of the sentiment.

    Args:
        texts: The texts that the probes read.
        batches: The features of their words, in the same order.
        mask_rate: The share of all words that the gate may mask.
        sentiment_weight: The weight of the sentiment's probe, beside 1 for the domain's.
    """

    def __init__(
        self,
        texts: Sequence[CountedText],
        batches: Iterable[WordFeatures],
        *,
        mask_rate: float,
        sentiment_weight: float,
    ) -> None:
        parts = []
        for batch in batches:
            columns = (batch.features, batch.allowed, batch.repeats, batch.rows)
            parts.append([batch.first.sum(dim=1), *(column[batch.first] for column in columns)])
        # But for `sizes`, each has an entry for each distinct word of each text.
        sizes, features, allowed, cost, rows = map(torch.cat, zip(*parts, strict=True))
        self.features, self._allowed, self._cost = features[allowed], allowed, cost[allowed]
        self.is_usable = len(self.features) > 1 and len({text.domain for text in texts}) > 1
        self._budget = min(mask_rate * float(cost.sum()), 0.95 * float(self._cost.sum()))
        self._domain = NaiveBayes(rows, sizes, rows.new_tensor([text.domain for text in texts]))
        self._sentiment = NaiveBayes(rows, sizes, rows.new_tensor([text.label for text in texts]))
        self._sentiment_weight = sentiment_weight

    def loss(self, scores: Tensor, hardness: float) -> Tensor:
        """Returns the gate's loss for its `scores` of `features`. `hardness` scales the logits."""
        logits = (scores - scores.mean()) / (scores.var() + 1e-6).sqrt() * hardness
        chosen = _spend(logits, self._cost, self._budget)
        visible = chosen.new_ones(len(self._allowed)).masked_scatter(self._allowed, 1 - chosen)
        return self._sentiment_weight * self._sentiment.loss(visible) - self._domain.loss(visible)


def _spend(logits: Tensor, cost: Tensor, budget: float) -> Tensor:
    """Returns probabilities of masking, shifted so that their expected cost is `budget`."""
    with torch.no_grad():
        low, high = -logits.max() - 10, -logits.min() + 10
        for _ in range(20):
            shift = (low + high) / 2
            over = (logits + shift).sigmoid() @ cost > budget
            low, high = torch.where(over, low, shift), torch.where(over, shift, high)
        chosen = (logits + shift).sigmoid()
        slope = chosen * (1 - chosen) * cost
    # The shift's own gradient: to mask one word more is to mask the others less.
    drift = (logits - logits.detach()) @ slope / slope.sum().clamp(min=1e-6)
    return (logits + shift - drift).sigmoid()
