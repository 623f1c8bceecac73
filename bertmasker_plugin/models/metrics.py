"""Accuracy by domain, mask rates and losses."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from bertmasker_plugin.data.processes import from_all_processes
from bertmasker_plugin.nn.masking import Mask
from bertmasker_plugin.text import GATES
from bertmasker_plugin.text.reviews import NO_DOMAIN, domain_key

logger = logging.getLogger(__name__)

_COLLAPSE_MARGIN = 0.02
_MOST_PENDING = 1000
# A domain is left out of the mean if it has under so many rows, and this share of the largest's.
_HANDFUL_ROWS, _HANDFUL_SHARE = 20, 0.2
_BY_DOMAIN = "accuracy/"
_SQUARES = "_mask_squares"


class Scores:
    """Accumulates each metric as a ratio of two sums, which no batch size or sharding changes.

    `accuracy` is a mean over `domains`. While it chooses the epoch, it leaves out the `held_out`
    ones. Once `is_trained` is set, it is their mean alone, wherever they have rows.
    """

    def __init__(self, *, domains: Sequence[str], held_out: Sequence[str]) -> None:
        self._spellings = {domain_key(name): name for name in domains}
        self._held_out = {self._key(name) for name in held_out}
        self.is_trained = False
        self._totals = _Totals()
        self._recent = _Totals()
        self._outcomes: set[tuple[int, int]] = set()
        self._pending: list[tuple[list[Tensor], Callable[[list[float]], None]]] = []

    def add_predictions(
        self, logits: Tensor, label: Tensor, metadata: Sequence[Mapping[str, Any]]
    ) -> None:
        self._defer([logits.argmax(dim=-1), label], partial(self._count_hits, metadata))

    def add_masks(self, text: Mapping[str, Tensor], masks: Mapping[str, Mask]) -> None:
        pieces = (text["first_piece"] > 0).sum()
        self.add("maskable_rate", text["maskable"].sum(), pieces)
        for name, mask in masks.items():
            probability = mask.probability.detach()
            self.add(f"{name}_mask_rate", mask.chosen.sum(), pieces)
            self.add(f"{name}_mask_expected_rate", probability.sum(), pieces)
            self.add(f"{name}_mask_argmax_rate", (probability > 0.5).sum(), pieces)
            self.add(f"{name}{_SQUARES}", probability.square().sum(), pieces)

    def add(self, name: str, total: Tensor, count: Tensor) -> None:
        """Adds to the numerator and the denominator of the metric `name`."""
        self._defer([total.detach(), count], partial(self._count, name))

    def add_loss(self, name: str, loss: Tensor, target: Tensor) -> None:
        """Adds a batch's `loss`, which is the mean over the rows whose target is not -1."""
        rows = (target >= 0).sum()
        self.add(f"{name}_loss", loss * rows, rows)

    def add_accuracy(self, name: str, logits: Tensor, target: Tensor) -> None:
        """Adds a classifier's hits among the rows whose target is not -1."""
        self.add(f"{name}_accuracy", (logits.argmax(dim=-1) == target).sum(), (target >= 0).sum())

    def report(self, *, reset: bool, warn: bool) -> dict[str, float]:
        """Returns all processes' metrics and resets them, with warnings of a collapse if `warn`.

        Without `reset`, it returns only this process's few metrics for the progress bar.
        """
        self.flush()
        local = (self._totals, self._outcomes)
        by_process = from_all_processes(local) if reset else [local]
        ratios = _ratios([totals for totals, _ in by_process])
        rows = {
            name: sum(totals.counts.get(name, 0) for totals, _ in by_process)
            for name in ratios
            if name.startswith(_BY_DOMAIN)
        }
        averaged = self._averaged(rows, warn=reset and warn)
        summary = {"accuracy": fmean(map(ratios.__getitem__, averaged)) if averaged else 0.0}
        if not reset:
            return summary | {name: ratios[name] for name in ratios if name.endswith("mask_rate")}
        if warn:
            _warn_of_trouble(ratios, set().union(*(outcomes for _, outcomes in by_process)))
        self._totals, self._outcomes = _Totals(), set()
        return summary | ratios

    def _averaged(self, rows: Mapping[str, float], *, warn: bool) -> list[str]:
        """Returns the domains' metrics whose mean is `accuracy`, given each one's `rows`."""
        fewest = min(_HANDFUL_ROWS, _HANDFUL_SHARE * max(rows.values(), default=0))
        large = [name for name in rows if rows[name] >= fewest]
        targets = [name for name in rows if name in self._held_out]
        if self.is_trained and targets:
            return targets
        if warn and (small := sorted(rows.keys() - set(large))):
            logger.warning("Too few rows to count in the mean accuracy: %s.", ", ".join(small))
        if not (sources := [name for name in large if name not in targets]) and targets and warn:
            logger.warning("Only the target has rows here, so its labels choose the epoch.")
        return sources or large

    def take_recent(self) -> dict[str, float]:
        """Returns this process's metrics since the last call, across the ends of epochs."""
        self.flush()
        recent, self._recent = self._recent, _Totals()
        return _ratios([recent])

    def pause_recent(self, paused: bool) -> None:
        """Stops or resumes counting for `take_recent`, which should not include validation."""
        self.flush()
        self._recent.paused = paused

    def flush(self) -> None:
        """Counts all that was added."""
        if self._pending:
            self.take_pending()()

    def take_pending(self) -> Callable[[], None]:
        """Returns a function that counts what was added since the last flush.

        After each replay of a CUDA graph that holds this call, it counts that replay's values.
        """
        pending, self._pending = self._pending, []
        joined = torch.cat([tensor for tensors, _ in pending for tensor in tensors])

        def count() -> None:
            values = iter(joined.tolist())
            for tensors, consume in pending:
                consume(list(islice(values, sum(map(len, tensors)))))

        return count

    def _defer(self, tensors: list[Tensor], consume: Callable[[list[float]], None]) -> None:
        # Each read makes the step wait for the GPU, so all are made at once.
        self._pending.append(([tensor.view(-1) for tensor in tensors], consume))
        if len(self._pending) > _MOST_PENDING:
            self.flush()

    def _count(self, name: str, values: list[float]) -> None:
        for totals in (self._totals, self._recent):
            totals.add(name, *values)

    def _count_hits(self, metadata: Sequence[Mapping[str, Any]], values: list[float]) -> None:
        predicted, label = values[: len(metadata)], values[len(metadata) :]
        for prediction, truth, row in zip(predicted, label, metadata, strict=True):
            if truth >= 0:
                self._totals.add(self._key(row["domain"]), prediction == truth, 1)
                self._outcomes.add((int(prediction), int(truth)))

    def _key(self, domain: str | None) -> str:
        key = domain_key(domain or NO_DOMAIN)
        return _BY_DOMAIN + self._spellings.get(key, key)


