"""Finds the points that some reviews make, as in key point analysis (Bar-Haim et al., 2021).

Clauses of one verdict are clustered by meaning. A cluster that is concrete becomes a point, named
by its clearest clause, with a few further wordings that together lie near most of it.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from bertmasker_plugin.insights.topics.grammar import DEPENDENT, FAREWELL
from bertmasker_plugin.insights.topics.mentions import NEGATIVE, POSITIVE, REQUEST
from bertmasker_plugin.insights.topics.point_clusters import (
    FEWEST_REVIEWS,
    Said,
    concrete_clusters,
    uses_of,
)
from bertmasker_plugin.insights.topics.points import PointCounter, in_context, verdict_of
from bertmasker_plugin.insights.topics.reading import ReadClause, ReadReview
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.insights.topics.terms import GENERAL_CLAUSES, Vocabulary
from bertmasker_plugin.insights.topics.wordings import Space, stem_of
from bertmasker_plugin.text.personal import quoted
from bertmasker_plugin.text.topic import Point

_MOST_POINTS = {NEGATIVE: 40, REQUEST: 10, POSITIVE: 15}
# Clustering takes memory by the square of this.
_MOST_CLAUSES = 7000
_LONGEST = 150
_NAME_WORDS, _USUAL_WORD = (4, 11), 0.1
_PERSONAL = regex.compile(r"(?i)\d{3}|[@#]\w|\b(?:mrs?|ms|dr|sra?|herr|frau|named|name is)\b")


def discover_points(
    reviews: Sequence[ReadReview],
    vocabulary: Vocabulary,
    space: Space,
    verdicts: Sequence[str] = tuple(_MOST_POINTS),
) -> list[Point]:
    """Returns the points of each of the `verdicts`, the commonest first."""
    said: dict[str, list[Said]] = {verdict: [] for verdict in verdicts}
    general, nouns = space.of_texts(GENERAL_CLAUSES), vocabulary.nouns()
    for review in reviews:
        for read, vector in zip(review.clauses, in_context(review.clauses, space), strict=True):
            stems = {stem_of(word) for word in read.encoded.words if vocabulary.is_telling(word)}
            own = said.get(verdict_of(read.stance))
            if own is not None and stems and not FAREWELL.search(read.clause.text):
                subjects = set(map(stem_of, nouns.intersection(read.encoded.words)))
                own.append(Said(review.number, read, vector, stems, subjects))
    found: dict[str, Point] = {}
    for verdict, own in said.items():
        clusters = concrete_clusters(own[:_MOST_CLAUSES], general)
        for cluster in clusters[: 3 * _MOST_POINTS[verdict]]:
            if point := _point(cluster, verdict, vocabulary, space):
                found.setdefault(point.name.casefold(), point)
    made = PointCounter(list(found.values()), space)
    sizes = Counter(name for own in reviews for name in {m.topic for m in made(own.clauses)})
    ranked = sorted(found.values(), key=lambda point: -sizes[point.name])
    enough = [point for point in ranked if sizes[point.name] >= FEWEST_REVIEWS]
    return [
        point
        for verdict in verdicts
        for point in [own for own in enough if own.verdict == verdict][: _MOST_POINTS[verdict]]
    ]


def _point(
    cluster: Sequence[Said], verdict: str, vocabulary: Vocabulary, space: Space
) -> Point | None:
    """Returns None if no clause of the cluster may be shown."""
    # A wording stands alone. Shape: (as a wording, in context)
    alone = space.of([own.read.encoded for own in cluster])
    similarity = alone @ np.stack([own.vector for own in cluster]).T
    central, uses = similarity.mean(axis=1), uses_of(cluster)
    inner = np.flatnonzero(central >= np.quantile(central, SETTINGS.outermost)).tolist()
    if not (usable := [n for n in inner if _may_be_shown(cluster[n].read, vocabulary)]):
        return None

    words = Counter(word for own in cluster for word in set(own.read.encoded.words))

    def clarity(n: int) -> float:
        _, (clause, _, encoded, stance), _, stems, _ = cluster[n]
        length = len(encoded.words)
        awkward = max(_NAME_WORDS[0] - length, (length - _NAME_WORDS[1]) / 2, 0)
        usual = sum(uses[stem] for stem in stems) / max(uses.values())
        # A sentence's start stands by itself. A word that few others use is one customer's detail.
        details = sum(words[word] < _USUAL_WORD * len(cluster) + 1 for word in encoded.words)
        stands_alone = clause.text[0].isupper() - 3 * bool(DEPENDENT.match(clause.text))
        form = stands_alone - any(map(str.isdigit, clause.text)) - details
        return central[n] + 0.2 * stance.opinion + 0.1 * usual + 0.04 * form - 0.05 * awkward

    chosen = [max(usable, key=clarity)]
    for _ in range(min(SETTINGS.wordings - 1, len(cluster) // 3)):
        gains = np.maximum(similarity[usable] - similarity[chosen].max(axis=0), 0).sum(axis=1)
        chosen.append(usable[int(gains.argmax())])
    texts = [cluster[n].read.clause.text for n in chosen]
    name = texts[0].rstrip(" .!,;")
    return Point(name[0].upper() + name[1:], verdict, tuple(dict.fromkeys(texts)))


def _may_be_shown(read: ReadClause, vocabulary: Vocabulary) -> bool:
    """Tells whether the clause is short, and holds no number or name of one customer's."""
    text, _, words, spans = read.encoded
    capitals = [text[start].isupper() and start > 0 for start, _ in spans]
    return (
        len(words) > 1
        and len(text) <= _LONGEST
        and quoted(text) == text
        and not ("|" in text or _PERSONAL.search(text))
        and not any(map(vocabulary.may_be_a_person, words, capitals))
    )
