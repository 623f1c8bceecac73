"""The `review_batches` data loader."""

import random
from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any, Optional

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
from allennlp.data import BatchSampler, DataLoader, DatasetReader, DatasetReaderInput, Instance
from allennlp.data.data_loaders import MultiProcessDataLoader

from bertmasker_plugin.data.fields import UNKNOWN
from bertmasker_plugin.data.processes import from_all_processes
from bertmasker_plugin.errors import InputError

_LENGTH_NOISE = 0.1


@DataLoader.register("review_batches")
class ReviewBatchesLoader(MultiProcessDataLoader):
    """Batches texts of like length, and loses no row under DDP.

    Unlike a loader with a `batch_sampler`, it takes `allennlp evaluate --batch-size`.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: DatasetReaderInput,
        *,
        batch_size: int,
        shuffle: bool = False,
        sort_by_length: bool = True,
        by_domain: bool = False,
        unlabelled_ratio: Optional[float] = None,
        **kwargs: Any,
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size is {batch_size}. Choose 1 or more.")
        if unlabelled_ratio is not None and unlabelled_ratio < 0:
            raise InputError(f"unlabelled_ratio is {unlabelled_ratio}. Choose 0 or more, or null.")
        sampler = _Sampler(
            batch_size,
            shuffle=shuffle,
            sort=sort_by_length,
            by_domain=by_domain,
            unlabelled_ratio=unlabelled_ratio,
        )
        super().__init__(reader, data_path, **(kwargs | {"batch_sampler": sampler}))
        if self._instances is not None:
            # The trainer ends an epoch when any process runs out, so all take as many batches.
            sampler.least_batches = max(from_all_processes(len(self)))


class _Sampler(BatchSampler):
    def __init__(
        self,
        batch_size: int,
        *,
        shuffle: bool,
        sort: bool,
        by_domain: bool,
        unlabelled_ratio: float | None,
    ) -> None:
        self._size = batch_size
        self._shuffle = shuffle
        self._sort = sort
        self._by_domain = by_domain
        self.least_batches = 0
        self._ratio = unlabelled_ratio

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterator[list[int]]:
        # Without shuffling, the order is the same every time.
        rng = random.Random(random.getrandbits(64) if self._shuffle else 0)
        noise = _LENGTH_NOISE if self._shuffle else 0
        labelled, unlabelled, drawn = self._split(instances)
        rows = labelled + rng.sample(unlabelled, drawn)
        if self._sort:
            rows.sort(key=lambda n: len(instances[n]["text"]) * (1 + rng.uniform(-noise, noise)))
        elif self._shuffle:
            rng.shuffle(rows)
        if self._by_domain:
            rows.sort(key=lambda n: instances[n]["domain"].index_value)
        batches = [rows[start : start + self._size] for start in range(0, len(rows), self._size)]
        for _ in range(self.get_num_batches(instances) - len(batches)):
            longest = max(batches, key=len)
            batches.append([longest.pop()])
        if self._shuffle:
            rng.shuffle(batches)
        yield from batches

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        labelled, _, drawn = self._split(instances)
        rows = len(labelled) + drawn
        return max(ceil(rows / self._size), min(self.least_batches, rows))

    def get_batch_size(self) -> int:
        return self._size

    def _split(self, instances: Sequence[Instance]) -> tuple[list[int], list[int], int]:
        """The labelled rows, the others, and how many of those an epoch draws."""
        labelled = [n for n, row in enumerate(instances) if row["label"].label != UNKNOWN]
        unlabelled = [n for n, row in enumerate(instances) if row["label"].label == UNKNOWN]
        wanted = len(unlabelled) if self._ratio is None else round(self._ratio * len(labelled))
        return labelled, unlabelled, min(wanted, len(unlabelled))
