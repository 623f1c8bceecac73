"""A review with its record, and the masked words that mark each domain."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bertmasker_plugin.text.records import Record, domain_words
from bertmasker_plugin.text.reviews import Review

_SHOWN = 12


class Case(NamedTuple):
    review: Review
    record: Record


def marking_words(by_domain: Mapping[str, Sequence[Case]]) -> dict[str, list[str]]:
    """Those that a domain uses more than the others do, by a z-score of log-odds."""
    counts = {
        name: Counter(word.lower() for case in cases for word in domain_words(case.record))
        for name, cases in by_domain.items()
    }
    total, size = sum(counts.values(), Counter()), sum(map(len, by_domain.values()))

    def ranked(own: Counter[str], texts: int) -> list[str]:
        def lead(word: str) -> float:
            here, elsewhere = own[word] + 0.5, total[word] - own[word] + 0.5
            ratio = (here / (texts + 1)) / (elsewhere / (size - texts + 1))
            return (
                own[word] if texts == size else math.log(ratio) / (1 / here + 1 / elsewhere) ** 0.5
            )

        return sorted((word for word in own if lead(word) > 0.5), key=lead, reverse=True)[:_SHOWN]

    return {name: ranked(counts[name], len(cases)) for name, cases in by_domain.items()}
