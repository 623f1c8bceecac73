"""A gate that learns which words to mask, given the rest of the text.

A small network scores each word by its counts, and by how well it agrees with the domain that the
other words suggest. It is never told the domain. It learns against two readers of what stays
visible: one should fail to tell the domain, and the other should still tell the sentiment.
"""

import math
from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.fitted_gates.counting import SMOOTHING, CountingGate, Words, evidence
from bertmasker_plugin.nn.fitted_gates.naive_bayes import NaiveBayes
from bertmasker_plugin.nn.fitted_gates.word_counts import CountedText, shares, unevenness
from bertmasker_plugin.nn.layers import MLP

_FEATURES = 10
_STEPS = 60
# The readers hold all their texts in one batch. The counts come from every text regardless.
_MOST_TEXTS = 24_000


class ContextualGate(CountingGate):
    def __init__(self, *, num_domains: int, mask_rate: float, sentiment_weight: float) -> None:
        super().__init__(num_domains=num_domains, mask_rate=mask_rate)
        # The trainer's optimizer leaves it alone, so the threshold stays right.
        self.mlp = MLP(input_size=_FEATURES, hidden_size=16, output_size=1).requires_grad_(False)
        self._sentiment_weight = sentiment_weight

    def _score(self, words: Words) -> Tensor:
        features, seen, _, _ = self._describe(words)
        return _corrected(self.mlp, features).masked_fill(~seen, -math.inf)

    def _describe(self, words: Words) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The features of each place, and three more tensors of shape (batch, places).

        They tell whether another text holds the word, whether this is its first place in the text,
        and how often the text holds it. All places of one word get the same features.
        """
        rows = self.counts.rows(words.key)
        # Shape: (batch, places, domains)
        counts = self.counts.in_other_texts(rows, words.counted_in)
        spread = shares(counts, SMOOTHING)
        hints, length = evidence(spread), words.length()
        first, repeats = words.repeats()
        # The domain by the text's other words. Shape: (batch, places, domains)
        others = (hints * first.unsqueeze(-1)).sum(dim=1, keepdim=True) - hints
        context = (2 * others / length.sqrt().unsqueeze(-1)).softmax(dim=-1)

        uneven, support = unevenness(spread), counts.sum(dim=-1)
        # The constants bring each feature to a range of about 1.
        features = [
            uneven.clamp(min=1e-4).log() / 2,
            3 * uneven,
            spread.amax(dim=-1),
            support.log1p() / 3,
            self.counts.polarity[rows].clamp(min=0).sqrt() * 4,
            repeats.log(),
            (length.log() - 4).expand_as(repeats),
            (context * hints).sum(dim=-1),
            (context * spread).sum(dim=-1) * 4,
            context.amax(dim=-1),
        ]
        return torch.stack(features, dim=-1), support > 0, first, repeats

    def _learn(self, texts: Sequence[CountedText]) -> None:
        texts = texts[:: math.ceil(len(texts) / _MOST_TEXTS)]
        parts = []
        for words in self._batches(texts):
            described, seen, first, repeats = self._describe(words)
            columns = (described, seen & words.maskable, repeats, self.counts.rows(words.key))
            parts.append([first.sum(dim=1), *(column[first] for column in columns)])
        # But for `sizes`, each has an entry for each distinct word of each text.
        sizes, features, free, cost, rows = map(torch.cat, zip(*parts, strict=True))
        if free.sum() < 2 or len({text.domain for text in texts}) < 2:
            return
        budget = min(self._mask_rate * float(cost.sum()), 0.95 * float(cost[free].sum()))
        features, cost = features[free], cost[free]
        domain = NaiveBayes(rows, sizes, rows.new_tensor([text.domain for text in texts]))
        sentiment = NaiveBayes(rows, sizes, rows.new_tensor([text.label for text in texts]))

        mlp = deepcopy(self.mlp).requires_grad_(True)
        optimizer = torch.optim.Adam(mlp.parameters(), lr=0.03)
        for step in range(_STEPS):
            scores = _corrected(mlp, features)
            # The masks start soft, and end nearly as hard as they will be used.
            logits = (
                (scores - scores.mean()) / (scores.var() + 1e-6).sqrt() * (3 + 9 * step / _STEPS)
            )
            visible = cost.new_ones(len(free)).masked_scatter(
                free, 1 - _spend(logits, cost, budget)
            )
            optimizer.zero_grad()
            (self._sentiment_weight * sentiment.loss(visible) - domain.loss(visible)).backward()
            optimizer.step()
        self.mlp.load_state_dict(mlp.state_dict())


def _corrected(mlp: nn.Module, features: Tensor) -> Tensor:
    """The network corrects the word's unevenness, so learning starts near the counting gate."""
    return 2 * features[..., 0] + mlp(features).squeeze(-1)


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
