"""Assigns the topics of a list to clauses.

A topic's name and description label the clauses that are near them in meaning. A regression on the
clauses' vectors smooths those labels, and each word then takes the mean label of its clauses. So
the reviews' own words widen the list, and meaning and words make up for each other's mistakes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import regex

from bertmasker_plugin.text.pieces import word_key
from bertmasker_plugin.text.topic import Topic
from bertmasker_plugin.topics.encoder import Encoded, softmax, unit
from bertmasker_plugin.topics.terms import Vocabulary

_SEPARATOR = regex.compile(r"[,;/|\n\uff0c\u3001]| and | or ")
_BY_WORD = 0.25
_GENERAL_WEIGHT, _LEAST_SIMILARITY = 0.8, 0.25
_SHARPNESS = 25
_RIDGE = 1.0
_UNSEEN_USES = 2
_BY_MEANING = 0.8
_LEAST_WEIGHT = 0.05
_SYNONYM, _LISTED = 0.6, 0.6
THRESHOLD = 0.65


class TopicClassifier(NamedTuple):
    """A clause's score for a topic is linear in its vector, plus the weight of its best word.

    Attributes:
        topics: The list.
        center: The mean vector of the clauses that it learned from. Shape: (hidden,)
        weights: Shape: (hidden, topics)
        bias: Shape: (topics,)
        words: By `word_key`, a word's weight for each topic.
    """

    topics: list[Topic]
    center: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    words: dict[int, np.ndarray]

    def word_weights(self, clause: Encoded) -> np.ndarray:
        """Shape: (words, topics)"""
        unknown = np.zeros_like(self.bias)
        rows = [self.words.get(word_key(word), unknown) for word in clause.words]
        return np.array(rows).reshape(len(rows), len(unknown))

    def scores(self, clause: Encoded) -> np.ndarray:
        """The clause has each topic whose score reaches THRESHOLD. Shape: (topics,)"""
        by_meaning = unit(clause.vector - self.center) @ self.weights + self.bias
        return by_meaning + self.word_weights(clause).max(axis=0, initial=0)

    def as_json(self) -> dict[str, Any]:
        words = [
            [key, int(topic), round(float(weights[topic]), 3)]
            for key, weights in self.words.items()
            for topic in np.flatnonzero(weights)
        ]
        arrays = {name: getattr(self, name).tolist() for name in ("center", "weights", "bias")}
        return {"topics": self.topics, **arrays, "words": words}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TopicClassifier":
        center, weights, bias = (np.array(stored[name]) for name in ("center", "weights", "bias"))
        words: dict[int, np.ndarray] = {}
        for key, topic, weight in stored["words"]:
            words.setdefault(key, np.zeros_like(bias))[topic] = weight
        return cls([Topic(*topic) for topic in stored["topics"]], center, weights, bias, words)


def learn(topics: Sequence[Topic], vocabulary: Vocabulary) -> TopicClassifier:
    """Returns the classifier of `topics`, which learns from the vocabulary's clauses."""
    if not topics:
        return TopicClassifier(
            [], vocabulary.center, np.zeros((len(vocabulary.center), 0)), np.zeros(0), {}
        )
    phrases = [vocabulary.encoder(_phrases(topic)) for topic in topics]
    listed = [phrase for of_topic in phrases for phrase in of_topic]
    # A list may name what the reviews call "this camera".
    products = vocabulary.products - {phrase.text.lower() for phrase in listed}
    general = [*vocabulary.general_clauses, *vocabulary.encoder(sorted(products))]
    # The phrases are examples too, so that a topic is known before any review has it.
    clauses = [*vocabulary.clauses, *listed, *general]
    vectors = np.stack([clause.vector for clause in clauses])
    words = np.array([word for clause in clauses for word in clause.words], object)
    rows = np.repeat(np.arange(len(clauses)), [len(clause.words) for clause in clauses])
    states = np.concatenate([clause.states for clause in clauses]).astype("f4")
    counted = np.array([word not in products for word in words], bool)
    words, rows, states = words[counted], rows[counted], unit(states - states.mean(axis=0))[counted]

    of_topics = [np.stack([phrase.vector for phrase in of_topic]) for of_topic in phrases]
    # Shape: (words, topics)
    of_words = np.stack(
        [(states @ unit(v - vocabulary.center).T).max(axis=1) for v in of_topics], 1
    )
    best_word = np.zeros((len(clauses), len(topics)))
    np.maximum.at(best_word, rows, of_words)
    prototypes = unit(np.stack([unit(of_topic).mean(axis=0) for of_topic in of_topics]))
    similarity = _BY_WORD * best_word + (1 - _BY_WORD) * unit(vectors) @ prototypes.T
    generality = (unit(vectors) @ unit(vectors[-len(general) :]).T).max(axis=1)
    # The last column is for no topic. Shape: (clauses, topics + 1)
    similarity = np.c_[similarity, np.maximum(_GENERAL_WEIGHT * generality, _LEAST_SIMILARITY)]
    labels = softmax(_SHARPNESS * similarity)

    center, bias = vectors.mean(axis=0), labels.mean(axis=0)
    features = unit(vectors - center)
    gram = features.T @ features + _RIDGE * np.eye(len(center))
    weights = np.linalg.solve(gram, features.T @ (labels - bias))
    smoothed = softmax(8 * (features @ weights + bias) + 5 * similarity)[:, :-1]

    keys, index = np.unique(np.array(list(map(word_key, words)), "i8"), return_inverse=True)
    uses = np.bincount(index)[:, None]
    table, likeness = np.zeros((2, len(keys), len(topics)))
    np.add.at(table, index, smoothed[rows])
    np.add.at(likeness, index, of_words)
    table /= uses + _UNSEEN_USES
    table = np.maximum(table, _LISTED * (likeness / uses >= _SYNONYM))
    table = np.where(table >= _LEAST_WEIGHT, table.round(3), 0)
    return TopicClassifier(
        list(topics),
        center,
        _BY_MEANING * weights[:, :-1],
        _BY_MEANING * bias[:-1],
        {int(key): row for key, row in zip(keys, table, strict=True) if row.any()},
    )


def _phrases(topic: Topic) -> list[str]:
    parts = [topic.name, *_SEPARATOR.split(topic.description)]
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))
