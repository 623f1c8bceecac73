"""A gate that reads the encoder, and so knows a domain's word that it has never counted.

Equations 2 to 4, with a signal of their own. A linear layer on a word's state learns how unevenly
such a word is spread over the domains. That hunch joins the contextual gate's features, which take
the descriptor's place, and a threshold takes the place of sampling.
"""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean

import torch
from torch import Tensor, nn

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.fitted_gates.contextual import FEATURES, STEPS, ContextualGate, Described
from bertmasker_plugin.nn.fitted_gates.counting import Words, by_length, cut, in_batches, padded
from bertmasker_plugin.nn.fitted_gates.word_counts import CountedText, WordCounts
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.masking import Mask

# The encoder reads this many texts. The counts come from every text regardless.
_MOST_TEXTS = 4800
_TEXTS_A_STEP, _MOST_STEPS = 12, 200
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
            features=FEATURES + 1,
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
        features = torch.cat([described.features, words.hunch.unsqueeze(-1)], dim=-1)
        return described._replace(features=features, allowed=words.maskable)

    def _first_guess(self, features: Tensor) -> Tensor:
        """Unevenness and hunch, and a lead for short texts, whose domain fewer masks hide."""
        return features[..., 0] + features[..., -1] - 0.3 * features[..., 6]

    def _learn(self, texts: Sequence[CountedText], encoder: Encoder) -> None:
        drawn = random.Random(0).sample(texts, len(texts))
        # Labelled texts first: they are the most like those to come.
        drawn = sorted(drawn, key=lambda text: text.label < 0)[:_MOST_TEXTS]
        # Readers of the counted texts would lean on the counts' accidents, and the gate would learn
        # to mask those. So their texts are taken out of the counts while it learns.
        share = min(math.ceil(len(texts) / 2), _MOST_TEXTS)
        apart, others = by_length(drawn[:share]), by_length(drawn[share:])
        batches = [*self._batches(apart), *self._batches(others)]
        read = chain(_word_states(apart, encoder), _word_states(others, encoder))
        states = [own[words.maskable] for own, words in zip(read, batches, strict=True)]
        if sum(map(len, states)) < 2:
            return
        self._fit_hunch(batches, torch.cat(states))
        batches = [self._with_hunch(*pair) for pair in zip(batches, states, strict=True)]

        if len(texts) >= _ENOUGH_FOR_READERS:
            self._learn_from_readers(apart, batches)
        elif self.threshold.isinf():
            # Nothing has been learned before, so the first guess stands.
            nn.init.zeros_(self.mlp[-1].weight)

        self._hold_rate([*apart, *others], batches)
        hunches = [
            words.hunch.masked_fill(~words.maskable, -math.inf)[words.starts]
            for words in batches
            if words.hunch is not None
        ]
        self.hunch_threshold.fill_(cut(torch.cat(hunches), _BY_HUNCH * self._mask_rate))

    def _learn_from_readers(self, apart: Sequence[CountedText], batches: Sequence[Words]) -> None:
        """The batches of `apart` come first in `batches`."""
        uncounted = [
            words._replace(counted_in=torch.full_like(words.counted_in, -1))
            for words, _ in zip(batches, in_batches(apart), strict=False)
        ]
        # More texts bear more steps, and a reader of few labels is mostly noise.
        steps = min(max(len(apart) // _TEXTS_A_STEP, STEPS), _MOST_STEPS)
        labelled = fmean(text.label >= 0 for text in apart)
        self._outwit_readers(apart, uncounted, self.counts.without(apart), steps, labelled)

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

    def _with_hunch(self, words: Words, states: Tensor) -> Words:
        empty = states.new_zeros(words.key.shape)
        return words._replace(hunch=empty.masked_scatter(words.maskable, self.hunch(states)))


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
