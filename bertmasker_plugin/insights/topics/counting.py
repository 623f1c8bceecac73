"""Which of a review's clauses count as mentions of a topic."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bertmasker_plugin.insights.topics.aspects.tokens import ADJECTIVE, VERB, known_tag
from bertmasker_plugin.insights.topics.classifier import (
    TopicClassifier,
    first_labels,
    like_phrases,
    phrases_of,
    prototypes_of,
)
from bertmasker_plugin.insights.topics.encoder import unit
from bertmasker_plugin.insights.topics.mentions import NEGATIVE, REQUEST, Mention
from bertmasker_plugin.insights.topics.reading import ReadClause
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.insights.topics.terms import GENERAL_CLAUSES
from bertmasker_plugin.insights.topics.wordings import Space, Wordings

_WORDS_OF_A_QUOTE = 6


class TopicCounter:
    """Finds the mentions of the `classifier`'s topics, in one review at a time."""

    def __init__(self, classifier: TopicClassifier, space: Space) -> None:
        self._classifier, self._space, topics = classifier, space, classifier.topics
        like = list(map(like_phrases, topics))
        self._wordings = Wordings(space, like, [phrases_of(topic.unlike) for topic in topics])
        # Widening suits an area, such as "bags". It would count any bag for "bags lost".
        self._least = np.array(
            [SETTINGS.near_statement if _is_statement(t.name) else -0.99 for t in topics]
        )
        self._general = unit(space.encoder.vectors(GENERAL_CLAUSES))
        self._prototypes = prototypes_of(topics, space.encoder)
        # The fewer clauses a list was widened from, the more its own phrases must decide.
        seen = classifier.background.sizes.sum() if classifier.background else math.inf
        self._by_list = SETTINGS.by_list / (1 + seen / SETTINGS.enough_clauses) if topics else 0

    def __call__(self, clauses: Sequence[ReadClause]) -> list[Mention]:
        """Returns them in order, with every complaint or request that has no topic."""
        if not clauses:
            return []
        encoded, classifier = [read.encoded for read in clauses], self._classifier
        # Shape: (clauses, topics)
        scores = classifier.scores(encoded)
        if self._by_list:
            vectors = np.stack([clause.vector for clause in encoded])
            scores += self._by_list * first_labels(vectors, self._prototypes, self._general)[:, :-1]
        scores += SETTINGS.opinion * np.array([[read.stance.opinion - 1] for read in clauses])
        found = (scores >= SETTINGS.threshold) & (
            self._wordings.nearness(self._space.of(encoded)) >= self._least
        )
        for row in np.flatnonzero(found.any(axis=1)):
            # "Keep it up" speaks of no topic, unless one of its words does.
            if (self._general @ unit(encoded[row].vector)).max() >= SETTINGS.near_general:
                found[row] &= (
                    classifier.word_weights(encoded[row]).max(axis=0, initial=0)
                    >= SETTINGS.telling_word
                )

        mentions = [
            _mention(clauses[row], classifier.topics[column].name, scores[row, column])
            for column in np.flatnonzero(found.any(axis=0))
            for row in _counted(np.flatnonzero(found[:, column]).tolist(), clauses)
        ]
        mentions += [
            _mention(read, None, SETTINGS.threshold)
            for read, topics in zip(clauses, found, strict=True)
            if not topics.any() and (read.stance.verdict == REQUEST or _is_complaint(read))
        ]
        return sorted(mentions, key=lambda mention: mention.start)


def _is_statement(name: str) -> bool:
    """Tells "refund not paid" and "seat too narrow" from "customer service"."""
    tags = [known_tag(word) for word in name.lower().split()]
    has_verb = any(tag.startswith(VERB) and tag not in ("VB", "VBG") for tag in tags)
    return (
        len(tags) > 1
        and "&" not in name
        and (has_verb or "not" in name.lower().split() or tags[-1] == ADJECTIVE)
    )


def _mention(read: ReadClause, topic: str | None, score: float) -> Mention:
    sureness = read.probs.get(read.stance.verdict, 1.0)
    fullness = min(len(read.encoded.words) / _WORDS_OF_A_QUOTE, 1.0)
    typicality = round(sureness * fullness * math.tanh(score), 4)
    return Mention(topic, read.stance.verdict, read.clause.start, read.clause.end, typicality)


def _is_complaint(read: ReadClause) -> bool:
    """Without a topic to vouch for it, blame must be plainer."""
    stance, probs = read.stance, read.probs
    return (
        stance.verdict == NEGATIVE
        and probs[NEGATIVE] == max(probs.values())
        and stance.opinion >= 0.5
    )


def _counted(rows: list[int], clauses: Sequence[ReadClause]) -> Iterator[int]:
    """Of a review's clauses on one topic, leaves out those that only accompany its verdict."""
    strongest = max(clauses[row].stance.lead for row in rows)
    for row in rows:
        stance = clauses[row].stance
        if stance.verdict == REQUEST or stance.lead >= SETTINGS.second_side * strongest:
            yield row
