"""How many training texts of each domain hold each word."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.layers import resize_buffers

# Strong, so that only a word seen often can count as polar.
_LABEL_SMOOTHING = 5.0


class CountedText(NamedTuple):
    keys: tuple[int, ...]
    """A positive number for each word, the same wherever the word stands."""
    maskable: tuple[bool, ...]
    domain: int
    label: int = -1
    ids: tuple[int, ...] = ()
    """The pieces, and the word of each or -1, for a gate that reads the encoder."""
    word_index: tuple[int, ...] = ()


class WordCounts(nn.Module):
    """Each table has a row for each word, and row 0 for the words never seen."""

    keys: Tensor
    by_domain: Tensor
    polarity: Tensor
    """How unevenly the word is spread over the classes."""
    texts: Tensor
    """The number counted. Shape: (domains,)"""

    def __init__(self, *, num_domains: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(1, dtype=torch.long))
        self.register_buffer("by_domain", torch.zeros(1, num_domains))
        self.register_buffer("polarity", torch.zeros(1))
        self.register_buffer("texts", torch.zeros(num_domains))

    def add(self, texts: Sequence[CountedText]) -> None:
        """Adds to what was counted before."""
        tensor, known = self.keys.new_tensor, len(self.keys)
        distinct = [set(text.keys) for text in texts]
        every = torch.cat([self.keys, tensor([*chain.from_iterable(distinct)])])
        self.keys, rows = every.unique(return_inverse=True)
        old, new = rows[:known], rows[known:]
        holders = torch.repeat_interleave(tensor([len(words) for words in distinct]))

        def count(groups: Tensor, size: int) -> tuple[Tensor, Tensor]:
            # Column 0 takes group -1, and is dropped.
            cells = new * (size + 1) + groups[holders] + 1
            table = cells.bincount(minlength=len(self.keys) * (size + 1)).view(-1, size + 1)
            return table[:, 1:].float(), (groups + 1).bincount(minlength=size + 1)[1:].float()

        by_domain, sizes = count(tensor([text.domain for text in texts]), len(self.texts))
        self.by_domain, self.texts = by_domain.index_add(0, old, self.by_domain), self.texts + sizes
        labels = tensor([text.label for text in texts])
        by_label, sizes = count(labels, max(int(labels.max()) + 1, 2))
        polarity = unevenness(shares(by_label * _equalising(sizes), _LABEL_SMOOTHING))
        self.polarity = polarity.index_copy(0, old, polarity[old].maximum(self.polarity))

    def without(self, texts: Sequence[CountedText]) -> "WordCounts":
        """A copy in which these texts, which were added, count for no domain."""
        rest, twice = deepcopy(self), deepcopy(self)
        twice.add(texts)
        rest.by_domain -= twice.by_domain - self.by_domain
        rest.texts -= twice.texts - self.texts
        return rest

    def rows(self, keys: Tensor) -> Tensor:
        found = torch.searchsorted(self.keys, keys.contiguous()).clamp(max=len(self.keys) - 1)
        return found * (self.keys[found] == keys)

    def in_other_texts(self, rows: Tensor, counted_in: Tensor) -> Tensor:
        """(batch, words), (batch,) -> (batch, words, domains)

        A training text, counted in its domain, is judged without its own count, as a new text
        will be. Otherwise rare words would score higher in training, and the rate drop afterwards.
        """
        own = counted_in.view(-1, 1, 1) == torch.arange(len(self.texts), device=rows.device)
        return (self.by_domain[rows] - own.float()).clamp(min=0) * _equalising(self.texts)

    def _load_from_state_dict(self, state: Mapping[str, Tensor], prefix: str, *args: Any) -> None:
        resize_buffers(self, state, prefix)
        super()._load_from_state_dict(state, prefix, *args)


def _equalising(sizes: Tensor) -> Tensor:
    """Factors that make the groups equal in size."""
    return sizes.clamp(min=1).mean() / sizes.clamp(min=1)


def shares(counts: Tensor, smoothing: float) -> Tensor:
    return (counts + smoothing) / (counts + smoothing).sum(dim=-1, keepdim=True)


def unevenness(shares: Tensor) -> Tensor:
    """0 for the uniform distribution, 1 for a certain one. (..., groups) -> (...)"""
    entropy = -(shares * shares.log()).sum(dim=-1)
    return 1 - entropy / math.log(shares.size(-1))
