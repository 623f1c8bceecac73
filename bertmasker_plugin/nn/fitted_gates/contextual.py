"""A gate that learns which words to mask, given the rest of the text.

A small network scores each word by its counts, and by how well it agrees with the domain that the
other words suggest. It is never told the domain. It learns against `Probes`.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import cycle

import torch
from torch import Tensor

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.fitted_gates.counting import SMOOTHING, CountingGate, Words, log_ratios
from bertmasker_plugin.nn.fitted_gates.probes import Probes, WordFeatures
from bertmasker_plugin.nn.fitted_gates.word_counts import (
    CountedText,
    WordCounts,
    shares,
    unevenness,
)
from bertmasker_plugin.nn.layers import MLP

FEATURES = 10
_LEARNING_RATES = [0.03] * 60
# The probes hold all their texts in one batch. The counts come from every text regardless.
_MOST_TEXTS = 24_000


class ContextualGate(CountingGate):
    """Corrects the counting gate's score with a small network.

    Args:
        num_domains: The number of domains to count words in.
        mask_rate: The share of all words to mask.
        sentiment_weight: How much it matters that a probe can still tell the sentiment.
        features: The number of the network's inputs.
        hidden_size: The network's width.
    """

    _min_polarity = 0.0

    def __init__(
        self,
        *,
        num_domains: int,
        mask_rate: float,
        sentiment_weight: float,
        features: int = FEATURES,
        hidden_size: int = 16,
    ) -> None:
        super().__init__(num_domains=num_domains, mask_rate=mask_rate)
        # The trainer's optimizer leaves it alone, so the threshold stays right.
        self.mlp = MLP(input_size=features, hidden_size=hidden_size, output_size=1)
        self.mlp.requires_grad_(False)
        self._sentiment_weight = sentiment_weight

    def _score(self, words: Words) -> Tensor:
        word_features = self._word_features(words, self.counts)
        scores = self._learned_score(word_features.features)
        return scores.masked_fill(~word_features.allowed, -math.inf)

    def _initial_score(self, features: Tensor) -> Tensor:
        """Returns the word's unevenness, so that learning starts near the counting gate."""
        return 2 * features[..., 0]

    def _learned_score(self, features: Tensor) -> Tensor:
        return self._initial_score(features) + self.mlp(features).squeeze(-1)

    def _word_features(self, words: Words, counts: WordCounts) -> WordFeatures:
        """Returns the same features at all places of a word. A word in no other text is barred."""
        rows = counts.rows(words.key)
        # Shape: (batch, places, domains)
        occurrences = counts.in_other_texts(rows, words.counted_in)
        domain_shares = shares(occurrences, SMOOTHING)
        evidence, length = log_ratios(domain_shares), words.length()
        first, repeats = words.repeats()
        # The domain by the text's other words. Shape: (batch, places, domains)
        others = (evidence * first.unsqueeze(-1)).sum(dim=1, keepdim=True) - evidence
        context = (2 * others / length.sqrt().unsqueeze(-1)).softmax(dim=-1)

        uneven, support = unevenness(domain_shares), occurrences.sum(dim=-1)
        # The constants bring each feature to a range of about 1.
        features = [
            uneven.clamp(min=1e-4).log() / 2,
            3 * uneven,
            domain_shares.amax(dim=-1),
            support.log1p() / 3,
            counts.polarity[rows].where(counts.polarity[rows] > self._min_polarity, 0).sqrt() * 4,
            repeats.log(),
            (length.log() - 4).expand_as(repeats),
            (context * evidence).sum(dim=-1),
            (context * domain_shares).sum(dim=-1) * 4,
            context.amax(dim=-1),
        ]
        allowed = (support > 0) & words.maskable
        return WordFeatures(
            torch.stack(features, dim=-1), occurrences, allowed, first, repeats, rows
        )

    def _learn(self, texts: Sequence[CountedText], encoder: Encoder) -> None:
        sample = texts[:: math.ceil(len(texts) / _MOST_TEXTS)]
        self._train_against_probes(
            [self._probes(sample, self._batches(sample), self.counts)], _LEARNING_RATES
        )
        self._fit_threshold(texts, self._batches(texts))

    def _probes(
        self,
        texts: Sequence[CountedText],
        batches: Iterable[Words],
        counts: WordCounts,
        sentiment_share: float = 1.0,
    ) -> Probes:
        return Probes(
            texts,
            (self._word_features(words, counts) for words in batches),
            mask_rate=self._mask_rate,
            sentiment_weight=self._sentiment_weight * sentiment_share,
        )

    def _train_against_probes(
        self, probes: Sequence[Probes], learning_rates: Sequence[float]
    ) -> None:
        """Takes a step for each learning rate, against each pair of probes in turn."""
        optimizer = torch.optim.Adam(self.mlp.requires_grad_(True).parameters())
        turns = cycle(pair for pair in probes if pair.is_usable)
        for step, (rate, pair) in enumerate(zip(learning_rates, turns, strict=False)):
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            # The masks start soft, and end nearly as hard as they will be used.
            hardness = 3 + 9 * step / len(learning_rates)
            pair.loss(self._learned_score(pair.features), hardness).backward()
            optimizer.step()
        self.mlp.requires_grad_(False).zero_grad()
