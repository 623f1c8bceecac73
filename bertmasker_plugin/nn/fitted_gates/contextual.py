"""A gate that learns which words to mask, given the rest of the text.

A small network scores each word by its counts, and by how well it agrees with the domain that the
other words suggest. It is never told the domain. It learns against two readers of what stays
visible: one should fail to tell the domain, and the other should still tell the sentiment.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.fitted_gates.counting import SMOOTHING, CountingGate, Words, evidence
from bertmasker_plugin.nn.fitted_gates.naive_bayes import NaiveBayes
from bertmasker_plugin.nn.fitted_gates.word_counts import (
    CountedText,
    WordCounts,
    shares,
    unevenness,
)
from bertmasker_plugin.nn.layers import MLP

FEATURES = 10
STEPS = 60
# The readers hold all their texts in one batch. The counts come from every text regardless.
_MOST_TEXTS = 24_000


class Described(NamedTuple):
    features: Tensor
    """Shape: (batch, places, features). The others lack the last axis."""
    allowed: Tensor
    """Whether the word may be masked: here, only if another text holds it."""
    first: Tensor
    """Whether this is the word's first place in the text."""
    repeats: Tensor


class ContextualGate(CountingGate):
    _least_polarity = 0.0

    def __init__(
        self,
        *,
        num_domains: int,
        mask_rate: float,
        sentiment_weight: float,
        features: int = FEATURES,
    ) -> None:
        super().__init__(num_domains=num_domains, mask_rate=mask_rate)
        # The trainer's optimizer leaves it alone, so the threshold stays right.
        self.mlp = MLP(input_size=features, hidden_size=16, output_size=1).requires_grad_(False)
        self._sentiment_weight = sentiment_weight

    def _score(self, words: Words) -> Tensor:
        described = self._describe(words, self.counts)
        return self._corrected(described.features).masked_fill(~described.allowed, -math.inf)

    def _first_guess(self, features: Tensor) -> Tensor:
        """The word's unevenness, so that learning starts near the counting gate."""
        return 2 * features[..., 0]

    def _corrected(self, features: Tensor) -> Tensor:
        return self._first_guess(features) + self.mlp(features).squeeze(-1)

    def _describe(self, words: Words, counts: WordCounts) -> Described:
        """All places of one word get the same features."""
        rows = counts.rows(words.key)
        # Shape: (batch, places, domains)
        found = counts.in_other_texts(rows, words.counted_in)
        spread = shares(found, SMOOTHING)
        hints, length = evidence(spread), words.length()
        first, repeats = words.repeats()
        # The domain by the text's other words. Shape: (batch, places, domains)
        others = (hints * first.unsqueeze(-1)).sum(dim=1, keepdim=True) - hints
        context = (2 * others / length.sqrt().unsqueeze(-1)).softmax(dim=-1)

        uneven, support = unevenness(spread), found.sum(dim=-1)
        # The constants bring each feature to a range of about 1.
        features = [
            uneven.clamp(min=1e-4).log() / 2,
            3 * uneven,
            spread.amax(dim=-1),
            support.log1p() / 3,
            counts.polarity[rows].where(counts.polarity[rows] > self._least_polarity, 0).sqrt() * 4,
            repeats.log(),
            (length.log() - 4).expand_as(repeats),
            (context * hints).sum(dim=-1),
            (context * spread).sum(dim=-1) * 4,
            context.amax(dim=-1),
        ]
        return Described(
            torch.stack(features, dim=-1), (support > 0) & words.maskable, first, repeats
        )

    def _learn(self, texts: Sequence[CountedText], encoder: Encoder) -> None:
        some = texts[:: math.ceil(len(texts) / _MOST_TEXTS)]
        self._outwit_readers(some, self._batches(some), self.counts)
        self._hold_rate(texts, self._batches(texts))

    def _outwit_readers(
        self,
        texts: Sequence[CountedText],
        batches: Iterable[Words],
        counts: WordCounts,
        steps: int = STEPS,
        sentiment_share: float = 1.0,
    ) -> None:
        parts = []
        for words in batches:
            described, allowed, first, repeats = self._describe(words, counts)
            columns = (described, allowed, repeats, counts.rows(words.key))
            parts.append([first.sum(dim=1), *(column[first] for column in columns)])
        # But for `sizes`, each has an entry for each distinct word of each text.
        sizes, features, free, cost, rows = map(torch.cat, zip(*parts, strict=True))
        if free.sum() < 2 or len({text.domain for text in texts}) < 2:
            return
        budget = min(self._mask_rate * float(cost.sum()), 0.95 * float(cost[free].sum()))
        features, cost = features[free], cost[free]
        domain = NaiveBayes(rows, sizes, rows.new_tensor([text.domain for text in texts]))
        sentiment = NaiveBayes(rows, sizes, rows.new_tensor([text.label for text in texts]))

        weight = self._sentiment_weight * sentiment_share
        optimizer = torch.optim.Adam(self.mlp.requires_grad_(True).parameters(), lr=0.03)
        for step in range(steps):
            scores = self._corrected(features)
            # The masks start soft, and end nearly as hard as they will be used.
            logits = (
                (scores - scores.mean()) / (scores.var() + 1e-6).sqrt() * (3 + 9 * step / steps)
            )
            visible = cost.new_ones(len(free)).masked_scatter(
                free, 1 - _spend(logits, cost, budget)
            )
            optimizer.zero_grad()
            (weight * sentiment.loss(visible) - domain.loss(visible)).backward()
            optimizer.step()
        self.mlp.requires_grad_(False).zero_grad()


def _spend(logits: Tensor, cost: Tensor, budget: float) -> Tensor:
    """Probabilities of masking, shifted so that their expected cost is `budget`."""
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
