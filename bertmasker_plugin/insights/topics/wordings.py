"""How near clauses are to things that each have a few wordings."""

from collections.abc import Sequence

import numpy as np

from bertmasker_plugin.insights.topics.background import Background, GeneralWords
from bertmasker_plugin.insights.topics.encoder import Encoded, SentenceEncoder, unit
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.text.pieces import word_key

_STEM = 5


def stem_of(word: str) -> str:
    """Returns what "cancels" and "cancelled" share, by a rule that does no harm in any language."""
    return word.removesuffix("s")[:_STEM]


class Space:
    """Meanings, less what all of a model's clauses share.

    Args:
        encoder: The sentence encoder.
        center: The mean vector of those clauses.
        words: Those that fit any topic, and those for the product itself.
    """

    def __init__(
        self, encoder: SentenceEncoder, center: np.ndarray, words: GeneralWords | Background | None
    ) -> None:
        self.encoder, self._origin = encoder, center.astype(np.float32)
        self._general = set(words.general.tolist() if words else ())
        names = words.meanings - self._origin if words else np.zeros((0, len(center)))
        # Shape: (hidden, names)
        self._product = np.linalg.qr(names.T.astype(np.float32))[0]

    def stems(self, text: Encoded) -> set[str]:
        """Returns those of the words that can tell what a text is about."""
        words = [word for word in text.words if len(word) > 1 and word.isalpha() and self._general]
        return {stem_of(word) for word in words if word_key(word) not in self._general}

    def of(self, texts: Sequence[Encoded]) -> np.ndarray:
        """Shape: (texts, hidden)"""
        vectors = np.array([text.vector for text in texts], np.float32)
        vectors = vectors.reshape(-1, len(self._origin)) - self._origin
        # Or else all that is said of "the Echo Plus" would be one point.
        return unit(vectors - SETTINGS.without_product * vectors @ self._product @ self._product.T)

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self.of(self.encoder(texts))


class Wordings:
    """Some things, each with its wordings in `like`, and those of what it is not in `unlike`."""

    def __init__(
        self, space: Space, like: Sequence[Sequence[str]], unlike: Sequence[Sequence[str]]
    ) -> None:
        self._things = len(like)
        own = [space.of_texts(texts) for texts in like]
        self._like = np.concatenate([space.of([]), *own])
        self._starts = np.cumsum([0, *map(len, own)])[:-1]
        self._means = unit(np.array([vectors.mean(axis=0) for vectors in own]))
        self._unlike = {n: space.of_texts(texts) for n, texts in enumerate(unlike) if texts}

    def nearness(self, vectors: np.ndarray) -> np.ndarray:
        """It is -1 where a clause is nearer to what a thing is not. Shape: (clauses, things)"""
        if not self._things:
            return np.zeros((len(vectors), 0))
        nearest = np.maximum.reduceat(vectors @ self._like.T, self._starts, axis=1)
        nearness = (nearest + vectors @ self._means.T) / 2
        for n, unlike in self._unlike.items():
            nearness[(vectors @ unlike.T).max(axis=1) > nearest[:, n], n] = -1
        return nearness
