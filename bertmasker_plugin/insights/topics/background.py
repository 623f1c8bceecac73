"""What a model keeps of the reviews that it was fitted on, to widen any later list from.

It holds no review: only the means of groups of like clauses, and hashes of the commoner words.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from bertmasker_plugin.insights.topics.encoder import Encoded, unit
from bertmasker_plugin.insights.topics.terms import Vocabulary
from bertmasker_plugin.text.pieces import word_key

_SMALLEST_GROUP, _MOST_GROUPS, _FEWEST_USES = 3, 3000, 2
_ROWS_AT_ONCE = 512


class GeneralWords(NamedTuple):
    """The words that tell no topic.

    Attributes:
        products: The `word_key` of each word for the thing itself, as in "this kettle".
        meanings: Their vectors. Shape: (products, hidden)
        general: The keys of those words, and of all that fit any topic.
    """

    products: np.ndarray
    meanings: np.ndarray
    general: np.ndarray

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "GeneralWords":
        used = {word for clause in _clauses_of(vocabulary) for word in clause.words}
        products = sorted(vocabulary.products & used)
        meanings = [text.vector for text in vocabulary.encoder(products)]
        return cls(
            products=np.array(list(map(word_key, products)), np.int64),
            meanings=np.array(meanings, np.float16).reshape(-1, len(vocabulary.center)),
            general=np.array(sorted(map(word_key, vocabulary.general & used)), np.int64),
        )


class Background(NamedTuple):
    """Groups of like clauses, and the words that they use.

    Attributes:
        means: The mean vector of each group. Shape: (groups, hidden)
        sizes: How many clauses each has. Shape: (groups,)
        keys: The `word_key` of each word. Shape: (words,)
        uses: The word and the group of each use. Shape: (uses, 2)
        products, meanings, general: As in `GeneralWords`.
    """

    means: np.ndarray
    sizes: np.ndarray
    keys: np.ndarray
    uses: np.ndarray
    products: np.ndarray
    meanings: np.ndarray
    general: np.ndarray

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "Background":
        clauses, hidden = _clauses_of(vocabulary), len(vocabulary.center)
        vectors = np.array([clause.vector for clause in clauses], np.float32).reshape(-1, hidden)
        groups = _grouped(vectors)
        counts = Counter(word for clause in clauses for word in set(clause.words))
        common = sorted((w for w in counts if counts[w] >= _FEWEST_USES), key=word_key)
        words = {word: n for n, word in enumerate(common)}
        # Sorted, so that they do not show which words stood together in a clause.
        uses = sorted(
            (words[word], n)
            for n, rows in enumerate(groups)
            for row in rows
            for word in set(clauses[row].words) & words.keys()
        )
        means = [vectors[rows].mean(axis=0) for rows in groups]
        return cls(
            means=np.array(means, np.float16).reshape(-1, hidden),
            sizes=np.array(list(map(len, groups)), np.int32),
            keys=np.array(list(map(word_key, common)), np.int64),
            uses=np.array(uses, np.int32).reshape(-1, 2),
            **GeneralWords.of(vocabulary)._asdict(),
        )


def _clauses_of(vocabulary: Vocabulary) -> list[Encoded]:
    """Returns none if they are too few to hide each other."""
    return vocabulary.clauses if len(vocabulary.clauses) >= _SMALLEST_GROUP else []


def _grouped(vectors: np.ndarray) -> list[np.ndarray]:
    """Gives each clause in turn its nearest free neighbours. The last few belong to no group."""
    size = max(_SMALLEST_GROUP, -(-len(vectors) // _MOST_GROUPS))
    vectors, taken = unit(vectors), np.zeros(len(vectors), bool)
    groups: list[np.ndarray] = []
    while len(groups) < len(vectors) // size:
        firsts = np.flatnonzero(~taken)[:_ROWS_AT_ONCE]
        for first, similarity in zip(firsts, vectors[firsts] @ vectors.T, strict=True):
            if not taken[first] and len(groups) < len(vectors) // size:
                similarity[taken] = -np.inf
                groups.append(np.argpartition(similarity, -size)[-size:])
                taken[groups[-1]] = True
    return groups
