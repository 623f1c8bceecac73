"""Groups the clauses of one verdict, and keeps the groups that say one concrete thing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.insights.topics.encoder import coherence, unit
from bertmasker_plugin.insights.topics.reading import ReadClause
from bertmasker_plugin.insights.topics.settings import SETTINGS

FEWEST_REVIEWS = 3
_NEIGHBOURS = 5


class Said(NamedTuple):
    """A clause, with its review's number, its vector in context, and its telling words' stems."""

    review: int
    read: ReadClause
    vector: np.ndarray
    stems: set[str]


def concrete_clusters(said: Sequence[Said], general: np.ndarray) -> list[list[Said]]:
    """Returns them, the largest first. `general` holds the vectors of general praise and blame."""
    if len(said) < FEWEST_REVIEWS:
        return []
    vectors, reviews = (
        np.stack([own.vector for own in said]),
        np.array([own.review for own in said]),
    )
    similarity = vectors @ vectors.T
    clusters = [
        rows
        for rows in _linked(similarity)
        if len(set(reviews[rows])) >= FEWEST_REVIEWS
        and _has_a_subject([said[row] for row in rows], general)
    ]
    similarity[reviews[:, None] == reviews] = -1
    everywhere = uses_of(said)
    narrowed = (
        _narrowed([said[row] for row in rows], said, everywhere, general)
        for rows in _joined(clusters, similarity)
    )
    return sorted((own for own in narrowed if len(own) >= FEWEST_REVIEWS), key=len, reverse=True)


def uses_of(cluster: Sequence[Said]) -> Counter[str]:
    return Counter(stem for own in cluster for stem in sorted(own.stems))


def _linked(similarity: np.ndarray) -> list[np.ndarray]:
    """Returns the rows of each cluster of average linkage, the largest first."""
    try:
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform
    except ModuleNotFoundError:
        raise InputError(
            "Finding points takes SciPy. Install it, or give a list of points."
        ) from None
    distances = np.maximum(1 - squareform(similarity, checks=False), 0)
    labels = fcluster(linkage(distances, "average"), 1 - SETTINGS.point_link, "distance")
    return sorted((np.flatnonzero(labels == n) for n in np.unique(labels)), key=len, reverse=True)


def _has_a_subject(cluster: Sequence[Said], general: np.ndarray) -> bool:
    """Those who say one concrete thing use a few words for it. General blame has any."""
    stems = [stem for stem, _ in uses_of(cluster).most_common(2)]
    shared = sum(not own.stems.isdisjoint(stems) for own in cluster) / len(cluster)
    mean = unit(np.mean([own.vector for own in cluster], axis=0))
    return shared >= SETTINGS.shared_words and (general @ mean).max() < SETTINGS.general_point


def _joined(clusters: Sequence[np.ndarray], similarity: np.ndarray) -> Iterator[np.ndarray]:
    """Joins each cluster to a larger one that holds many of its clauses' nearest neighbours.

    Two wordings of one thing shade into each other. "Delayed" and "cancelled" flights do not,
    although their means lie as near.
    """
    owners = np.full(len(similarity), len(clusters))
    for number, rows in enumerate(clusters):
        neighbours = np.argsort(-similarity[rows], axis=1)[:, :_NEIGHBOURS]
        # The clauses of a small cluster run out of neighbours that are near.
        near = neighbours[similarity[rows[:, None], neighbours] >= SETTINGS.near_point]
        shares = np.bincount(owners[near], minlength=len(clusters))[: len(clusters)]
        is_joined = shares.max() >= SETTINGS.same_point * neighbours.size
        owners[rows] = shares.argmax() if is_joined else number
    for number in np.unique(owners[owners < len(clusters)]):
        yield np.flatnonzero(owners == number)


def _narrowed(
    cluster: list[Said], said: Sequence[Said], everywhere: Counter[str], general: np.ndarray
) -> list[Said]:
    """Returns the clauses of `cluster` that say one thing of its subject, which may be none.

    `everywhere` counts the stems of all that is `said`.
    """
    uses = uses_of(cluster)
    # The share of the cluster that has a stem, times the share of that stem that is in the cluster.
    telling = {stem: count**2 / everywhere[stem] / len(cluster) for stem, count in uses.items()}
    if max(telling.values()) < SETTINGS.own_word:
        return []
    ((subject, count),) = uses.most_common(1)
    if count >= SETTINGS.whole_subject * everywhere[subject]:
        return cluster
    # Much else is said of this subject, so what counts is what remains without it.
    direction = unit(np.mean([own.vector for own in said if subject in own.stems], axis=0))
    vectors = np.stack([own.vector for own in cluster])
    remainders = unit(vectors - np.outer(vectors @ direction, direction))
    if (general @ unit(remainders.mean(axis=0))).max() >= SETTINGS.mere_judgement:
        return []
    if coherence(remainders) >= SETTINGS.one_thing:
        return cluster
    # All that "the staff" clauses share is the staff: "rude" is the point among them.
    beside = uses_of([own for own in cluster if subject in own.stems])
    del beside[subject]
    fault = max(beside, key=lambda stem: telling[stem] * beside[stem] / uses[stem], default=None)
    return [own for own in cluster if fault in own.stems]