class _Totals:
    def __init__(self) -> None:
        self.sums: dict[str, float] = defaultdict(float)
        self.counts: dict[str, float] = defaultdict(float)
        self.paused = False

    def add(self, name: str, total: float, count: float) -> None:
        if not self.paused:
            self.sums[name] += total
            self.counts[name] += count


def _ratios(by_process: Sequence[_Totals]) -> dict[str, float]:
    ratios = {}
    for name in sorted({name for totals in by_process for name in totals.counts}):
        if count := sum(totals.counts.get(name, 0) for totals in by_process):
            ratios[name] = sum(totals.sums.get(name, 0) for totals in by_process) / count
    for gate in GATES:
        squares = ratios.pop(f"{gate}{_SQUARES}", None)
        if squares is not None and (maskable := ratios["maskable_rate"]):
            mean = ratios[f"{gate}_mask_expected_rate"] / maskable
            ratios[f"{gate}_mask_probability"] = mean
            ratios[f"{gate}_mask_spread"] = max(squares / maskable - mean**2, 0) ** 0.5
    return ratios


def _warn_of_trouble(ratios: Mapping[str, float], outcomes: set[tuple[int, int]]) -> None:
    if not outcomes:
        logger.warning('No row has a "label", so the accuracy of 0 means nothing.')
    if len({prediction for prediction, _ in outcomes}) == 1 < len({truth for _, truth in outcomes}):
        logger.warning("Collapse: every row gets the same class. Check the learning rate.")
    if not ratios.get("maskable_rate"):
        return
    for gate in (gate for gate in GATES if f"{gate}_mask_rate" in ratios):
        share = ratios[f"{gate}_mask_rate"] / ratios["maskable_rate"]
        if not _COLLAPSE_MARGIN < share < 1 - _COLLAPSE_MARGIN:
            logger.warning(
                "Collapse: the %s gate masks %.1f%% of what it may, so its masks explain nothing.",
                gate,
                100 * share,
            )
