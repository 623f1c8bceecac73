"""The transformer that both passes share."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class Encoder(nn.Module):
    """Equation 1, from embeddings: piece ids would cut the gate's gradient."""

    def __init__(
        self,
        transformer: PreTrainedModel,
        *,
        mask_id: int,
        frozen: bool = False,
        bf16: bool = False,
    ) -> None:
        super().__init__()
        if getattr(transformer, "pooler", None) is not None:
            # It would get no gradient, which DDP refuses.
            transformer.pooler = None
        self.transformer = transformer.requires_grad_(not frozen)
        self.output_size: int = transformer.config.hidden_size
        self._mask_id = mask_id
        self._frozen = frozen
        self._bf16 = bf16
        self.train()

    def train(self, mode: bool = True) -> "Encoder":
        super().train(mode)
        # Frozen features should not vary with dropout.
        self.transformer.train(mode and not self._frozen)
        return self

    def embed(self, ids: Tensor) -> Tensor:
        """(batch, pieces) -> (batch, pieces, hidden)"""
        return self.transformer.get_input_embeddings()(ids)

    def substitute_mask(self, embeddings: Tensor, chosen: Tensor) -> Tensor:
        """X^M of section 3.2: (1 - m) E + m E[MASK], for m of shape (batch, pieces)."""
        table: Tensor = self.transformer.get_input_embeddings().weight
        weight = chosen.unsqueeze(-1)
        return (1 - weight) * embeddings + weight * table[self._mask_id]

    def forward(self, embeddings: Tensor, present: Tensor) -> Tensor:
        """(batch, pieces, hidden) -> the same shape, in fp32 whatever the precision inside."""
        # Evaluation stays in fp32, so that a score does not depend on the setting.
        half = self._bf16 and self.training
        with torch.autocast(embeddings.device.type, dtype=torch.bfloat16, enabled=half):
            output = self.transformer(inputs_embeds=embeddings, attention_mask=present.long())
        return output.last_hidden_state.float()
