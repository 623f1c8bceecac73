"""Caches the pooled states of a frozen encoder in a file, so that each text is encoded once."""

import sqlite3
from collections.abc import Iterator, Sequence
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
from bertmasker_plugin.nn.speed.batches import in_batches
from bertmasker_plugin.progress import Progress

# So many texts are read between two writes to the cache.
_TEXTS_AT_ONCE = 256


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
    fingerprint = _fingerprint(encoder) + bytes(layers or 0) + b"int8" * encoder.in_int8
    keys = [blake2b(fingerprint + np.array(text.pieces.ids).tobytes()).digest() for text in texts]
    try:
        cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(cache, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS states (key BLOB PRIMARY KEY, state BLOB)")
            cached = {key for (key,) in database.execute("SELECT key FROM states")}
            new = {key: text for key, text in zip(keys, texts, strict=True) if key not in cached}
            for rows in _read(encoder, layers, new):
                with database:
                    database.executemany("REPLACE INTO states VALUES (?, ?)", rows)
            query = "SELECT state FROM states WHERE key = ?"
            content = bytearray().join(database.execute(query, [key]).fetchone()[0] for key in keys)
    except sqlite3.Error as error:
        raise InputError(f"{cache}: no usable cache ({error}). Name another file.") from None
    return torch.from_numpy(np.frombuffer(content, np.float32)).view(-1, encoder.output_size)


def _read(
    encoder: Encoder, layers: int | None, texts: dict[bytes, ReviewField]
) -> Iterator[list[tuple[bytes, bytes]]]:
    """Yields the keys and states of some texts at a time."""
    progress, keys = Progress("Texts read", len(texts)), list(texts)
    for chunk in (keys[n : n + _TEXTS_AT_ONCE] for n in range(0, len(keys), _TEXTS_AT_ONCE)):
        fields = [texts[key] for key in chunk]
        work = partial(_pooled, encoder, layers, fields)
        states = in_batches(work, list(map(len, fields)), encoder.table.device)
        yield [(key, state.numpy().tobytes()) for key, state in zip(chunk, states, strict=True)]
        progress.advance(len(chunk))


@torch.no_grad()
def _pooled(
    encoder: Encoder, layers: int | None, fields: Sequence[ReviewField], rows: list[int]
) -> Tensor:
    device, texts = encoder.table.device, [fields[row] for row in rows]
    domain = torch.full((len(texts),), UNKNOWN, device=device)
    inputs = Inputs(**ReviewField.stacked(texts, device), domain=domain)
    training = encoder.training
    states = encoder.eval().read(inputs.ids, inputs.present, layers).states
    encoder.train(training)
    return pool(states, inputs, mask_id=encoder.mask_id).cpu()


def _fingerprint(encoder: Encoder) -> bytes:
    """Hashes a few values of every tensor, which any training or rounding changes."""
    samples = [weight.detach().flatten()[:64].float().cpu() for weight in encoder.parameters()]
    return blake2b(torch.cat(samples).numpy().tobytes()).digest()
