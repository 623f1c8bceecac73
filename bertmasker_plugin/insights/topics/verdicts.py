"""Gives each clause a verdict: the model's on the clause alone, drawn towards its surroundings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bertmasker_plugin.insights.topics.clauses import Clause
from bertmasker_plugin.insights.topics.encoder import softmax
from bertmasker_plugin.insights.topics.mentions import NEGATIVE, NEUTRAL, POSITIVE
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.text.anchors import read_anchors
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

Probs = Mapping[str, float]
Classify = Callable[[list[Review]], Sequence[Probs]]
"""The model's probabilities for some texts."""
_OPPOSITES = {NEGATIVE: POSITIVE, POSITIVE: NEGATIVE}
_VERDICT_OF_HALF = {"liked": POSITIVE, "disliked": NEGATIVE}
_ANCHORS = 8
_LEAST = 1e-6


class Judged(NamedTuple):
    """A clause with the probability of each class."""

    clause: Clause
    probs: dict[str, float]


def sharpness_of(classify: Classify) -> float:
    """Returns how sure a model is of some plain verdicts, where 1 is usual.

    Dividing its logits by this undoes any calibration, so no count moves with that.
    """
    anchors = read_anchors()[: 3 * _ANCHORS]
    probs = classify([Review(text) for text in anchors[::3] + anchors[2::3]])
    logits = np.log(np.maximum([list(own.values()) for own in probs], 1e-30))
    return float(max(np.ptp(logits, axis=1).mean(), _LEAST)) / SETTINGS.usual_spread


def judge(
    reviews: Sequence[Review],
    records: Sequence[Record],
    clauses: Sequence[Sequence[Clause]],
    classify: Classify,
    sharpness: float = 1.0,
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
    probs = {key: _softened(own, sharpness) for key, own in probs.items()}
    return [
        _in_context(
            review,
            _softened(record["probs"], sharpness),
            own,
            [probs[c.text, review.domain] for c in own],
        )
        if own
        else []
        for review, record, own in zip(reviews, records, clauses, strict=True)
    ]


def _softened(probs: Probs, sharpness: float) -> Probs:
    powers = [max(max(value, 1e-30) ** (1 / sharpness), 1e-300) for value in probs.values()]
    return {name: power / sum(powers) for name, power in zip(probs, powers, strict=True)}


def _in_context(
    review: Review, whole: Probs, clauses: Sequence[Clause], alone: Sequence[Probs]
) -> list[Judged]:
    labels = list(whole)
    is_one_sentence = clauses[0].sentence == clauses[-1].sentence
    weight = SETTINGS.sentence_weight if is_one_sentence else SETTINGS.review_weight
    sentences = groupby(zip(clauses, alone, strict=True), key=lambda pair: pair[0].sentence)
    pooled = np.stack([logits for _, own in sentences for logits in _pooled([*own], whole, weight)])
    for half in review.halves:
        within = [half.start <= clause.start < half.end for clause in clauses]
        pooled += SETTINGS.column_odds * np.outer(
            within, [name == _VERDICT_OF_HALF[half.side] for name in labels]
        )
    return [
        Judged(clause, dict(zip(labels, probs, strict=True)))
        for clause, probs in zip(clauses, softmax(pooled).round(6).tolist(), strict=True)
    ]


def _pooled(
    sentence: list[tuple[Clause, Probs]], whole: Probs, weight_of_whole: float
) -> Iterator[np.ndarray]:
    """Yields for each clause a weighted mean of log-probabilities, in the order of `whole`."""
    labels = list(whole)
    own = np.log(np.maximum([[probs[name] for name in labels] for _, probs in sentence], _LEAST))
    of_review = np.log(np.maximum(list(whole.values()), _LEAST))
    opposites = _OPPOSITES if _OPPOSITES.keys() <= whole.keys() else {}
    swapped = [labels.index(opposites.get(name, name)) for name in labels]
    start = 0
    for _, clauses in groupby(clause.side for clause, _ in sentence):
        side = own[start : (start := start + len(list(clauses)))]
        context, weight = of_review, weight_of_whole
        if others := len(own) - len(side):
            # What follows "but" is the opposite of what came before.
            context = ((own.sum(axis=0) - side.sum(axis=0)) / others)[swapped]
            weight = SETTINGS.opposite_weight * bool(opposites)
        # Its side tells that "I had the soup, it was cold" blames the soup.
        pooled = side + SETTINGS.side_weight * side.sum(axis=0) / len(side)
        pooled += weight * np.maximum(context, -SETTINGS.surest_context)
        pooled /= 1 + SETTINGS.side_weight + weight
        if NEUTRAL in labels and len(labels) > 1:
            # Praise and blame around a clause cancel out, and that must not silence its own.
            n, rest = labels.index(NEUTRAL), [label != NEUTRAL for label in labels]
            lead = side[:, n] - side[:, rest].max(axis=1)
            pooled[:, n] = np.minimum(pooled[:, n], pooled[:, rest].max(axis=1) + lead)
        yield from pooled
