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
    """A training text as a gate is fitted to it. A missing domain or label is -1."""

    keys: tuple[int, ...]
    """A positive number for each word, the same wherever the word stands."""
    maskable: tuple[bool, ...]
    domain: int
    label: int = -1
    ids: tuple[int, ...] = ()
    """The pieces, and the word of each or -1, for a gate that reads the encoder."""
    word_index: tuple[int, ...] = ()


class WordCounts(nn.Module):
    """Holds tables with a row for each word, and row 0 for the words never seen."""

    keys: Tensor
    by_domain: Tensor
    polarity: Tensor
    """How unevenly the word is spread over the classes."""
    texts: Tensor
    """The number of texts counted. Shape: (domains,)"""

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
        all_keys = torch.cat([self.keys, tensor([*chain.from_iterable(distinct)])])
        self.keys, rows = all_keys.unique(return_inverse=True)
        old_rows, new_rows = rows[:known], rows[known:]
        text_of_entry = torch.repeat_interleave(tensor([len(words) for words in distinct]))

        def count(groups: Tensor, size: int) -> tuple[Tensor, Tensor]:
            # Column 0 takes group -1, and is dropped.
            cells = new_rows * (size + 1) + groups[text_of_entry] + 1
            table = cells.bincount(minlength=len(self.keys) * (size + 1)).view(-1, size + 1)
            return table[:, 1:].float(), (groups + 1).bincount(minlength=size + 1)[1:].float()

        by_domain, sizes = count(tensor([text.domain for text in texts]), len(self.texts))
        self.by_domain = by_domain.index_add(0, old_rows, self.by_domain)
        self.texts = self.texts + sizes
        labels = tensor([text.label for text in texts])
        by_label, sizes = count(labels, max(int(labels.max()) + 1, 2))
        polarity = unevenness(shares(by_label * _equalising(sizes), _LABEL_SMOOTHING))
        self.polarity = polarity.index_copy(0, old_rows, polarity[old_rows].maximum(self.polarity))

    def without(self, texts: Sequence[CountedText]) -> "WordCounts":
        """Returns a copy whose domain counts leave out these texts, which were added before."""
        rest, twice = deepcopy(self), deepcopy(self)
        twice.add(texts)
        rest.by_domain -= twice.by_domain - self.by_domain
        rest.texts -= twice.texts - self.texts
        return rest

    def rows(self, keys: Tensor) -> Tensor:
        """Returns each word's row in the tables, or 0 for a word that was never seen."""
        positions = torch.searchsorted(self.keys, keys.contiguous()).clamp(max=len(self.keys) - 1)
        return positions * (self.keys[positions] == keys)

    def in_other_texts(self, rows: Tensor, counted_in: Tensor) -> Tensor:
        """Returns the counts at `rows`. (batch, words), (batch,) -> (batch, words, domains)

        `counted_in` is the domain in which each text was counted, or -1. That count is left out, or
        rare words would score higher in training, and the rate would drop afterwards.
        """
        self_count = counted_in.view(-1, 1, 1) == torch.arange(len(self.texts), device=rows.device)
        return (self.by_domain[rows] - self_count.float()).clamp(min=0) * _equalising(self.texts)

    def _load_from_state_dict(self, state: Mapping[str, Tensor], prefix: str, *args: Any) -> None:
        resize_buffers(self, state, prefix)
        super()._load_from_state_dict(state, prefix, *args)


def _equalising(sizes: Tensor) -> Tensor:
    """Returns the factors that make the groups equal in size."""
    return sizes.clamp(min=1).mean() / sizes.clamp(min=1)


def shares(counts: Tensor, smoothing: float) -> Tensor:
    """Returns the smoothed distribution over the last axis of `counts`."""
    return (counts + smoothing) / (counts + smoothing).sum(dim=-1, keepdim=True)


def unevenness(shares: Tensor) -> Tensor:
    """Returns 0 for a uniform distribution, and 1 for a certain one. (..., groups) -> (...)"""
    entropy = -(shares * shares.log()).sum(dim=-1)
    return 1 - entropy / math.log(shares.size(-1))
