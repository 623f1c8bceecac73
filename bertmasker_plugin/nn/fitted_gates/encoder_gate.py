"""A gate that reads the encoder, and so knows a domain's word that it has never counted.

Equations 2 to 4, with a signal of their own. A linear layer on a word's state learns how unevenly
such a word is spread over the domains. That hunch joins the contextual gate's features, which take
the descriptor's place, and a threshold takes the place of sampling.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from statistics import fmean

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.fitted_gates.contest import Contest, Described
from bertmasker_plugin.nn.fitted_gates.contextual import FEATURES, ContextualGate
from bertmasker_plugin.nn.fitted_gates.counting import (
    Words,
    by_length,
    cut,
    evidence,
    in_batches,
    padded,
)
from bertmasker_plugin.nn.fitted_gates.word_counts import (
    CountedText,
    WordCounts,
    shares,
    unevenness,
)
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.masking import Mask

# The encoder reads this many texts. The counts come from every text regardless.
_MOST_TEXTS = 4800
_DRAWS, _STEPS = 6, 300
_LEARNING_RATES = [0.03 * min(1, 2 * (1 - step / _STEPS)) for step in range(_STEPS)]
# A second, stronger smoothing of the counts.
_CAUTIOUS = 1.0
# Readers of fewer texts hide no more of a new text, and upset the rate in the counted ones.
_ENOUGH_FOR_READERS = 1000
# Strong, and linear: an MLP learns the counted words by heart, and knows new ones less well.
_RIDGE = 1000.0
# In a text of no known domain, the hunch alone masks this much of the rate, beside the counts.
_BY_HUNCH = 0.8


class EncoderGate(ContextualGate):
    reads_lower_states = True
    hunch_threshold: Tensor
    # Below it, polarity is mostly a labelled text's own count, which no new text has.
    _least_polarity = 0.08

    def __init__(
        self, *, state_size: int, num_domains: int, mask_rate: float, sentiment_weight: float
    ) -> None:
        super().__init__(
            num_domains=num_domains,
            mask_rate=mask_rate,
            sentiment_weight=sentiment_weight,
            features=FEATURES + 6,
            hidden_size=32,
        )
        self.hunch = nn.Linear(state_size, 1).requires_grad_(False)
        nn.init.zeros_(self.hunch.weight)
        self.register_buffer("hunch_threshold", torch.tensor(math.inf))

    def forward(self, states: Tensor, descriptor: Tensor, inputs: Inputs) -> Mask:
        # Shape: (batch, pieces, pieces)
        same_word = (inputs.first_piece.unsqueeze(2) == inputs.first_piece.unsqueeze(1)).float()
        # The mean over each word's pieces. Shape: (batch, pieces)
        hunch = (same_word @ self.hunch(states.detach())).squeeze(-1) / same_word.sum(dim=-1)
        # Equations 2 to 4.
        chosen = self._allowed_scores(self._words(inputs)._replace(hunch=hunch)) > self.threshold
        # The counts know nothing of a new domain's words.
        unknown = (inputs.domain < 0).unsqueeze(1) & inputs.maskable
        chosen = (chosen | (unknown & (hunch > self.hunch_threshold))).float()
        return Mask(chosen, chosen)

    def _describe(self, words: Words, counts: WordCounts) -> Described:
        described = super()._describe(words, counts)
        assert words.hunch is not None
        length, spread = words.length(), shares(described.found, _CAUTIOUS)
        hints = evidence(spread)
        hints = hints - hints.mean(dim=-1, keepdim=True)
        # The domain by the protected words, which no mask can hide. Shape: (batch, 1, domains)
        kept = (hints * (described.first & ~words.maskable).unsqueeze(-1)).sum(dim=1, keepdim=True)
        told = (2 * kept / length.sqrt().unsqueeze(-1)).softmax(dim=-1)
        free = (words.maskable & words.starts) / length
        features = [
            unevenness(spread).clamp(min=1e-4).log() / 2,
            (told * hints).sum(dim=-1),
            2 * told.amax(dim=-1),
            # How much there is to hide: masks are wasted on a text that stays plain to read.
            10 * (described.features[..., 1] * free).sum(dim=1, keepdim=True),
            4 * free.sum(dim=1, keepdim=True) - 1.5,
            words.hunch,
        ]
        added = torch.stack([own.expand_as(free) for own in features], dim=-1)
        return described._replace(
            features=torch.cat([described.features, added], dim=-1), allowed=words.maskable
        )

    def _first_guess(self, features: Tensor) -> Tensor:
        """Unevenness and hunch, and a lead for short texts, whose domain fewer masks hide."""
        return features[..., 0] + features[..., -1] - 0.3 * features[..., 6]

    def _learn(self, texts: Sequence[CountedText], encoder: Encoder) -> None:
        rng = random.Random(0)
        # Labelled texts first: they are the most like those to come.
        read = sorted(rng.sample(texts, len(texts)), key=lambda text: text.label < 0)
        read = by_length(read[:_MOST_TEXTS])
        batches = list(self._batches(read))
        pairs = zip(_word_states(read, encoder), batches, strict=True)
        states = [own[words.maskable] for own, words in pairs]
        if sum(map(len, states)) < 2:
            return
        self._fit_hunch(batches, torch.cat(states))
        hunches = [self._hunch_of(*pair) for pair in zip(batches, states, strict=True)]
        batches = [words._replace(hunch=own) for words, own in zip(batches, hunches, strict=True)]

        if len(texts) >= _ENOUGH_FOR_READERS:
            by_text = dict(zip(read, chain.from_iterable(hunches), strict=True))
            # Several draws, unless each would hold all that was read.
            size = len(texts) // 3
            draws = [rng.sample(read, size) for _ in range(_DRAWS)] if size < len(read) else [read]
            self._outwit([self._apart(by_length(own), by_text) for own in draws], _LEARNING_RATES)
        elif self.threshold.isinf():
            # Nothing has been learned before, so the first guess stands.
            nn.init.zeros_(self.mlp.get_parameter("2.weight"))

        self._hold_rate(read, batches)
        allowed = [
            own.masked_fill(~words.maskable, -math.inf)[words.starts]
            for words, own in zip(batches, hunches, strict=True)
        ]
        self.hunch_threshold.fill_(cut(torch.cat(allowed), _BY_HUNCH * self._mask_rate))

    def _apart(
        self, texts: Sequence[CountedText], hunches: Mapping[CountedText, Tensor]
    ) -> Contest:
        """Readers of these texts, which are taken out of the counts meanwhile.

        Otherwise they would lean on the counts' accidents, and the gate would learn to mask those.
        """
        batches = (
            words._replace(
                counted_in=torch.full_like(words.counted_in, -1),
                hunch=pad_sequence([hunches[t][: len(t.keys)] for t in batch], batch_first=True),
            )
            for words, batch in zip(self._batches(texts), in_batches(texts), strict=True)
        )
        # A reader of few labels is mostly noise.
        labelled = fmean(text.label >= 0 for text in texts)
        return self._contest(texts, batches, self.counts.without(texts), labelled)

    def _fit_hunch(self, batches: Sequence[Words], states: Tensor) -> None:
        """Ridge regression, towards the weights so far. `states` has the maskable words."""
        describe = super()._describe
        wanted = torch.cat([describe(w, self.counts).features[w.maskable][:, 0] for w in batches])
        errors, mean = wanted - self.hunch(states).squeeze(-1), states.mean(dim=0)
        spread = states.std(dim=0).clamp(min=1e-6)
        scaled = (states - mean) / spread
        ridge = _RIDGE * torch.eye(len(mean), device=mean.device)
        change = torch.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ errors) / spread
        self.hunch.weight.add_(change)
        self.hunch.bias.add_(errors.mean() - mean @ change)

    def _hunch_of(self, words: Words, states: Tensor) -> Tensor:
        return states.new_zeros(words.key.shape).masked_scatter(words.maskable, self.hunch(states))


def _word_states(texts: Sequence[CountedText], encoder: Encoder) -> Iterator[Tensor]:
    """For each batch, the mean state of each word's pieces. Shape: (batch, words, hidden)"""
    device = encoder.table.device
    for batch in in_batches(texts):
        ids = padded([text.ids for text in batch], -1, device)
        word = padded([text.word_index for text in batch], -1, device)
        places = torch.arange(max(len(text.keys) for text in batch), device=device)
        # Shape: (batch, words, pieces)
        own = (word.unsqueeze(1) == places.unsqueeze(-1)).float()
        states = encoder.lower_states(encoder.embed(ids.clamp(min=0)), ids >= 0)
        yield own @ states / own.sum(dim=-1, keepdim=True).clamp(min=1)
