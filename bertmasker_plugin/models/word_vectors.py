"""The initial word vectors of the baselines: GloVe, or a substitute from an encoder."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from bertmasker_plugin.data.pretrained import fetch_piece_table
from bertmasker_plugin.errors import InputError

logger = logging.getLogger(__name__)

# This is about the standard deviation of GloVe's values.
VECTOR_STD = 0.4


def from_glove(path: Path, words: Sequence[str], size: int) -> Tensor:
    """Returns the words' vectors from a GloVe text file, and random ones for those it lacks."""
    vectors = VECTOR_STD * torch.randn(len(words), size)
    missing = {word.encode(): row for row, word in enumerate(words)}
    with path.expanduser().open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            word, *values = line.removeprefix(b"\xef\xbb\xbf").rstrip().rsplit(b" ", size)
            # word2vec's text format begins with its two dimensions.
            if not line.strip() or (number == 1 and len(values) == 1 and word.isdigit()):
                continue
            try:
                # Some GloVe words hold spaces, but a first one that does has too many numbers.
                if len(values) != size or (number <= 2 and b" " in word):
                    raise ValueError
                if (row := missing.pop(word, None)) is not None:
                    vectors[row] = torch.tensor([float(value) for value in values])
            except ValueError:
                raise InputError(
                    f"{path}, line {number}: not a word and {size} numbers. "
                    "Give an unpacked GloVe text file, and set vector_size to its width."
                ) from None
    if len(missing) == len(words):
        raise InputError(f"{path}: holds none of the training words. Check the file.")
    logger.info("%s has %d of %d words.", path, len(words) - len(missing), len(words))
    return vectors


def from_encoder(encoder: str, words: Sequence[str], size: int) -> Tensor:
    """Returns each word's mean piece embedding, reduced to `size` principal components."""
    pieces, table = fetch_piece_table(encoder, words)
    if table.size(1) < size:
        raise InputError(f"{encoder} has {table.size(1)} dimensions. Lower vector_size to that.")
    logger.warning("No glove_file is given, so the word vectors are derived from %s.", encoder)
    offsets = torch.tensor([0, *map(len, pieces[:-1])]).cumsum(dim=0)
    flat = torch.tensor([piece for word in pieces for piece in word], dtype=torch.long)
    means = functional.embedding_bag(flat, table, offsets, mode="mean")
    means -= means.mean(dim=0)
    reduced = means @ torch.linalg.eigh(means.T @ means).eigenvectors[:, -size:]
    return reduced * (VECTOR_STD / reduced.std())
