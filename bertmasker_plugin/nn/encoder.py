"""The transformer that both passes share."""

from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from bertmasker_plugin.nn.tuning import bert_layers, modern_layers


class Encoder(nn.Module):
    """Equation 1, from embeddings: piece ids would cut the gate's gradient."""

    def __init__(
        self,
        transformer: PreTrainedModel,
        *,
        mask_id: int,
        frozen: bool = False,
        trained_layers: int | None = None,
        bf16: bool = False,
        bf16_weights: bool = False,
    ) -> None:
        super().__init__()
        if getattr(transformer, "pooler", None) is not None:
            # It would get no gradient, which DDP refuses.
            transformer.pooler = None
        self.transformer = transformer.requires_grad_(not frozen)
        self._stack = _find_stack(transformer)
        if trained_layers is not None:
            transformer.requires_grad_(False)
            transformer.get_submodule(self._stack)[-trained_layers:].requires_grad_(not frozen)
        self.output_size: int = transformer.config.hidden_size
        self.mask_id = mask_id
        self._frozen = frozen
        self._lower: int | None = None
        self._bf16 = bf16
        self._fast = bert_layers.supports(transformer.config)
        if self._fast:
            bert_layers.replace_dropout(transformer)
        self._modern = modern_layers.supports(transformer)
        self.hold_in_bf16(bf16_weights and frozen and _multiplies_bf16())
        self.train()

    def hold_in_bf16(self, wanted: bool) -> None:
        """The matrices of a frozen encoder, which then computes in bfloat16 at all times."""
        self._bf16_weights = wanted
        for module in self.transformer.modules():
            if isinstance(module, nn.Linear):
                module.to(torch.bfloat16 if wanted else torch.float32)

    def train(self, mode: bool = True) -> "Encoder":
        super().train(mode)
        # Frozen features should not vary with dropout.
        varies = mode and not self._frozen
        self.transformer.train(varies and self._lower is None)
        self.transformer.get_submodule(self._stack)[self._lower :].train(varies)
        return self

    def freeze_lower(self) -> None:
        """The embeddings and the lowest third of the layers, on which a gate is fitted once."""
        stack = self.transformer.get_submodule(self._stack)
        self._lower = len(stack) // 3
        upper = set(stack[self._lower :].parameters())
        for parameter in set(self.transformer.parameters()) - upper:
            parameter.requires_grad_(False)
        self.train(self.training)

    @property
    def table(self) -> Tensor:
        """The embeddings of all pieces."""
        return self.transformer.get_input_embeddings().weight

    def embed(self, ids: Tensor) -> Tensor:
        """(batch, pieces) -> (batch, pieces, hidden)"""
        return self.transformer.get_input_embeddings()(ids)

    def substitute_mask(self, embeddings: Tensor, chosen: Tensor) -> Tensor:
        """X^M of section 3.2: (1 - m) E + m E[MASK], for m of shape (batch, pieces)."""
        weight = chosen.unsqueeze(-1)
        return (1 - weight) * embeddings + weight * self.table[self.mask_id]

    def forward(
        self,
        embeddings: Tensor,
        present: Tensor,
        layers: int | None = None,
        *,
        only_first: bool = False,
    ) -> Tensor:
        """(batch, pieces, hidden) -> the same shape, in fp32 whatever the precision inside.

        With `layers`, only that many of the lowest run. `only_first` gives [CLS] alone.
        """
        with self._precision(embeddings):
            if self._fast:
                stack = list(self.transformer.encoder.layer)[:layers]
                states = self.transformer.embeddings(inputs_embeds=embeddings)
                return bert_layers.run(stack, states, present, only_first=only_first).float()
            if self._modern:
                states = self.transformer.embeddings(inputs_embeds=embeddings)
                states = self.transformer.final_norm(self._run_modern(states, present, 0, layers))
                return states[:, : 1 if only_first else None].float()
            transformer = self.transformer
            if layers is not None:
                transformer = _shortened(transformer, self._stack.split("."), layers)
            output = transformer(inputs_embeds=embeddings, attention_mask=present.long())
        return output.last_hidden_state[:, : 1 if only_first else None].float()

    def lower_states(self, embeddings: Tensor, present: Tensor) -> Tensor:
        """Those of the layers that `freeze_lower` froze. Shape: (batch, pieces, hidden)"""
        if self._modern:
            # Without the final norm, so that the next layer can go on from them.
            states = self.transformer.embeddings(inputs_embeds=embeddings)
            return self._run_modern(states, present, 0, self._lower)
        return self(embeddings, present, self._lower)

    def continued(
        self, lower: Tensor, embeddings: Tensor, present: Tensor, layers: int | None
    ) -> Tensor:
        """`forward`, from the `lower_states` where the architecture allows."""
        if not (self._fast or self._modern) or (layers is not None and layers < (self._lower or 0)):
            return self(embeddings, present, layers)
        if self._modern:
            return self.transformer.final_norm(
                self._run_modern(lower, present, self._lower, layers)
            )
        stack = list(self.transformer.encoder.layer)[self._lower : layers]
        with self._precision(lower):
            return bert_layers.run(stack, lower, present, only_first=False).float()

    def _run_modern(
        self, states: Tensor, present: Tensor, start: int | None, stop: int | None
    ) -> Tensor:
        stack = list(self.transformer.layers)[start:stop]
        with self._precision(states):
            return modern_layers.run(self.transformer, stack, states, present)

    def _precision(self, states: Tensor) -> AbstractContextManager[Any]:
        # With `bf16`, evaluation stays in fp32, so that a score does not depend on the setting.
        half = self._bf16_weights or (self._bf16 and self.training)
        return torch.autocast(states.device.type, torch.bfloat16) if half else nullcontext()


def _multiplies_bf16() -> bool:
    """Whether this machine does so in hardware. Otherwise it is far slower than fp32."""
    abilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    on_cpu = any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return on_cpu and (not torch.cuda.is_available() or torch.cuda.is_bf16_supported(False))


def _find_stack(transformer: PreTrainedModel) -> str:
    """The path to the list of layers, which each architecture names in its own way."""
    modules = transformer.named_modules()
    return next(name for name, module in modules if isinstance(module, nn.ModuleList))


def _shortened(module: nn.Module, path: list[str], layers: int) -> nn.Module:
    """A view that shares every weight. The module itself stays whole, for other threads."""
    if isinstance(module, nn.ModuleList):
        return module[:layers]
    view = copy(module)
    child = _shortened(module.get_submodule(path[0]), path[1:], layers)
    view._modules = {**module._modules, path[0]: child}
    return view
