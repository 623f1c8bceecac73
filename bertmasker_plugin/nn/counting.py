"""A gate that masks the words that are spread most unevenly over the domains.

It reads no context and has no weights. The score is the domain affinity of DoCoGen (Calderon et
al. 2022), taken for whichever domain the word favours, so the mask does not betray the text's own.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.masking import Mask

_SMOOTHING = 0.3
_TIE = 1e-5


def affinity(counts: Tensor) -> Tensor:
    """max P(domain | word), scaled to 0 as P nears the uniform. (..., domains) -> (...)"""
    shares = (counts + _SMOOTHING) / (counts + _SMOOTHING).sum(dim=-1, keepdim=True)
    entropy = -(shares * shares.log()).sum(dim=-1)
    return shares.amax(dim=-1) * (1 - entropy / math.log(counts.size(-1)))


class CountingGate(nn.Module):
    counts: Tensor
    """The number of texts that hold each word. Shape: (words, domains)"""
    scale: Tensor
    """Makes the domains equal in size. Shape: (domains,)"""
    threshold: Tensor

    def __init__(self, *, num_words: int, num_domains: int, mask_rate: float) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(num_words, num_domains))
        self.register_buffer("scale", torch.ones(num_domains))
        self.register_buffer("threshold", torch.tensor(math.inf))
        self._mask_rate = mask_rate

    @property
    def is_fitted(self) -> bool:
        return bool(self.threshold.isfinite())

    def fit(self, texts: Sequence[tuple[Sequence[int], int]]) -> None:
        """`texts` holds the id of each word of a text, 0 if it is protected, and its domain."""
        device = self.counts.device
        texts = [(words, domain) for words, domain in texts if domain >= 0]
        distinct = [(word, domain) for words, domain in texts for word in set(words) if word]
        rows, columns = torch.tensor(distinct, device=device, dtype=torch.long).view(-1, 2).T
        self.counts.zero_().index_put_((rows, columns), self.counts.new_ones(()), accumulate=True)
        domains = torch.tensor([domain for _, domain in texts], device=device)
        sizes = domains.bincount(minlength=len(self.scale)).clamp(min=1).float()
        self.scale.copy_(sizes.mean() / sizes)

        scores = [
            self._score(torch.tensor(words, device=device, dtype=torch.long), domain)
            for (words, _), domain in zip(texts, domains, strict=True)
        ]
        self.threshold.fill_(_threshold(torch.cat(scores), self._mask_rate))

    def forward(self, states: Tensor, descriptor: Tensor, inputs: Inputs) -> Mask:
        counted_in = inputs.domain if self.training else torch.full_like(inputs.domain, -1)
        scores = self._score(inputs.word_id, counted_in.unsqueeze(1))
        chosen = ((scores > self.threshold) & inputs.maskable).float()
        return Mask(chosen, chosen)

    def _score(self, word_id: Tensor, counted_in: Tensor) -> Tensor:
        """A training text is scored without its own count, as a new text will be.

        Otherwise rare words would score higher in training, and the rate would drop afterwards.
        """
        own = counted_in.unsqueeze(-1) == torch.arange(len(self.scale), device=word_id.device)
        return affinity((self.counts[word_id] - own.float()).clamp(min=0) * self.scale)


def _threshold(scores: Tensor, rate: float) -> float:
    """The cut that masks nearest to `rate`. It passes between tied scores, and stays above 0."""
    ordered = torch.cat([scores.sort(descending=True).values, scores.new_zeros(1)])
    # Cutting after position i masks i + 1 words.
    cuts = (ordered[:-1] - ordered[1:] > _TIE).nonzero().flatten()
    if len(cuts) == 0:
        return 1.0
    best = cuts[(cuts + 1 - rate * len(scores)).abs().argmin()]
    return float(ordered[best] + ordered[best + 1]) / 2
