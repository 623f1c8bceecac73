"""Reviews with their records, and the masked words that mark each domain."""

import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bertmasker_plugin.progress import Progress
from bertmasker_plugin.text.records import Record, domain_words
from bertmasker_plugin.text.reviews import Review

_WORDS_SHOWN = 12
_ROWS_AT_ONCE = 256
_LARGE_FIELDS = ("words", "masked_text", "deciding_words")


class Case(NamedTuple):
    review: Review
    record: Record


def marking_words(by_domain: Mapping[str, Sequence[Case]]) -> dict[str, list[str]]:
    """Returns the masked words that each domain uses more than the others, by their z-score."""
    counts = {
        name: Counter(word.lower() for case in cases for word in domain_words(case.record))
        for name, cases in by_domain.items()
    }
    total_counts, total_texts = sum(counts.values(), Counter()), sum(map(len, by_domain.values()))

    def ranked(domain_counts: Counter[str], texts: int) -> list[str]:
        def z_score(word: str) -> float:
            here = domain_counts[word] + 0.5
            elsewhere = total_counts[word] - domain_counts[word] + 0.5
            ratio = (here / (texts + 1)) / (elsewhere / (total_texts - texts + 1))
            return (
                domain_counts[word]
                if texts == total_texts
                else math.log(ratio) / (1 / here + 1 / elsewhere) ** 0.5
            )

        typical = (word for word in domain_counts if z_score(word) > 0.5)
        return sorted(typical, key=z_score, reverse=True)[:_WORDS_SHOWN]

    return {name: ranked(counts[name], len(cases)) for name, cases in by_domain.items()}


def predict_all(
    reviews: Sequence[Review],
    predict: Callable[[list[Review]], list[Record]],
    *,
    studied: int,
    among: Sequence[int] | None = None,
) -> tuple[list[Record], list[Case]]:
    """Returns each review's record without its words, which fill memory, and a sample with them.

    The sample is drawn from `studied` reviews, of which those without text are left out. `among`
    limits it to the reviews at those places.
    """
    among = range(len(reviews)) if among is None else among
    drawn = set(random.Random(0).sample(among, min(len(among), studied)))
    records: list[Record] = []
    sample, progress = [], Progress("Reviews", len(reviews))
    for start in range(0, len(reviews), _ROWS_AT_ONCE):
        chunk = list(reviews[start : start + _ROWS_AT_ONCE])
        for review, record in zip(chunk, predict(chunk), strict=True):
            if len(records) in drawn and record["status"] == "ok":
                sample.append(Case(review, record))
            records.append({k: v for k, v in record.items() if k not in _LARGE_FIELDS})
        progress.advance(len(chunk))
    return records, sample
