"""ModernBERT's layers with their own weights and results, from any layer on and without padding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from bertmasker_plugin.nn.speed.bert_layers import packing


def supports(transformer: Any) -> bool:
    """Returns whether `run` can take this transformer's layers."""
    return transformer.config.model_type == "modernbert" and hasattr(transformer, "rotary_emb")


def run(transformer: Any, layers: Sequence[Any], states: Tensor, present: Tensor) -> Tensor:
    """Returns the output of `layers`, before the final norm. `present` is False on padding."""
    positions = torch.arange(states.size(1), device=states.device)
    near = (positions[:, None] - positions).abs() <= transformer.config.local_attention // 2
    padding = states.new_zeros(present.shape).masked_fill(~present, -1e4)[:, None, None]
    # Shape: (batch, 1, 1 or pieces, pieces)
    biases = {"full_attention": padding, "sliding_attention": padding - 1e4 * ~near}
    kinds = dict.fromkeys(layer.attention_type for layer in layers)
    rotations = {kind: transformer.rotary_emb(states, positions[None], kind) for kind in kinds}
    pack, unpack = packing(present)
    states = pack(states)
    for layer in layers:
        attention, kind = layer.attn, layer.attention_type
        qkv = unpack(attention.Wqkv(layer.attn_norm(states)))
        mixed = _attend(attention, qkv, rotations[kind], biases[kind])
        states = states + attention.out_drop(attention.Wo(pack(mixed)))
        states = states + layer.mlp(layer.mlp_norm(states))
    return unpack(states)


def _attend(attention: Any, qkv: Tensor, rotation: tuple[Tensor, Tensor], bias: Tensor) -> Tensor:
    cos, sin = rotation
    heads, size = attention.config.num_attention_heads, attention.head_dim

    def rotated(part: Tensor) -> Tensor:
        low, high = part.chunk(2, dim=-1)
        return (part * cos + torch.cat([-high, low], dim=-1) * sin).to(part.dtype)

    # Shape: (batch, heads, pieces, size)
    query, key, value = (
        part.reshape(part.size(0), -1, heads, size).transpose(1, 2) for part in qkv.chunk(3, dim=-1)
    )
    rate = attention.attention_dropout if attention.training else 0.0
    mixed = functional.scaled_dot_product_attention(
        rotated(query), rotated(key), value, bias.to(value.dtype), rate
    )
    return mixed.transpose(1, 2).flatten(2)
