"""Finds the topics that some clauses have, by clustering their terms."""

from collections.abc import Sequence

import numpy as np

from bertmasker_plugin.text.topic import Topic
from bertmasker_plugin.topics.encoder import unit
from bertmasker_plugin.topics.terms import Term, Vocabulary

MOST_TOPICS = 30
_COHERENCE = 0.17
_LINK = 0.3
_CONTEXT = 0.5
_DESCRIBED_BY = 10
_NAME = 0.6


def discover(vocabulary: Vocabulary, reviews: Sequence[int]) -> list[Topic]:
    """Returns the topics of the vocabulary's clauses, the largest first.

    `reviews` says from which review each clause is.
    """
    count = len(set(reviews))
    fewest = 2 if count < 300 else 3
    terms = [t for t in vocabulary.terms(fewest) if len({reviews[r] for r in t.rows}) >= fewest]
    if not terms:
        return []
    names = [term for term in terms if term.capitalised > _NAME]
    # German gives every noun a capital.
    if len(names) < len(terms) / 4:
        terms = [term for term in terms if term.capitalised <= _NAME]
    vectors = np.stack([clause.vector for clause in vocabulary.clauses])
    vectors = unit(vectors - vectors.mean(axis=0))
    terms = [term for term in terms if _coherence(vectors[term.rows]) >= _COHERENCE]
    if not terms:
        return []
    contexts = unit(np.stack([vectors[term.rows].mean(axis=0) for term in terms]))
    meanings = np.stack([term.vector for term in terms])
    similarity = _CONTEXT * contexts @ contexts.T + (1 - _CONTEXT) * meanings @ meanings.T

    def size(cluster: list[Term]) -> int:
        return len({reviews[row] for term in cluster for row in term.rows})

    weights = np.sqrt([len(term.rows) for term in terms])
    clusters = [[terms[n] for n in members] for members in _clusters(similarity, weights)]
    clusters = [cluster for cluster in clusters if size(cluster) >= max(fewest, count / 150)]
    return list(map(_described, sorted(clusters, key=size, reverse=True)[:MOST_TOPICS]))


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


def _described(cluster: list[Term]) -> Topic:
    cluster = sorted(cluster, key=lambda term: -len(term.rows))
    center = unit(sum(len(term.rows) * term.vector for term in cluster))

    def fitness(term: Term) -> float:
        return len(term.rows) * (0.1 + min(term.after_article, 0.3)) * float(term.vector @ center)

    def in_full(term: Term) -> Term:
        """ "battery life" for "life"."""
        longer = (t for t in cluster if term.text in t.text and len(t.text) > len(term.text) + 2)
        return next((t for t in longer if len(set(t.rows) & set(term.rows)) > 0.6 * len(term.rows)), term)

    first, *others = sorted(cluster, key=fitness, reverse=True)
    name = in_full(first).text
    return Topic(name, ", ".join(term.text for term in cluster[:_DESCRIBED_BY]))
