"""A gate that masks the words that are spread most unevenly over the domains.

It reads no context and has no weights. The score is the domain affinity of DoCoGen (Calderon et
al. 2022), taken for whichever domain the word favours, so the mask does not betray the text's own.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.fitted_gates.word_counts import (
    CountedText,
    WordCounts,
    shares,
    unevenness,
)
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.masking import Mask

SMOOTHING = 0.3
_TIE = 1e-5
_FIT_BATCH = 64
_ENOUGH_FOR_A_RATE = 100


class Words(NamedTuple):
    """Texts as a gate scores them. `counted_in` has shape (batch,), the others (batch, places)."""

    key: Tensor
    starts: Tensor
    """True at one place for each word, which may take several."""
    maskable: Tensor
    counted_in: Tensor

    def length(self) -> Tensor:
        """In words, and at least 1. Shape: (batch, 1)"""
        return self.starts.sum(dim=1, keepdim=True).clamp(min=1).float()

    def repeats(self) -> tuple[Tensor, Tensor]:
        """Whether this is the word's first place in the text, and how often the text holds it."""
        # Shape: (batch, places, places)
        same = ((self.key.unsqueeze(2) == self.key.unsqueeze(1)) & self.starts.unsqueeze(1)).float()
        first = self.starts & (same.tril(diagonal=-1).sum(dim=-1) == 0)
        return first, same.sum(dim=-1).clamp(min=1)


def evidence(spread: Tensor) -> Tensor:
    """How much a word speaks for each domain: 0 for one that is spread evenly."""
    return (spread * spread.size(-1)).log()


def affinity(counts: Tensor) -> Tensor:
    """max P(domain | word), scaled to 0 as P nears the uniform. (..., domains) -> (...)"""
    spread = shares(counts, SMOOTHING)
    return spread.amax(dim=-1) * unevenness(spread)


class CountingGate(nn.Module):
    """Fitted before training. One threshold masks the share `mask_rate` of all words."""

    reads_states = False
    threshold: Tensor

    def __init__(self, *, num_domains: int, mask_rate: float) -> None:
        super().__init__()
        self.counts = WordCounts(num_domains=num_domains)
        self.register_buffer("threshold", torch.tensor(math.inf))
        self._mask_rate = mask_rate

    @property
    def is_fitted(self) -> bool:
        return len(self.counts.keys) > 1

    def fit(self, texts: Sequence[CountedText]) -> None:
        """A gate that is fitted already goes on from its counts and weights."""
        # A copy would vouch for its twin's rare words. Of two copies, the labelled one stays.
        once = {(t.keys, t.domain): t for t in sorted(texts, key=lambda text: text.label)}
        texts = [text for text in once.values() if text.domain >= 0 and text.keys]
        if not texts:
            return
        texts.sort(key=lambda text: (len(text.keys), text))
        self.counts.add(texts)
        self._learn(texts)
        # Unlabelled texts often come from elsewhere, and the rate should hold where it is trained.
        if len(labelled := [text for text in texts if text.label >= 0]) >= _ENOUGH_FOR_A_RATE:
            texts = labelled
        scores = [self._allowed_scores(words)[words.starts] for words in self._batches(texts)]
        self.threshold.fill_(_threshold(torch.cat(scores), self._mask_rate))

    def forward(self, states: Tensor | None, descriptor: Tensor | None, inputs: Inputs) -> Mask:
        chosen = (self._allowed_scores(self._words(inputs)) > self.threshold).float()
        return Mask(chosen, chosen)

    def domain_evidence(self, inputs: Inputs) -> Tensor:
        """Naive Bayes logits, tempered by the text's length. Shape: (batch, domains)"""
        words = self._words(inputs)
        counts = self.counts.in_other_texts(self.counts.rows(words.key), words.counted_in)
        first, _ = words.repeats()
        total = (evidence(shares(counts, SMOOTHING)) * first.unsqueeze(-1)).sum(dim=1)
        return 2 * total / words.length().sqrt()

    def _words(self, inputs: Inputs) -> Words:
        counted_in = inputs.domain if self.training else torch.full_like(inputs.domain, -1)
        return Words(inputs.word_key, inputs.word_starts, inputs.maskable, counted_in)

    def _learn(self, texts: Sequence[CountedText]) -> None:
        """Counting has nothing more to learn."""

    def _score(self, words: Words) -> Tensor:
        """Shape: (batch, places), with -inf for what is never masked."""
        counts = self.counts.in_other_texts(self.counts.rows(words.key), words.counted_in)
        scores = affinity(counts)
        return scores.masked_fill(scores < _TIE, -math.inf)

    @torch.no_grad()
    def _allowed_scores(self, words: Words) -> Tensor:
        return self._score(words).masked_fill(~words.maskable, -math.inf)

    def _batches(self, texts: Sequence[CountedText]) -> Iterator[Words]:
        tensor = self.counts.keys.new_tensor
        for start in range(0, len(texts), _FIT_BATCH):
            batch = texts[start : start + _FIT_BATCH]
            width = max(len(text.keys) for text in batch)
            key = tensor([(text.keys + (0,) * width)[:width] for text in batch])
            maskable = tensor([(text.maskable + (False,) * width)[:width] for text in batch])
            yield Words(key, key > 0, maskable.bool(), tensor([text.domain for text in batch]))


def _threshold(scores: Tensor, rate: float) -> float:
    """The cut that masks nearest to `rate`. It passes between tied scores."""
    ordered = scores[scores.isfinite()].sort(descending=True).values
    if len(ordered) == 0:
        return math.inf
    ordered = torch.cat([ordered, ordered[-1:] - 4 * _TIE])
    # Cutting after position i masks i + 1 words.
    cuts = (ordered[:-1] - ordered[1:] > _TIE).nonzero().flatten()
    best = cuts[(cuts + 1 - rate * len(scores)).abs().argmin()]
    return float(ordered[best] + ordered[best + 1]) / 2
