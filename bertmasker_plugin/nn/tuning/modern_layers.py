"""ModernBERT's layers with their own weights and results, from any layer on and without padding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from bertmasker_plugin.nn.tuning.bert_layers import packing


def supports(transformer: Any) -> bool:
    return transformer.config.model_type == "modernbert" and hasattr(transformer, "rotary_emb")


def run(transformer: Any, layers: Sequence[Any], states: Tensor, present: Tensor) -> Tensor:
    """(batch, pieces, hidden) -> the same shape, before the final norm."""
    places = torch.arange(states.size(1), device=states.device)
    near = (places[:, None] - places).abs() <= transformer.config.local_attention // 2
    padding = states.new_zeros(present.shape).masked_fill(~present, -1e4)[:, None, None]
    # Shape: (batch, 1, 1 or pieces, pieces)
    biases = {"full_attention": padding, "sliding_attention": padding - 1e4 * ~near}
    kinds = dict.fromkeys(layer.attention_type for layer in layers)
    turns = {kind: transformer.rotary_emb(states, places[None], kind) for kind in kinds}
    pack, unpack = packing(present)
    states = pack(states)
    for layer in layers:
        own, kind = layer.attn, layer.attention_type
        mixed = _attend(own, unpack(own.Wqkv(layer.attn_norm(states))), turns[kind], biases[kind])
        states = states + own.out_drop(own.Wo(pack(mixed)))
        states = states + layer.mlp(layer.mlp_norm(states))
    return unpack(states)


def _attend(own: Any, joined: Tensor, turn: tuple[Tensor, Tensor], bias: Tensor) -> Tensor:
    cos, sin = turn

    def turned(part: Tensor) -> Tensor:
        low, high = part.chunk(2, dim=-1)
        return (part * cos + torch.cat([-high, low], dim=-1) * sin).to(part.dtype)

    # Shape: (batch, heads, pieces, size)
    query, key, value = (
        part.reshape(part.size(0), -1, own.config.num_attention_heads, own.head_dim).transpose(1, 2)
        for part in joined.chunk(3, dim=-1)
    )
    rate = own.attention_dropout if own.training else 0.0
    mixed = functional.scaled_dot_product_attention(
        turned(query), turned(key), value, bias.to(value.dtype), rate
    )
    return mixed.transpose(1, 2).flatten(2)
