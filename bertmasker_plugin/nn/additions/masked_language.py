"""BERT's masked-language loss (Devlin et al. 2019), taken from the second pass."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs

_TARGET_RATE = 0.15


class MaskedLanguage(nn.Module):
    """A head of BERT's form, which decodes with the embedding table of `num_pieces` rows."""

    def __init__(self, *, state_size: int, embedding_size: int, num_pieces: int) -> None:
        super().__init__()
        self.dense = nn.Linear(state_size, embedding_size)
        self.norm = nn.LayerNorm(embedding_size)
        self.bias = nn.Parameter(torch.zeros(num_pieces))
        self.idle = False
        """True turns the loss off, for a random head would only harm a pretrained encoder."""

    def read(
        self, encoder: Encoder, chosen: Tensor, inputs: Inputs, layers: int | None
    ) -> tuple[Tensor, Tensor]:
        """Runs the second pass with more pieces hidden, and returns its [CLS] and their loss.

        `chosen` is the shared gate's mask, and `layers` limits the pass to the lowest layers.
        """
        # To predict the gate's words would teach the shared part the domain again.
        allowed = (inputs.word_key > 0) & (chosen == 0)
        ids, targets = self.corrupt(inputs.ids, allowed, mask_id=encoder.mask_id)
        masked = encoder.substitute_mask(encoder.embed(ids), chosen)
        states = encoder(masked, inputs.present, layers)
        return states[:, 0], self(states[targets], encoder.table, inputs.ids[targets])

    def corrupt(self, ids: Tensor, allowed: Tensor, *, mask_id: int) -> tuple[Tensor, Tensor]:
        """Returns the new ids, and which of them to predict: 15% of the `allowed` ones.

        Of those, 80% become [MASK], 10% become a random piece, and 10% stay unchanged.
        """
        targets = allowed & (torch.rand(ids.shape, device=ids.device) < _TARGET_RATE)
        draws = torch.rand(ids.shape, device=ids.device)
        replaced = torch.where(draws < 0.9, torch.randint_like(ids, len(self.bias)), ids)
        return torch.where(targets, replaced.masked_fill(draws < 0.8, mask_id), ids), targets

    def forward(self, states: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        """Returns the mean loss of n targets. (n, hidden), (pieces, embedding), (n,) -> ()"""
        logits = functional.linear(self.norm(functional.gelu(self.dense(states))), table, self.bias)
        return functional.cross_entropy(logits, ids, reduction="sum") / max(len(ids), 1)
