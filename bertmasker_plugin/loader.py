"""The `by_length` data loader."""

import random
from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any, Optional

from bertmasker_plugin import _needs_allennlp  # noqa: F401

# isort: split
from allennlp.data import BatchSampler, DataLoader, DatasetReader, DatasetReaderInput, Instance
from allennlp.data.data_loaders import MultiProcessDataLoader

from bertmasker_plugin._fields import UNKNOWN
from bertmasker_plugin.errors import InputError

_LENGTH_NOISE = 0.1


@DataLoader.register("by_length")
class ByLengthLoader(MultiProcessDataLoader):
    """Batches texts of like length. Unlike a `batch_sampler`, it takes `evaluate --batch-size`."""

    def __init__(
        self,
        reader: DatasetReader,
        data_path: DatasetReaderInput,
        *,
        batch_size: int,
        shuffle: bool = False,
        unlabelled_ratio: Optional[float] = None,
        **kwargs: Any,
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size is {batch_size}. Choose 1 or more.")
        if unlabelled_ratio is not None and unlabelled_ratio < 0:
            raise InputError(f"unlabelled_ratio is {unlabelled_ratio}. Choose 0 or more, or null.")
        sampler = _Sampler(batch_size, shuffle=shuffle, unlabelled_ratio=unlabelled_ratio)
        super().__init__(reader, data_path, **(kwargs | {"batch_sampler": sampler}))


class _Sampler(BatchSampler):
    def __init__(self, batch_size: int, *, shuffle: bool, unlabelled_ratio: float | None) -> None:
        self._size = batch_size
        self._shuffle = shuffle
        self._ratio = unlabelled_ratio

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterator[list[int]]:
        # Without shuffling, the order is the same every time.
        rng = random.Random(random.getrandbits(64) if self._shuffle else 0)
        noise = _LENGTH_NOISE if self._shuffle else 0
        labelled, unlabelled, drawn = self._split(instances)
        rows = labelled + rng.sample(unlabelled, drawn)
        rows.sort(key=lambda n: len(instances[n]["text"]) * (1 + rng.uniform(-noise, noise)))
        batches = [rows[start : start + self._size] for start in range(0, len(rows), self._size)]
        if self._shuffle:
            rng.shuffle(batches)
        yield from batches

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        labelled, _, drawn = self._split(instances)
        return ceil((len(labelled) + drawn) / self._size)

    def get_batch_size(self) -> int:
        return self._size

    def _split(self, instances: Sequence[Instance]) -> tuple[list[int], list[int], int]:
        """The labelled rows, the others, and how many of those an epoch draws."""
        labelled = [n for n, row in enumerate(instances) if row["label"].label != UNKNOWN]
        unlabelled = [n for n, row in enumerate(instances) if row["label"].label == UNKNOWN]
        wanted = len(unlabelled) if self._ratio is None else round(self._ratio * len(labelled))
        return labelled, unlabelled, min(wanted, len(unlabelled))
