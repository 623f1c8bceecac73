"""Which words mark a domain, and which go with each verdict in it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from wordcloud import STOPWORDS

from bertmasker_plugin.text.pieces import words_of
from bertmasker_plugin.text.records import (
    Record,
    deciding_words,
    domain_words,
    telling_words,
    without_markup,
)
from bertmasker_plugin.text.reviews import Review

Counted = list[tuple[str, int]]
_SHOWN = 12


class Case(NamedTuple):
    review: Review
    record: Record


def _count(texts: Iterable[Iterable[str]]) -> Counter[str]:
    """In how many texts each word stands."""
    return Counter(word for text in texts for word in sorted({word.lower() for word in text}))


def _typical(groups: Mapping[str, Sequence[Iterable[str]]], least: int) -> dict[str, Counted]:
    """For each group, the words that it uses more than the others do, by a z-score of log-odds."""
    counts = {name: _count(texts) for name, texts in groups.items()}
    total, size = sum(counts.values(), Counter()), sum(map(len, groups.values()))

    def ranked(own: Counter[str], texts: int) -> Counted:
        def lead(word: str) -> float:
            here, elsewhere = own[word] + 0.5, total[word] - own[word] + 0.5
            ratio = (here / (texts + 1)) / (elsewhere / (size - texts + 1))
            return (
                own[word] if texts == size else math.log(ratio) / (1 / here + 1 / elsewhere) ** 0.5
            )

        words = sorted(
            (w for w in own if own[w] >= least and lead(w) > 0.5), key=lead, reverse=True
        )
        return [(word, own[word]) for word in words[:_SHOWN]]

    return {name: ranked(counts[name], len(texts)) for name, texts in groups.items()}


def marking_words(by_domain: Mapping[str, Sequence[Case]]) -> dict[str, Counted]:
    masked = {name: [domain_words(c.record) for c in cases] for name, cases in by_domain.items()}
    return _typical(masked, least=1)


def topics_by_label(cases: Sequence[Case]) -> dict[str, Counted]:
    """What the reviews of each predicted label talk about: their masked words, if any are."""

    def topics(case: Case) -> list[str]:
        if "masked_text" in case.record:
            return [w["text"] for w in telling_words(case.record) if w["shared_mask"]]
        words = words_of(without_markup(case.review.text))
        return [word for word in words if word.isalpha() and word.lower() not in STOPWORDS]

    groups: dict[str, list[list[str]]] = {}
    for case in cases:
        groups.setdefault(case.record["label"], []).append(topics(case))
    return _typical(groups, least=2)


def reasons_by_label(cases: Sequence[Case]) -> dict[str, Counted]:
    """The words that most often decided for each predicted label."""
    groups: dict[str, list[list[str]]] = {}
    for _, record in cases:
        words = [word for word in deciding_words(record) if word.lower() not in STOPWORDS]
        groups.setdefault(record["label"], []).append(words)
    return {label: _count(texts).most_common(_SHOWN) for label, texts in groups.items()}
