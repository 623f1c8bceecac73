"""Gives each clause a verdict: the model's on the clause alone, drawn towards its surroundings."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.topics.clauses import Clause
from bertmasker_plugin.topics.encoder import softmax

Probs = Mapping[str, float]
Classify = Callable[[list[Review]], Sequence[Probs]]
"""The model's probabilities for some texts."""
_SIDE, _REVIEW = 0.35, 0.15
# The log-odds that a column of likes or of dislikes adds to its own verdict.
_HALF = 2.0
_VERDICT_OF_HALF = {"liked": "positive", "disliked": "negative"}
_LEAST = 1e-6
_SUREST = 3.0


class Judged(NamedTuple):
    """A clause with the probability of each class."""

    clause: Clause
    probs: dict[str, float]


def judge(
    reviews: Sequence[Review],
    records: Sequence[Record],
    clauses: Sequence[Sequence[Clause]],
    classify: Classify,
) -> list[list[Judged]]:
    """Judges each review's `clauses`. A review with any must have `probs` in its record."""
    probs = {
        (own[0].text, review.domain): record["probs"]
        for review, record, own in zip(reviews, records, clauses, strict=True)
        if len(own) == 1 and own[0].text == review.text.strip()
    }
    unread = dict.fromkeys(
        (clause.text, review.domain)
        for review, own in zip(reviews, clauses, strict=True)
        for clause in own
        if (clause.text, review.domain) not in probs
    )
    texts = [Review(text, domain=domain) for text, domain in unread]
    probs.update(zip(unread, classify(texts), strict=True))
    return [
        _in_context(review, record["probs"], own, [probs[c.text, review.domain] for c in own])
        if own
        else []
        for review, record, own in zip(reviews, records, clauses, strict=True)
    ]


def _in_context(
    review: Review, whole: Probs, clauses: Sequence[Clause], alone: Sequence[Probs]
) -> list[Judged]:
    """A weighted mean of log-probabilities. "I had the soup, it was cold" blames the soup."""
    labels = list(whole)
    logits = np.log(
        np.maximum([[probs[name] for name in labels] for probs in (*alone, whole)], _LEAST)
    )
    own, of_review = logits[:-1], np.maximum(logits[-1], -_SUREST)
    _, sides, sizes = np.unique([c.side for c in clauses], return_inverse=True, return_counts=True)
    of_sides = np.zeros((len(sizes), len(labels)))
    np.add.at(of_sides, sides, own / sizes[sides, None])
    pooled = (1 - _SIDE - _REVIEW) * own + _SIDE * of_sides[sides] + _REVIEW * of_review
    for half in review.halves:
        within = [half.start <= clause.start < half.end for clause in clauses]
        pooled += _HALF * np.outer(within, [name == _VERDICT_OF_HALF[half.side] for name in labels])
    return [
        Judged(clause, dict(zip(labels, probs, strict=True)))
        for clause, probs in zip(clauses, softmax(pooled).round(6).tolist(), strict=True)
    ]
