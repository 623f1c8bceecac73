"""The weights of the topics' encoder, as an archive keeps them."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

_SCALE = ".scale"


def dump_weights(weights: Mapping[str, np.ndarray]) -> bytes:
    """Rounds each matrix to 8 bits, with a scale for each row."""
    arrays: dict[str, Any] = dict(weights)
    for name, array in weights.items():
        if array.ndim == 2:
            scale = np.maximum(np.abs(array).max(axis=1, keepdims=True), 1e-12) / 127
            arrays |= {name: np.rint(array / scale).astype(np.int8), name + _SCALE: scale}
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()


def parse_weights(stored: bytes) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
        return {
            name: arrays[name] * arrays[name + _SCALE] if name + _SCALE in arrays else arrays[name]
            for name in arrays
            if not name.endswith(_SCALE)
        }
