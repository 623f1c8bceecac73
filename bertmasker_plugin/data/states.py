"""Caches the pooled states of a frozen encoder in a file, so that each text is encoded once."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from hashlib import blake2b
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from bertmasker_plugin.data.fields import UNKNOWN, ReviewField
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.encoder import Encoder
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.readout.layer import pool
from bertmasker_plugin.progress import Progress

_BATCH_PIECES = 1536
# Texts of like length are batched within so many, so that the time left can be told.
_SORTED_TOGETHER = 1024


def pooled_states(
    encoder: Encoder, texts: Sequence[ReviewField], cache: Path, *, layers: int | None = None
) -> Tensor:
    """Returns what a readout reads of each text, on the CPU. Shape: (texts, hidden)

    Args:
        encoder: It reads the texts that are not in the cache.
        texts: The texts, in pieces.
        cache: An SQLite file, which any runs may share.
        layers: How many of the encoder's lowest layers run, or None for all.
    """
    fingerprint = _fingerprint(encoder) + bytes(layers or 0)
    keys = [blake2b(fingerprint + np.array(text.pieces.ids).tobytes()).digest() for text in texts]
    try:
        cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(cache, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS states (key BLOB PRIMARY KEY, state BLOB)")
            cached = {key for (key,) in database.execute("SELECT key FROM states")}
            new = {key: text for key, text in zip(keys, texts, strict=True) if key not in cached}
            for rows in _encode_in_batches(partial(_pooled, encoder, layers), new):
                with database:
                    database.executemany("REPLACE INTO states VALUES (?, ?)", rows)
            query = "SELECT state FROM states WHERE key = ?"
            content = bytearray().join(database.execute(query, [key]).fetchone()[0] for key in keys)
    except sqlite3.Error as error:
        raise InputError(f"{cache}: no usable cache ({error}). Name another file.") from None
    return torch.from_numpy(np.frombuffer(content, np.float32)).view(-1, encoder.output_size)


def _encode_in_batches(
    encode: Callable[[list[ReviewField]], Tensor], texts: dict[bytes, ReviewField]
) -> Iterator[list[tuple[bytes, bytes]]]:
    if not texts:
        return
    progress, keys = Progress("Texts read", len(texts)), list(texts)
    for start in range(0, len(keys), _SORTED_TOGETHER):
        order = sorted(keys[start : start + _SORTED_TOGETHER], key=lambda key: len(texts[key]))
        while order:
            size = max(_BATCH_PIECES // len(texts[order[-1]]), 1)
            batch, order = order[-size:], order[:-size]
            states = encode([texts[key] for key in batch]).cpu().numpy()
            yield list(zip(batch, map(np.ndarray.tobytes, states), strict=True))
            progress.advance(len(batch))


@torch.no_grad()
def _pooled(encoder: Encoder, layers: int | None, texts: Sequence[ReviewField]) -> Tensor:
    device = encoder.table.device
    domain = torch.full((len(texts),), UNKNOWN, device=device)
    inputs = Inputs(**ReviewField.stacked(texts, device), domain=domain)
    training = encoder.training
    states = encoder.eval()(encoder.embed(inputs.ids), inputs.present, layers)
    encoder.train(training)
    return pool(states, inputs, mask_id=encoder.mask_id)


def _fingerprint(encoder: Encoder) -> bytes:
    """Hashes a few values of every tensor, which any training or rounding changes."""
    samples = [weight.detach().flatten()[:64].float().cpu() for weight in encoder.parameters()]
    return blake2b(torch.cat(samples).numpy().tobytes()).digest()
