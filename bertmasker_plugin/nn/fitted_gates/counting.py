"""A gate that masks the words that are spread most unevenly over the domains.

It reads no context and has no weights. The score is the domain affinity of DoCoGen (Calderon et
al. 2022), taken for whichever domain the word favours, so the mask does not betray the text's own.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.encoder import Encoder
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
_FIT_BATCH = 32
_ENOUGH_FOR_A_RATE = 100


class Words(NamedTuple):
    """Texts as a gate scores them. `counted_in` has shape (batch,), the others (batch, places)."""

    key: Tensor
    starts: Tensor
    """True at one place for each word, which may take several."""
    maskable: Tensor
    counted_in: Tensor
    predicted_affinity: Tensor | None = None
    """How typical of a domain each word is by its state, for the gate that reads the encoder."""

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
    """Fitted before training. One threshold masks the share `mask_rate` of all words.

    Args:
        num_domains: The number of domains to count words in.
        mask_rate: The share of all words to mask.
    """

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

    def fit(self, texts: Sequence[CountedText], encoder: Encoder) -> None:
        """A gate that is fitted already goes on from its counts and weights."""
        # A copy would vouch for its twin's rare words. Of two copies, the labelled one stays.
        once = {(t.keys, t.domain): t for t in sorted(texts, key=lambda text: text.label)}
        texts = by_length([text for text in once.values() if text.domain >= 0 and text.keys])
        if not texts:
            return
        # A few corrections would only unsettle its weights and its rate.
        settled = self.is_fitted and len(texts) < _ENOUGH_FOR_A_RATE
        self.counts.add(texts)
        if not settled:
            self._learn(texts, encoder)

    def forward(self, states: Tensor, descriptor: Tensor, inputs: Inputs) -> Mask:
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

    def _learn(self, texts: Sequence[CountedText], encoder: Encoder) -> None:
        self._hold_rate(texts, self._batches(texts))

    def _hold_rate(self, texts: Sequence[CountedText], batches: Iterable[Words]) -> None:
        scores = torch.cat([self._allowed_scores(words)[words.starts] for words in batches])
        # Unlabelled texts often come from elsewhere, and the rate should hold where it is trained.
        if sum(text.label >= 0 for text in texts) >= _ENOUGH_FOR_A_RATE:
            labelled = [text.label >= 0 for text in texts for _ in text.keys]
            scores = scores[torch.tensor(labelled, device=scores.device)]
        self.threshold.fill_(cut(scores, self._mask_rate))

    def _score(self, words: Words) -> Tensor:
        """Shape: (batch, places), with -inf for what is never masked."""
        counts = self.counts.in_other_texts(self.counts.rows(words.key), words.counted_in)
        scores = affinity(counts)
        return scores.masked_fill(scores < _TIE, -math.inf)

    @torch.no_grad()
    def _allowed_scores(self, words: Words) -> Tensor:
        return self._score(words).masked_fill(~words.maskable, -math.inf)

    def _batches(self, texts: Sequence[CountedText]) -> Iterator[Words]:
        device = self.threshold.device
        for batch in in_batches(texts):
            key = padded([text.keys for text in batch], 0, device)
            maskable = padded([text.maskable for text in batch], False, device)
            yield Words(key, key > 0, maskable, key.new_tensor([text.domain for text in batch]))


def by_length(texts: Sequence[CountedText]) -> list[CountedText]:
    return sorted(texts, key=lambda text: (len(text.keys), text))


def in_batches(texts: Sequence[CountedText]) -> Iterator[Sequence[CountedText]]:
    return (texts[start : start + _FIT_BATCH] for start in range(0, len(texts), _FIT_BATCH))


def padded(rows: Sequence[tuple[int, ...]], filler: int, device: torch.device) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + (filler,) * (width - len(row)) for row in rows], device=device)


def cut(scores: Tensor, rate: float) -> float:
    """The cut that masks nearest to `rate`. It passes between tied scores."""
    ordered = scores[scores.isfinite()].sort(descending=True).values
    if len(ordered) == 0:
        return math.inf
    ordered = torch.cat([ordered, ordered[-1:] - 4 * _TIE])
    # Cutting after position i masks i + 1 words.
    cuts = (ordered[:-1] - ordered[1:] > _TIE).nonzero().flatten()
    best = cuts[(cuts + 1 - rate * len(scores)).abs().argmin()]
    return float(ordered[best] + ordered[best + 1]) / 2
