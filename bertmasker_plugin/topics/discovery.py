"""Finds the topics that some clauses have, by clustering their terms."""

from collections.abc import Sequence
from itertools import islice
from statistics import fmean

import numpy as np

from bertmasker_plugin.text.topic import Topic
from bertmasker_plugin.topics.classifier import THRESHOLD, learn
from bertmasker_plugin.topics.encoder import unit
from bertmasker_plugin.topics.mentions import NEGATIVE, POSITIVE
from bertmasker_plugin.topics.naming import described
from bertmasker_plugin.topics.reading import ReadReview
from bertmasker_plugin.topics.terms import Term, Vocabulary

_COHERENCE = 0.17
_LINK = 0.28
_CONTEXT = 0.5
_SMALLEST_SHARE = 1 / 150
_MERE_MENTION, _BLAME = 0.1, 2.0
_SPARE = 10
_RECOGNISED = 0.5


def discover(reviews: Sequence[ReadReview], vocabulary: Vocabulary, most: int) -> list[Topic]:
    """Returns at most `most` topics of `reviews`, whose `vocabulary` it is, the weightiest first."""
    numbers = [review.number for review in reviews for _ in review.clauses]
    # A topic matters as far as people judge it, and most if they blame it.
    weights = [
        _MERE_MENTION + read.probs.get(POSITIVE, 0) + _BLAME * read.probs.get(NEGATIVE, 0)
        for review in reviews
        for read in review.clauses
    ]

    def voices(terms: Sequence[Term]) -> dict[int, float]:
        """The weight of each review that uses one of the terms."""
        rows = sorted({row for term in terms for row in term.rows}, key=weights.__getitem__)
        return {numbers[row]: weights[row] for row in rows}

    count = len(reviews)
    fewest = 2 if count < 300 else 3
    if not (terms := [term for term in vocabulary.terms(fewest) if len(voices([term])) >= fewest]):
        return []
    vectors = np.stack([clause.vector for clause in vocabulary.clauses])
    vectors = unit(vectors - vectors.mean(axis=0))
    if not (terms := [term for term in terms if _coherence(vectors[term.rows]) >= _COHERENCE]):
        return []
    contexts = unit(np.stack([vectors[term.rows].mean(axis=0) for term in terms]))
    meanings = np.stack([term.vector for term in terms])
    similarity = _CONTEXT * contexts @ contexts.T + (1 - _CONTEXT) * meanings @ meanings.T
    uses = np.sqrt([len(term.rows) for term in terms])
    clusters = [[terms[n] for n in members] for members in _clusters(similarity, uses)]
    clusters = [cluster for cluster in clusters if len(voices(cluster)) >= _SMALLEST_SHARE * count]
    clusters.sort(key=lambda cluster: -sum(voices(cluster).values()))
    named = list(islice(described(clusters, vocabulary), most + _SPARE))
    # A cluster whose own clauses are not recognised by its description is no topic.
    classifier = learn([topic for topic, _ in named], vocabulary)

    def recognised(column: int, terms: Sequence[Term]) -> float:
        clauses = (vocabulary.clauses[row] for row in {row for t in terms for row in t.rows})
        return fmean(classifier.scores(clause)[column] >= THRESHOLD for clause in clauses)

    return [topic for n, (topic, terms) in enumerate(named) if recognised(n, terms) >= _RECOGNISED][
        :most
    ]


def _coherence(vectors: np.ndarray) -> float:
    """The mean similarity of two clauses. It is low for a word that fits into any clause."""
    count = len(vectors)
    return float((np.square(vectors.sum(axis=0)).sum() - count) / (count * (count - 1)))


def _clusters(similarity: np.ndarray, weights: np.ndarray) -> list[list[int]]:
    """Average linkage with weights, which SciPy's lacks. An export has no SciPy either."""
    similarity, weights = similarity.copy(), weights.copy()
    np.fill_diagonal(similarity, -np.inf)
    members = {n: [n] for n in range(len(weights))}
    while similarity.max() >= _LINK:
        kept, gone = divmod(int(similarity.argmax()), len(weights))
        merged = np.average(similarity[[kept, gone]], axis=0, weights=weights[[kept, gone]])
        similarity[kept] = similarity[:, kept] = merged
        similarity[gone] = similarity[:, gone] = -np.inf
        weights[kept] += weights[gone]
        members[kept] += members.pop(gone)
    return list(members.values())
