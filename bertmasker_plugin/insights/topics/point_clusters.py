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
    """A clause, with its review's number and its vector in context."""

    review: int
    read: ReadClause
    vector: np.ndarray
    stems: set[str]
    """Those of its telling words."""
    nouns: set[str]
    """The stems of its nouns, which name a subject, and so no fault."""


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
    return _once_each([own for own in narrowed if len(own) >= FEWEST_REVIEWS], everywhere)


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
    nearest = (general @ _mean(cluster)).max()
    return shared >= SETTINGS.shared_words and nearest < SETTINGS.general_point


def _joined(clusters: Sequence[np.ndarray], similarity: np.ndarray) -> Iterator[np.ndarray]:
    """Joins each cluster to a larger one that holds many of its clauses' nearest neighbours.

    Two wordings of one thing shade into each other. "Delayed" and "cancelled" flights do not,
    although their means lie as near.
    """
    owners, count = np.full(len(similarity), len(clusters)), min(_NEIGHBOURS, len(similarity))
    for number, rows in enumerate(clusters):
        neighbours = np.argpartition(-similarity[rows], count - 1, axis=1)[:, :count]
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
    uses, telling = uses_of(cluster), _telling(cluster, everywhere)
    if max(telling.values()) < SETTINGS.own_word:
        return []
    ((subject, count),) = uses.most_common(1)
    if count >= SETTINGS.whole_subject * everywhere[subject]:
        return cluster
    # Much else is said of this subject, so what counts is what remains without it.
    direction = _mean([own for own in said if subject in own.stems])

    def remainders(some: Sequence[Said]) -> np.ndarray:
        vectors = np.stack([own.vector for own in some])
        return unit(vectors - np.outer(vectors @ direction, direction))

    if coherence(remainders(cluster)) < SETTINGS.one_thing:
        # All that "the staff" clauses share is the staff: "rude" is the point among them.
        beside = uses_of([own for own in cluster if subject in own.stems])
        subjects = {stem for own in cluster for stem in own.nouns}
        faults = sorted(beside.keys() - {subject} - subjects)
        fault = max(faults, key=lambda s: telling[s] * beside[s] / uses[s], default=None)
        cluster = [own for own in cluster if fault in own.stems]
    is_judgement = cluster and (
        (general @ unit(remainders(cluster).mean(axis=0))).max() >= SETTINGS.mere_judgement
    )
    return [] if is_judgement else cluster


def _once_each(clusters: Sequence[list[Said]], everywhere: Counter[str]) -> list[list[Said]]:
    """Joins each cluster to a larger one that is near it, and is told by the same word."""
    taken: list[tuple[str, np.ndarray, list[Said]]] = []
    for cluster in sorted(clusters, key=len, reverse=True):
        telling, mean = _telling(cluster, everywhere), _mean(cluster)
        word = max(telling, key=telling.__getitem__)
        for its_word, its_mean, members in taken:
            if word == its_word and mean @ its_mean >= SETTINGS.same_word_point:
                members += cluster
                break
        else:
            taken.append((word, mean, cluster))
    return sorted((members for *_, members in taken), key=len, reverse=True)


def _telling(cluster: Sequence[Said], everywhere: Counter[str]) -> dict[str, float]:
    """Returns each stem's share of the cluster, times the cluster's share of that stem."""
    return {stem: n**2 / everywhere[stem] / len(cluster) for stem, n in uses_of(cluster).items()}


def _mean(cluster: Sequence[Said]) -> np.ndarray:
    return unit(np.mean([own.vector for own in cluster], axis=0))
