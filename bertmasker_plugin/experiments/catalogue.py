"""The rows of each table, and the figures that the paper prints."""

import json
from collections.abc import Sequence
from operator import mul
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from bertmasker_plugin.data.jsonnet import CONFIGS

SIZES = ("full", "cpu", "quick")
_PAPER = json.loads(Path(__file__).with_name("paper.json").read_bytes())
DOMAINS: list[str] = _PAPER["domains"]
PAIRS = "pairs"
SETTINGS = {
    "few_labels": "labels:: 100, epochs:: 10, validation_data_path: null",
    "three_epochs": "labels:: 2000, epochs:: 3, validation_data_path: null",
}
"""Jsonnet for the tables that ask whether masks pay. No domain has more than 2,000 labels.

The last epoch counts: choosing one would hide the overfitting that masks might prevent.
"""
PAIRED_DOMAINS = ["books", "dvd", "electronics", "kitchen_housewares"]


class Row(NamedTuple):
    config: Path
    minutes: tuple[float, ...] = (4000, 55, 7)
    """Roughly what one run takes on 2 cores, at each of SIZES, if known. The default is mdsc's."""
    per_domain: bool = False

    @property
    def name(self) -> str:
        return self.config.stem

    def minutes_at(self, size: str) -> float | None:
        return self.minutes[SIZES.index(size)] if self.minutes else None


def _row(config: str, *minutes: float, per_domain: bool = False) -> Row:
    return Row(CONFIGS / f"{config}.jsonnet", minutes, per_domain)


_MDSC = Row(CONFIGS / "mdsc.jsonnet")
_PLAIN = _row("baselines/plain", 1800, 25, 3)
_RECOMMENDED = _row("recommended", 400, 200, 5)
_TWO_PASS = _row("two_pass", 2000, 50, 7)
_POOLED = _row("baselines/pooled", 1000, 30, 4)
_ASP_MTL = _row("baselines/asp_mtl", 60, 10, 1)
_DSR_AT = _row("baselines/dsr_at", 400, 8, 1)
_DAEA = _row("baselines/daea", 200, 12, 1)
_AS_PRINTED = Row(CONFIGS / "ablations/as_printed.jsonnet")
_RANDOM_MASKS = Row(CONFIGS / "ablations/random_masks.jsonnet")
PROBE = _row("probe", 400, 25, 4)


def _with_controls(*scale: float) -> list[Row]:
    """Returns the paper's model and its controls, whose runs take `scale` times their usual."""
    rows = [_MDSC, _PLAIN, _RANDOM_MASKS, _AS_PRINTED]
    return [row._replace(minutes=tuple(map(mul, row.minutes, scale))) for row in rows]


TABLES: dict[str, list[Row]] = {
    "table2": [
        _row("baselines/blstm", 6, 1.7, 0.4, per_domain=True),
        _row("baselines/cnn", 4, 1.5, 0.4, per_domain=True),
        _row("baselines/bert", 130, 5, 0.8, per_domain=True),
        _ASP_MTL,
        _row("baselines/da_mtl", 80, 8, 1),
        _DSR_AT,
        _DAEA,
        _row("baselines/daea_bert", 4000, 30, 6),
        _MDSC,
        _PLAIN,
        _row("baselines/tfidf_svm", 1, 1, 0.5),
        _POOLED,
        _TWO_PASS,
        _RECOMMENDED,
    ],
    "table3": [_ASP_MTL, _DSR_AT, _DAEA, _MDSC, _PLAIN, _POOLED, _TWO_PASS, _RECOMMENDED],
    "table4": [
        _MDSC,
        _row("ablations/no_shared_part", 2000, 30, 4),
        Row(CONFIGS / "ablations/no_private_part.jsonnet"),
        _row("ablations/no_shared_mask", 2000, 30, 4),
        Row(CONFIGS / "ablations/no_private_mask.jsonnet"),
        Row(CONFIGS / "ablations/no_sentiment_words.jsonnet"),
        Row(CONFIGS / "ablations/no_stop_words.jsonnet"),
        _AS_PRINTED,
        _PLAIN,
    ],
    "table5": [_MDSC, _TWO_PASS, _RECOMMENDED],
    "table6": [_MDSC, _TWO_PASS, _RECOMMENDED],
    "masks": [_MDSC, _TWO_PASS, _RECOMMENDED],
    "few_labels": _with_controls(0.05, 0.7, 2.4),
    PAIRS: _with_controls(0.13, 0.4, 1.3),
    "three_epochs": _with_controls(0.2, 3, 10),
}
BEYOND_THE_PAPER = (*SETTINGS, PAIRS)
COMPARED_WITH = {"table2": ["mdsc"], "table3": ["pooled"], "table4": ["mdsc"]} | {
    name: ["plain", "random_masks"] for name in BEYOND_THE_PAPER
}


def paper_figure(table: str, column: str, domains: Sequence[str] = DOMAINS) -> float | None:
    """Returns the paper's figure for `domains`, or None if it prints none.

    For all 16 that is the printed average, and for fewer the mean of their printed figures.
    """
    if set(domains) == set(DOMAINS):
        return _PAPER["means"].get(table, {}).get(column)
    figures = dict(zip(DOMAINS, _PAPER.get(table, {}).get(column, []), strict=False))
    return fmean(map(figures.__getitem__, domains)) if figures.keys() >= set(domains) else None
