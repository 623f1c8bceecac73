"""BERT's masked-language loss (Devlin et al. 2019), taken from the second pass."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs

_SHARE = 0.15


class MaskedLanguage(nn.Module):
    """The head has the form of BERT's and RoBERTa's, and decodes with the embedding table."""

    def __init__(self, *, state_size: int, embedding_size: int, num_pieces: int) -> None:
        super().__init__()
        self.dense = nn.Linear(state_size, embedding_size)
        self.norm = nn.LayerNorm(embedding_size)
        self.bias = nn.Parameter(torch.zeros(num_pieces))
        self.idle = False
        """A random head would only pull a pretrained encoder away from what it knows."""

    def read(
        self, encoder: Encoder, chosen: Tensor, inputs: Inputs, layers: int | None
    ) -> tuple[Tensor, Tensor]:
        """The second pass, with more pieces hidden: its [CLS], and the loss of guessing them."""
        # To predict the gate's words would teach the shared part the domain again.
        allowed = (inputs.word_key > 0) & (chosen == 0)
        ids, targets = self.corrupt(inputs.ids, allowed, mask_id=encoder.mask_id)
        masked = encoder.substitute_mask(encoder.embed(ids), chosen)
        states = encoder(masked, inputs.present, layers)
        return states[:, 0], self(states[targets], encoder.table, inputs.ids[targets])

    def corrupt(self, ids: Tensor, allowed: Tensor, *, mask_id: int) -> tuple[Tensor, Tensor]:
        """The new ids, and the 15% to predict: 80% [MASK], 10% a random piece, 10% unchanged."""
        targets = allowed & (torch.rand(ids.shape, device=ids.device) < _SHARE)
        fate = torch.rand(ids.shape, device=ids.device)
        replaced = torch.where(fate < 0.9, torch.randint_like(ids, len(self.bias)), ids)
        return torch.where(targets, replaced.masked_fill(fate < 0.8, mask_id), ids), targets

    def forward(self, states: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        """The mean loss of n targets. (n, hidden), (pieces, embedding), (n,) -> ()"""
        logits = functional.linear(self.norm(functional.gelu(self.dense(states))), table, self.bias)
        return functional.cross_entropy(logits, ids, reduction="sum") / max(len(ids), 1)
