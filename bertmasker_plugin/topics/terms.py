"""The words and phrases of some clauses, and which of them could name a topic.

The English words here are model-written examples. They count by their meaning, so they serve every
language that the encoder reads.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bertmasker_plugin.topics.encoder import Encoded, SentenceEncoder, unit

_POINTERS = "this these"
_ARTICLES = "the a my its their"
_FUNCTION_WORDS = (
    f"{_POINTERS} {_ARTICLES} I we you he she it they me us our her his that which what when where "
    "how is was are were be been have had has do did does will would can could should not no don't "
    "didn't can't it's I'm I've and but or if because so as than of to in on at for with from by "
    "about after before up out off over here there all some any every each more most much many "
    "very really too also just only even still again always never ever now then yes please"
)
_OPINIONS = (
    "good bad great terrible excellent awful nice poor fine love like hate enjoy recommend happy "
    "disappointed pleased best worst better perfect amazing beautiful favorite decent correct "
    "useless junk waste fun thanks"
)
_VAGUE = (
    "thing stuff product item time minute hour day night week month year today Saturday people "
    "friend family wife son daughter way lot bit problem issue reason review star experience "
    "overall purchase buy bought use using get got go went make say think know want need try come "
    "take give put find look see feel visit first last two five hundred new old other little "
    "gift Christmas home city brand company"
)
_SAME, _ALIKE = 0.75, 0.55
_MOST_WORDS = 700
_POINTED_AT, _FEWEST_POINTERS = 0.15, 3
_COLLOCATION = 0.3


class Term(NamedTuple):
    """A word, or two that go together.

    Attributes:
        text: In lower case.
        rows: The clauses that hold it.
        vector: Its meaning, apart from any clause. Shape: (hidden,)
        after_article: The share of its uses that follow an article, as those of a noun do.
        capitalised: The share of its uses within a clause that begin with a capital, as a name does.
    """

    text: str
    rows: list[int]
    vector: np.ndarray
    after_article: float
    capitalised: float


class Vocabulary:
    """The commonest words of `clauses`, by what they mean to the `encoder`.

    Attributes:
        center: The vector of an ordinary word, which says nothing of a topic.
        products: The reviews' words for the thing itself, as in "this kettle".
        general: The words that praise, blame or tell a story, whatever the topic.
    """

    def __init__(self, clauses: Sequence[Encoded], encoder: SentenceEncoder) -> None:
        self.clauses, self._encoder = clauses, encoder
        self._counts = Counter(word for clause in clauses for word in clause.words)
        self._pairs = Counter(pair for clause in clauses for pair in pairwise(clause.words))
        common = [word for word, count in self._counts.most_common(_MOST_WORDS) if count > 1]
        examples = f"{_FUNCTION_WORDS} {_OPINIONS} {_VAGUE}".split()
        vectors = encoder.vectors([*common, *examples])
        self.center: np.ndarray = vectors[len(common) :].mean(axis=0)
        self._vectors = dict(zip([*common, *examples], unit(vectors - self.center), strict=True))
        self._common = common
        self._function_words = self._like(_FUNCTION_WORDS, _ALIKE)
        self._opinions = self._like(_OPINIONS, _ALIKE)
        self.general = self._function_words | self._opinions | self._like(_VAGUE, _ALIKE)
        pointed = self._following(self._like(_POINTERS, _SAME))
        self.products = {
            word
            for word in set(common) - self._function_words - self._opinions
            if pointed[word] >= max(_POINTED_AT * self._counts[word], _FEWEST_POINTERS)
        }

    def terms(self, fewest: int) -> list[Term]:
        """Returns what stands in `fewest` clauses or more, and is neither general nor a product."""
        words = {w for w in self._common if w.isalpha() and len(w) > 1} - self._function_words
        telling = words - self.general - self.products
        pairs = {
            pair
            for pair, count in self._pairs.items()
            if count >= fewest and words.issuperset(pair) and self._opinions.isdisjoint(pair)
            if any(count >= _COLLOCATION * self._counts[word] for word in telling & set(pair))
        }
        articles = self._like(_ARTICLES, _SAME)
        rows: dict[str, list[int]] = defaultdict(list)
        after_article, inside, capitalised = Counter[str](), Counter[str](), Counter[str]()
        for row, clause in enumerate(self.clauses):
            for n, word in enumerate(clause.words):
                ends = [n] * (word in telling) + [n + 1] * (tuple(clause.words[n : n + 2]) in pairs)
                for written in (clause.text[clause.spans[n][0] : clause.spans[e][1]] for e in ends):
                    rows[text := written.lower()].append(row)
                    after_article[text] += n > 0 and clause.words[n - 1] in articles
                    inside[text] += n > 0
                    capitalised[text] += n > 0 and written.istitle()
        texts = sorted(text for text in rows if len(set(rows[text])) >= fewest)
        new = [text for text in texts if text not in self._vectors]
        if new:
            self._vectors |= zip(new, unit(self._encoder.vectors(new) - self.center), strict=True)
        return [
            Term(
                text,
                sorted(set(rows[text])),
                self._vectors[text],
                after_article[text] / len(rows[text]),
                capitalised[text] / max(inside[text], 1),
            )
            for text in texts
        ]

    def _like(self, examples: str, least: float) -> set[str]:
        """Returns the common words that are at least so similar to one of the `examples`."""
        vectors = np.stack([self._vectors[word] for word in examples.split()])
        return {word for word in self._common if (vectors @ self._vectors[word]).max() >= least}

    def _following(self, first_words: set[str]) -> Counter[str]:
        counts = Counter[str]()
        for (first, second), count in self._pairs.items():
            counts[second] += count * (first in first_words)
        return counts
