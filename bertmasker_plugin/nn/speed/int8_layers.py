"""Reads with the frozen layers of BERT and RoBERTa in 8-bit integers, on an x86 processor.

Rounding magnifies any difference between two computations of one text. So nothing here depends on
the batch: each piece has a scale of its own, and attention sees no padding.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.speed.products import processor

# Weights have 7 bits, because without VNNI a processor adds two products in 16.
_LARGEST_WEIGHT, _LARGEST_VALUE, _ZERO = 63, 127, 128
# oneDNN compiles and keeps a kernel for each number of rows, so they come in multiples of this.
_ROWS_APART = 8


class _Product:
    """Linear layers that read the same values, side by side."""

    def __init__(self, *linears: nn.Linear) -> None:
        weight = torch.cat([linear.weight.detach() for linear in linears])
        self._bias = torch.cat([linear.bias.detach() for linear in linears])
        # As in SmoothQuant (Xiao et al. 2023): inputs with small weights tend to be the large ones.
        self._smoothing = weight.double().norm(dim=0).clamp(min=1e-9).sqrt().float()
        weight = weight / self._smoothing
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-9) / _LARGEST_WEIGHT
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, None)

    def __call__(self, values: Tensor) -> Tensor:
        """(rows, inputs) -> (rows, outputs)"""
        values = values * self._smoothing
        largest = torch.maximum(values.amax(dim=1, keepdim=True), -values.amin(dim=1, keepdim=True))
        scale = largest.clamp(min=1e-9) / _LARGEST_VALUE
        # The conversion cuts the fraction off, so a half makes it round.
        rounded = values.div_(scale).add_(_ZERO + 0.5).to(torch.int32).to(torch.uint8)
        weights = (self._packed, self._scales, self._zeros)
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return products.mul_(scale).add_(self._bias)


class _Layer(NamedTuple):
    version: tuple[int, int]
    """It tells whether the weights have been replaced since they were rounded."""
    query_key_value: _Product
    attended: _Product
    widening: _Product
    narrowing: _Product


# Kept apart from the layers, which could not be copied or pickled with them.
_rounded: WeakKeyDictionary[nn.Module, _Layer] = WeakKeyDictionary()


@cache
def is_available() -> bool:
    return bool(processor().get("avx2")) and torch.backends.mkldnn.is_available()


def run(layers: Sequence[Any], states: Tensor, present: Tensor) -> Tensor:
    """Returns the layers' output for `states`, with zeros for padding, where `present` is False.

    Texts of one length should stand together. (batch, pieces, hidden) -> the same shape
    """
    lengths = present.sum(dim=1).tolist()
    shapes = [(len(list(texts)), length) for length, texts in groupby(lengths) if length]
    count = sum(lengths)
    rows = functional.pad(states[present], (0, 0, 0, -count % _ROWS_APART))
    for layer in layers:
        own, output = _rounded_layer(layer), layer.attention.output
        mixed = _attend(own.query_key_value(rows), shapes, layer.attention.self.num_attention_heads)
        rows = output.LayerNorm(own.attended(mixed).add_(rows))
        widened = layer.intermediate.intermediate_act_fn(own.widening(rows))
        rows = layer.output.LayerNorm(own.narrowing(widened).add_(rows))
    return torch.zeros_like(states).index_put_((present,), rows[:count])


def _attend(rows: Tensor, shapes: Sequence[tuple[int, int]], heads: int) -> Tensor:
    """`shapes` has the number and the length of each run of texts. (rows, 3 h) -> (rows, h)"""
    mixed, start = rows.new_zeros(len(rows), rows.size(1) // 3), 0
    for texts, length in shapes:
        own = slice(start, start := start + texts * length)
        # Shape of each: (texts, heads, length, size)
        query, key, value = rows[own].view(texts, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        mixed[own] = attended.transpose(1, 2).reshape(texts * length, -1)
    return mixed


def _rounded_layer(layer: Any) -> _Layer:
    attention = layer.attention.self
    version = (attention.query.weight.data_ptr(), attention.query.weight._version)
    if layer not in _rounded or _rounded[layer].version != version:
        _rounded[layer] = _Layer(
            version,
            _Product(attention.query, attention.key, attention.value),
            _Product(layer.attention.output.dense),
            _Product(layer.intermediate.dense),
            _Product(layer.output.dense),
        )
    return _rounded[layer]
