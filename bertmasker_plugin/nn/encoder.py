"""The transformer that both passes share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import copy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from bertmasker_plugin.errors import require
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.speed import bert_layers, int8_layers, modern_layers, products
from bertmasker_plugin.nn.speed.memo import StateMemo


class FirstPass(NamedTuple):
    """The unmasked text. Each tensor has the shape (batch, pieces, hidden)."""

    embeddings: Tensor
    states: Tensor
    lower_states: Tensor | None
    """The states of the layers that `freeze_lower` froze, if it was called."""


class Encoder(nn.Module):
    """Equation 1. It reads embeddings, because piece ids would cut the gate's gradient.

    Args:
        transformer: A pretrained or a random encoder.
        mask_id: The id of [MASK].
        frozen: Train none of its weights.
        trained_layers: Train only this many of the top layers, and not the embeddings.
        bf16: Train in bfloat16. None does so on a device that multiplies in it.
        bf16_weights: Hold a frozen encoder's matrices in bfloat16, on a device that multiplies so.
        int8: Let a frozen BERT or RoBERTa read in 8-bit integers, on a processor that can.
    """

    def __init__(
        self,
        transformer: PreTrainedModel,
        *,
        mask_id: int,
        frozen: bool = False,
        trained_layers: int | None = None,
        bf16: bool | None = None,
        bf16_weights: bool = False,
        int8: bool = False,
    ) -> None:
        super().__init__()
        if bf16:
            require("torch", "2.6", to="train in bfloat16")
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
        self.memo: StateMemo | None = None
        """While a frozen encoder on a CPU has one, `first_pass` reads no text twice."""
        self.in_int8 = int8 and frozen and int8_layers.is_available()
        self._frozen = frozen
        self._lower: int | None = None
        self._bf16 = bf16
        products.replace_linear(transformer)
        self.is_bert = bert_layers.supports(transformer.config)
        if self.is_bert:
            bert_layers.replace_dropout(transformer)
        self._modern = modern_layers.supports(transformer)
        self._bf16_weights = False
        self.hold_in_bf16(bf16_weights and frozen)
        self.train()

    def hold_in_bf16(self, wanted: bool) -> None:
        """Holds the matrices in bfloat16 while they lie on a device that multiplies in it."""
        self._wants_bf16_weights = wanted
        half = wanted and products.multiplies_bf16(self.table.device)
        if half != self._bf16_weights:
            self._bf16_weights = half
            for module in self.transformer.modules():
                if isinstance(module, nn.Linear):
                    module.to(torch.bfloat16 if half else torch.float32)

    def _apply(self, *args: Any, **kwargs: Any) -> "Encoder":
        # Every move to another device comes through here.
        super()._apply(*args, **kwargs)
        self.hold_in_bf16(self._wants_bf16_weights)
        return self

    def train(self, mode: bool = True) -> "Encoder":
        super().train(mode)
        # Frozen features should not vary with dropout.
        varies = mode and not self._frozen
        self.transformer.train(varies and self._lower is None)
        self.transformer.get_submodule(self._stack)[self._lower :].train(varies)
        return self

    @contextmanager
    def without_dropout(self) -> Iterator[None]:
        """Switches dropout off for a while, and keeps the precision of training."""
        self.transformer.eval()
        try:
            yield
        finally:
            self.train(self.training)

    def freeze_lower(self) -> None:
        """Freezes the embeddings and the lowest third of the layers, which a fitted gate reads."""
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
        return (1 - weight) * embeddings + weight * self._mask_embedding(embeddings)

    def _mask_embedding(self, embeddings: Tensor) -> Tensor:
        if not (products.is_plain_cpu(embeddings) and embeddings.requires_grad):
            return self.table[self.mask_id]
        # A sparse gradient joins the text's dense one, and saves filling a second table with zeros.
        return functional.embedding(torch.tensor(self.mask_id), self.table, sparse=True)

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
        if self.is_bert:
            stack = list(self.transformer.encoder.layer)[:layers]
            states = self.transformer.embeddings(inputs_embeds=embeddings)
            return self._run_bert(stack, states, present, only_first=only_first)
        with self._precision(embeddings):
            if self._modern:
                states = self.transformer.embeddings(inputs_embeds=embeddings)
                states = self.transformer.final_norm(self._run_modern(states, present, 0, layers))
                return states[:, : 1 if only_first else None].float()
            transformer = self.transformer
            if layers is not None:
                transformer = _shortened(transformer, self._stack.split("."), layers)
            output = transformer(inputs_embeds=embeddings, attention_mask=present.long())
        return output.last_hidden_state[:, : 1 if only_first else None].float()

    def first_pass(
        self, inputs: Inputs, embeddings: Tensor | None = None, *, layers: int | None = None
    ) -> FirstPass:
        """Reads the unmasked text, or `embeddings` in its place, with the lowest `layers`."""
        if embeddings is None:
            return self.read(inputs.ids, inputs.present, layers)
        # Of the text itself, so that other embeddings leave the masks as they are.
        of_text = self.embed(inputs.ids)
        lower = None if self._lower is None else self.lower_states(of_text, inputs.present)
        return FirstPass(embeddings, self(embeddings, inputs.present, layers), lower)

    def read(self, ids: Tensor, present: Tensor, layers: int | None = None) -> FirstPass:
        """Reads the pieces `ids` with the lowest `layers`."""
        if self.memo is None or layers is not None:
            return self._read(ids, present, layers)

        def side_by_side(ids: Tensor, present: Tensor) -> Tensor:
            return torch.cat([s for s in self._read(ids, present, None)[1:] if s is not None], -1)

        states, *lower = self.memo.states_of(ids, present, side_by_side).split(self.output_size, -1)
        return FirstPass(self.embed(ids), states, lower[0] if lower else None)

    def _read(self, ids: Tensor, present: Tensor, layers: int | None) -> FirstPass:
        embeddings = self.embed(ids)
        if self._lower is None:
            return FirstPass(embeddings, self(embeddings, present, layers), None)
        lower = self.lower_states(embeddings, present)
        return FirstPass(embeddings, self.continued(lower, embeddings, present, layers), lower)

    def lower_states(self, embeddings: Tensor, present: Tensor) -> Tensor:
        """Returns the states of the layers that `freeze_lower` froze."""
        if self._modern:
            # Without the final norm, so that the next layer can go on from them.
            states = self.transformer.embeddings(inputs_embeds=embeddings)
            return self._run_modern(states, present, 0, self._lower)
        return self(embeddings, present, self._lower)

    def continued(
        self, lower: Tensor, embeddings: Tensor, present: Tensor, layers: int | None
    ) -> Tensor:
        """Returns what `forward` does, going on from `lower` where the architecture allows."""
        if not (self.is_bert or self._modern) or (
            layers is not None and layers < (self._lower or 0)
        ):
            return self(embeddings, present, layers)
        if self._modern:
            return self.transformer.final_norm(
                self._run_modern(lower, present, self._lower, layers)
            )
        stack = list(self.transformer.encoder.layer)[self._lower : layers]
        return self._run_bert(stack, lower, present)

    def _run_bert(
        self, stack: list[nn.Module], states: Tensor, present: Tensor, *, only_first: bool = False
    ) -> Tensor:
        # Integers carry no gradient.
        if self.in_int8 and products.is_plain_cpu(states) and not states.requires_grad:
            return int8_layers.run(stack, states, present)[:, : 1 if only_first else None]
        with self._precision(states):
            return bert_layers.run(stack, states, present, only_first=only_first).float()

    def _run_modern(
        self, states: Tensor, present: Tensor, start: int | None, stop: int | None
    ) -> Tensor:
        stack = list(self.transformer.layers)[start:stop]
        with self._precision(states):
            return modern_layers.run(self.transformer, stack, states, present)

    def _precision(self, states: Tensor) -> Any:
        wanted = products.multiplies_bf16(states.device) if self._bf16 is None else self._bf16
        # Evaluation stays in fp32, so that a score does not depend on the device or the setting.
        if self._bf16_weights or (wanted and self.training):
            return products.in_bf16(states.device)
        return nullcontext()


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
