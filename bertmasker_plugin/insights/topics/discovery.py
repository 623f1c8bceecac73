"""Finds the topics that some clauses have, by clustering their terms."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from bertmasker_plugin.insights.topics.encoder import Encoded, coherence, unit
from bertmasker_plugin.insights.topics.mentions import NEGATIVE, POSITIVE
from bertmasker_plugin.insights.topics.naming import described
from bertmasker_plugin.insights.topics.reading import ReadReview
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.insights.topics.terms import Term, Vocabulary
from bertmasker_plugin.text.topic import Topic

# Among fewer, a term needs two reviews and not three.
_FEW_REVIEWS = 300


def discover(reviews: Sequence[ReadReview], vocabulary: Vocabulary, most: int) -> list[Topic]:
    """Returns up to `most` topics of `reviews`, the weightiest first. `vocabulary` is theirs."""
    numbers = [review.number for review in reviews for _ in review.clauses]
    # A topic matters as far as people judge it.
    weights = [
        read.probs.get(POSITIVE, 0) + read.probs.get(NEGATIVE, 0)
        for review in reviews
        for read in review.clauses
    ]

    def voices(terms: Sequence[Term]) -> dict[int, float]:
        """Returns the weight of each review that uses one of the terms."""
        return {numbers[row]: weights[row] for row in sorted(_rows(terms), key=weights.__getitem__)}

    fewest = 2 if len(reviews) < _FEW_REVIEWS else 3
    terms = [term for term in vocabulary.terms(fewest) if len(voices([term])) >= fewest]
    clusters = _clusters(terms, vocabulary.clauses)
    clusters.sort(key=lambda cluster: -sum(voices(cluster).values()))
    return list(islice(described(clusters, vocabulary), most))


def _rows(terms: Sequence[Term]) -> list[int]:
    return sorted({row for term in terms for row in term.rows})


def _clusters(terms: list[Term], clauses: Sequence[Encoded]) -> list[list[Term]]:
    if not terms:
        return []
    vectors = np.stack([clause.vector for clause in clauses])
    vectors = unit(vectors - vectors.mean(axis=0))
    if not (terms := [t for t in terms if coherence(vectors[t.rows]) >= SETTINGS.coherence]):
        return []
    contexts = unit(np.stack([vectors[term.rows].mean(axis=0) for term in terms]))
    meanings = np.stack([term.vector for term in terms])
    similarity = (
        SETTINGS.term_context * contexts @ contexts.T
        + (1 - SETTINGS.term_context) * meanings @ meanings.T
    )
    uses = np.sqrt([len(term.rows) for term in terms])
    return [
        [terms[n] for n in members] for members in _linked(similarity, uses, SETTINGS.term_link)
    ]


def _linked(similarity: np.ndarray, weights: np.ndarray, least: float) -> list[list[int]]:
    """Average linkage with weights, which SciPy's lacks. An export has no SciPy either."""
    similarity, weights = similarity.copy(), weights.copy()
    np.fill_diagonal(similarity, -np.inf)
    members = {n: [n] for n in range(len(weights))}
    while similarity.max() >= least:
        kept, gone = divmod(int(similarity.argmax()), len(weights))
        merged = np.average(similarity[[kept, gone]], axis=0, weights=weights[[kept, gone]])
        similarity[kept] = similarity[:, kept] = merged
        similarity[gone] = similarity[:, gone] = -np.inf
        weights[kept] += weights[gone]
        members[kept] += members.pop(gone)
    return list(members.values())
