"""The `daea_bert` baseline: DAEA, with a frozen encoder's state beside each word vector."""

from typing import Any

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor, nn

from bertmasker_plugin.models.baselines.daea import Daea
from bertmasker_plugin.models.encoded import build_encoder
from bertmasker_plugin.models.words import Words


@Model.register("daea_bert")
class DaeaBert(Daea):
    _vectors_per_word = 3

    def __init__(self, vocab: Vocabulary, encoder: str, **kwargs: Any) -> None:
        super().__init__(vocab, encoder=encoder, **kwargs)
        weights_from = encoder if self._load_weights else None
        self.encoder = build_encoder(
            encoder, self.serialization_dir, weights_from=weights_from, dropout=None, frozen=True
        )
        self.encoder_vectors = nn.Linear(self.encoder.output_size, self.vector_size)

    def _extra_vectors(self, words: Words) -> list[Tensor]:
        """Projects the mean state of each word's pieces, which is 0 beyond the encoder's length."""
        text, places = words.text, torch.arange(words.present.size(1), device=words.domain.device)
        states = self.encoder(self.encoder.embed(text["ids"]), text["present"])
        # Shape: (batch, words, pieces)
        belongs = (text["word_of_piece"].unsqueeze(1) == places.unsqueeze(1)).float()
        means = belongs @ states / belongs.sum(dim=-1, keepdim=True).clamp(min=1)
        return [self.encoder_vectors(self.dropout(means))]
