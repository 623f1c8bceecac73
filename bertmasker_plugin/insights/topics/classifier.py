"""Assigns the topics of a list to clauses.

A topic's name and description label the background's clauses that are near them in meaning. A
regression on the clauses' vectors smooths those labels, and each word then takes the mean label of
its clauses. So the customers' own words widen the list, and meaning and words make up for each
other's mistakes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import regex

from bertmasker_plugin.insights.topics.background import Background
from bertmasker_plugin.insights.topics.encoder import Encoded, SentenceEncoder, softmax, unit
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.insights.topics.terms import GENERAL_CLAUSES
from bertmasker_plugin.text.pieces import word_key
from bertmasker_plugin.text.topic import Topic

_SEPARATOR = regex.compile(r"[,;/|\n\uff0c\u3001]| and | or ")
_LEAST_WEIGHT = 0.05


class TopicClassifier(NamedTuple):
    """A clause's score for a topic is linear in its vector, plus the weight of its best word.

    Attributes:
        topics: The list.
        center: The mean vector of the clauses that it learned from. Shape: (hidden,)
        weights: Shape: (hidden, topics)
        bias: Shape: (topics,)
        words: By `word_key`, a word's weight for each topic.
        background: What it learned from. A model of release 0.3.0 has none.
    """

    topics: list[Topic]
    center: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    words: dict[int, np.ndarray]
    background: Background | None = None

    def word_weights(self, clause: Encoded) -> np.ndarray:
        """Shape: (words, topics)"""
        unknown = np.zeros(len(self.bias))
        rows = [self.words.get(word_key(word), unknown) for word in clause.words]
        return np.array(rows).reshape(len(rows), len(unknown))

    def scores(self, clauses: Sequence[Encoded]) -> np.ndarray:
        """A clause has the topics that reach SETTINGS.threshold. Shape: (clauses, topics)"""
        vectors = np.stack([clause.vector for clause in clauses])
        by_words = [self.word_weights(clause).max(axis=0, initial=0) for clause in clauses]
        return unit(vectors - self.center) @ self.weights + self.bias + by_words

    def as_json(self) -> dict[str, Any]:
        words = [
            [key, int(topic), round(float(weights[topic]), 3)]
            for key, weights in self.words.items()
            for topic in np.flatnonzero(weights)
        ]
        return self._asdict() | {"words": words}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TopicClassifier":
        center, weights, bias = (np.array(stored[name]) for name in ("center", "weights", "bias"))
        words: dict[int, np.ndarray] = {}
        for key, topic, weight in stored["words"]:
            words.setdefault(key, np.zeros_like(bias))[topic] = weight
        background = Background(*stored["background"]) if stored.get("background") else None
        topics = [Topic(*topic) for topic in stored["topics"]]
        return cls(topics, center, weights, bias, words, background)


def learn(
    topics: Sequence[Topic], background: Background, encoder: SentenceEncoder
) -> TopicClassifier:
    """Returns the classifier of `topics`, which depends on nothing but these arguments."""
    phrases = list(map(like_phrases, topics))
    listed = encoder([phrase for of_topic in phrases for phrase in of_topic])
    general = encoder(GENERAL_CLAUSES)
    # The phrases are examples too, so that a topic is known before any review has it.
    examples = [*listed, *general]
    vectors = np.concatenate([background.means, [text.vector for text in examples]], dtype=float)
    sizes = np.concatenate([background.sizes, np.ones(len(examples))])
    center = np.average(vectors, axis=0, weights=sizes)
    if not topics:
        return TopicClassifier([], center, np.zeros((len(center), 0)), np.zeros(0), {}, background)

    # A list may name what the reviews call "this camera".
    named = {word_key(text.text): n for n, own in enumerate(phrases) for text in encoder(own)}
    is_product = ~np.isin(background.products, list(named))
    nothing = np.concatenate([[text.vector for text in general], background.meanings[is_product]])
    labels = first_labels(vectors, prototypes_of(topics, encoder), nothing)

    bias, features = np.average(labels, axis=0, weights=sizes), unit(vectors - center)
    weighted = features.T * sizes
    weights = np.linalg.solve(weighted @ features + np.eye(len(center)), weighted @ (labels - bias))
    smoothed = softmax(SETTINGS.word_sharpness * (features @ weights + bias))[:, :-1]

    more = [
        (word_key(word), n)
        for n, text in enumerate(examples, start=len(background.means))
        for word in text.words
    ]
    uses = np.concatenate(
        [np.c_[background.keys[background.uses[:, 0]], background.uses[:, 1]], more]
    )
    words = _word_weights(uses[~np.isin(uses[:, 0], background.products[is_product])], smoothed)
    for key, topic in named.items():
        own = words.setdefault(key, np.zeros(len(topics)))
        own[topic] = max(own[topic], SETTINGS.listed_weight)
    weights, bias = SETTINGS.meaning_weight * weights[:, :-1], SETTINGS.meaning_weight * bias[:-1]
    return TopicClassifier(list(topics), center, weights, bias, words, background)


def prototypes_of(topics: Sequence[Topic], encoder: SentenceEncoder) -> np.ndarray:
    """Returns the mean of each topic's phrases. Shape: (topics, hidden)"""
    return unit(np.array([unit(encoder.vectors(like_phrases(own))).mean(axis=0) for own in topics]))


def first_labels(vectors: np.ndarray, prototypes: np.ndarray, general: np.ndarray) -> np.ndarray:
    """Labels clauses by the list alone. Shape: (clauses, topics + 1), the last for no topic"""
    to_none = SETTINGS.general_weight * (unit(vectors) @ unit(general).T).max(axis=1)
    similarity = np.c_[unit(vectors) @ prototypes.T, to_none]
    return softmax(SETTINGS.label_sharpness * similarity)


def like_phrases(topic: Topic) -> list[str]:
    return phrases_of(f"{topic.name}|{topic.description}")


def phrases_of(description: str) -> list[str]:
    parts = map(str.strip, _SEPARATOR.split(description))
    return list(dict.fromkeys(filter(None, parts)))


def _word_weights(uses: np.ndarray, labels: np.ndarray) -> dict[int, np.ndarray]:
    """`uses` has the key of a word and the row in `labels`, for each use. Shape: (uses, 2)"""
    keys, index, counts = np.unique(uses[:, 0], return_inverse=True, return_counts=True)
    totals = np.zeros((len(keys), labels.shape[1]))
    np.add.at(totals, index, labels[uses[:, 1]])
    weights = totals / (counts[:, None] + SETTINGS.unseen_uses)
    weights = np.where(weights >= _LEAST_WEIGHT, weights.round(3), 0)
    return {int(key): row for key, row in zip(keys, weights, strict=True) if row.any()}
