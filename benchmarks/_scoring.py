"""Accuracy on FDU-MTL as docs/results.md gives it, for any system's labels."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bertmasker_plugin.analysis.paired import mean_over_domains
from bertmasker_plugin.data import fdu_mtl
from bertmasker_plugin.text.reviews import Review


@cache
def read_split(split: str) -> list[Review]:
    return [review for review in fdu_mtl.read_split(split) if review.has_text]


def accuracy(reviews: Sequence[Review], runs: Sequence[Sequence[str]]) -> str:
    """`runs` has each seed's labels."""
    seen = {review.text for review in read_split("train")}
    domains = np.array([review.domain for review in reviews])
    unseen = np.array([review.text not in seen for review in reviews])
    hits = 100.0 * (np.array(runs) == [review.label for review in reviews])
    each = mean_over_domains(hits, domains)
    new = mean_over_domains(hits[:, unseen], domains[unseen])
    return f"{each.mean():.2f} {each.round(2).tolist()}, unseen {new.mean():.2f}"
