"""Assigns the topics of a list to clauses."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bertmasker_plugin.text.topic import Topic
from bertmasker_plugin.topics.encoder import Encoded, SentenceEncoder, unit


class TopicClassifier(NamedTuple):
    topics: list[Topic]
    mean: np.ndarray
    prototypes: np.ndarray

    def scores(self, clauses: Sequence[Encoded]) -> np.ndarray:
        """Returns the probability of each topic. Shape: (clauses, topics)"""
        return (
            np.array(
                [
                    (unit(c.states - self.mean) @ self.prototypes.T).max(0, initial=0)
                    for c in clauses
                ]
            ).reshape(len(clauses), len(self.topics))
            + 0.1
        )

    def as_json(self) -> dict[str, Any]:
        return {"topics": self.topics, "mean": self.mean.tolist(), "p": self.prototypes.tolist()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TopicClassifier":
        topics = [Topic(*topic) for topic in stored["topics"]]
        return cls(topics, np.array(stored["mean"]), np.array(stored["p"]))


def learn(
    topics: Sequence[Topic], clauses: Sequence[Encoded], encoder: SentenceEncoder
) -> TopicClassifier:
    mean = np.concatenate([clause.states for clause in clauses] or [encoder.vectors([""])]).mean(0)
    phrases = (re.split(",", f"{name},{description}".strip(",")) for name, description in topics)
    prototypes = [unit(encoder.vectors(some).mean(axis=0) - mean) for some in phrases]
    return TopicClassifier(list(topics), mean, np.array(prototypes).reshape(-1, len(mean)))
