"""Decides whether an export's int8 graph is true enough to be the one that its folder runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bertmasker_plugin.predictors.onnx_backend import OnnxBackend
from bertmasker_plugin.progress import Progress
from bertmasker_plugin.stored.export import FP32, INT8
from bertmasker_plugin.text.reviews import Review

_MOST_CHANGED_SHARE = 0.01
_AT_ONCE = 20


class Rounding(NamedTuple):
    """What int8 did to the labels of a sample, and the graph that was chosen for it."""

    compared: int
    changed: int
    graph: str


def check_rounding(folder: Path, sample: Sequence[Review]) -> Rounding:
    """Compares the labels of the two graphs in `folder`, and stops once too many differ."""
    backends = [OnnxBackend(folder / name) for name in (FP32, INT8)]
    progress, compared, changed = Progress("Texts compared", len(sample)), 0, 0
    while chunk := list(sample[compared : compared + _AT_ONCE]):
        exact, rounded = (_labels(backend, chunk) for backend in backends)
        compared += len(chunk)
        changed += sum(a != b for a, b in zip(exact, rounded, strict=True))
        if changed > _MOST_CHANGED_SHARE * len(sample):
            return Rounding(compared, changed, FP32)
        progress.advance(len(chunk))
    return Rounding(compared, changed, INT8)


def _labels(backend: OnnxBackend, reviews: list[Review]) -> list[int]:
    all_probs = (output.values["probs"] for output in backend.run(reviews, False))
    return [probs.index(max(probs)) for probs in all_probs]
