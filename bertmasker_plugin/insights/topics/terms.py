"""The words and phrases of some clauses, and which of them could stand for a topic."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from bertmasker_plugin.insights.topics.aspects.tokens import (
    ADJECTIVE,
    ADVERB,
    NAME,
    NOUN,
    OTHER,
    VERB,
    are_english,
    known_tag,
    singular,
)
from bertmasker_plugin.insights.topics.encoder import Encoded, SentenceEncoder, unit
from bertmasker_plugin.insights.topics.grammar import ARTICLES, DEMONSTRATIVES
from bertmasker_plugin.insights.topics.reading import ReadReview
from bertmasker_plugin.insights.topics.settings import SETTINGS
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.pieces import word_key

# Model-written examples. They count by their meaning, and so in every language of the encoder.
_FUNCTION_WORDS = (
    "this these the a my its their I we you he she it they me us our her his that which what when "
    "where how is was are were be been have had has do did does will would can could should not no "
    "don't didn't can't it's I'm I've and but or if because so as than of to in on at for with "
    "from by about after before up out off over here there all some any every each more most much "
    "many very really too also just only even still again always never ever now then yes please "
    "ago back definitely little none"
)
_OPINIONS = (
    "good bad great terrible excellent awful nice poor fine love like hate enjoy recommend happy "
    "disappointed pleased best worst better perfect amazing fantastic beautiful favorite decent "
    "correct useless junk waste fun thanks avoid regret nightmare mistake wrong shame"
)
_VAGUE = (
    "thing stuff product item time minute hour day night week month year today Saturday people "
    "friend family wife son daughter way lot bit problem issue reason review star experience "
    "overall purchase buy bought use using get got go went make say think know want need try come "
    "take give put find look see feel visit first last two five hundred new old other "
    "gift Christmas home city brand company life pair rating end half nothing something difference"
)
GENERAL_CLAUSES = regex.split(
    "; ",
    "great; terrible; I love it; I hate it; I recommend it; I will come back; never again; it; "
    "this product; this place; I bought it last week; my wife and I; we went there on Friday; "
    "five stars; overall a good experience; I am disappointed; a waste of money; do not buy this; "
    "I do not recommend this product; keep it up; thank you; "
    "an awful experience; please fix it; please help me; order 12345; read more",
)
_LETTERS = regex.compile(r"[\p{L}\p{M}]{2,}")
_MOST_WORDS = 800
_BY_CHANCE = 1.5
_FEWEST_OF_A_BRAND = 20
_SHORT_TITLE = 3
_FEWEST_PAIRS = 3


class Term(NamedTuple):
    """A word, or two that go together.

    Attributes:
        text: In lower case.
        rows: The clauses that hold it.
        vector: Its meaning, apart from any clause. Shape: (hidden,)
        is_noun: Whether it is an English noun, or often follows an article.
    """

    text: str
    rows: list[int]
    vector: np.ndarray
    is_noun: bool


class Vocabulary:
    """The commonest words of some reviews, sorted by what they mean.

    Args:
        reviews: As the `encoder` read them.
        encoder: The sentence encoder.
        constraints: The model's word lists, which hold the function words of its languages.

    Attributes:
        clauses: Those of the reviews, in order.
        center: The vector of an ordinary word, which says nothing of a topic.
        products: The reviews' words for the thing itself, as in "this kettle".
        general: Those, and the words that praise, blame or tell a story whatever the topic.
        is_english: Whether most of the words are.
    """

    def __init__(
        self, reviews: Sequence[ReadReview], encoder: SentenceEncoder, constraints: Constraints
    ) -> None:
        self.encoder = encoder
        self._count(reviews)
        words = {word for word in self._counts if _LETTERS.fullmatch(word)}
        stop_words = set(filter(constraints.is_function_word, words)) | ARTICLES | DEMONSTRATIVES
        common = [word for word, count in self._counts.most_common() if count > 1]
        self._common = [w for w in common if w in words and w not in stop_words][:_MOST_WORDS]
        self.is_english = are_english(self._common)
        self.center = encoder.vectors(f"{_FUNCTION_WORDS} {_OPINIONS} {_VAGUE}".split()).mean(
            axis=0
        )
        self._vectors: dict[str, np.ndarray] = {}
        self._empty = stop_words | self._like(_FUNCTION_WORDS.split(), SETTINGS.same_word)
        self._empty |= self._like(_OPINIONS.split(), SETTINGS.like_word)
        # A name that turns up all over is that of the product or its maker.
        brands = self._proper_names(SETTINGS.capitalised_brand)
        least = max(SETTINGS.brand_share * len(reviews), _FEWEST_OF_A_BRAND)
        self.products = self._like(self._products(reviews), SETTINGS.same_word)
        self.products |= {word for word in brands if self._counts[word] >= least}
        self.general = self._empty | self.products | self._like(_VAGUE.split(), SETTINGS.like_word)
        self._names = self._proper_names(SETTINGS.capitalised)
        self.general_clauses = encoder(GENERAL_CLAUSES)
        self._general_vectors = unit(np.stack([clause.vector for clause in self.general_clauses]))

    def read_ahead(self) -> None:
        """Has the encoder read every word and pair that a part of the reviews could ask for."""
        words = [w for w, count in self._counts.items() if count > 1 and _LETTERS.fullmatch(w)]
        full = set(words) - self._empty
        pairs = {
            clause.text[first[0] : second[1]].lower()
            for clause in self.clauses
            for pair, (first, second) in zip(
                pairwise(clause.words), pairwise(clause.spans), strict=True
            )
            if self._pairs[pair] >= _FEWEST_PAIRS and full.issuperset(pair)
        }
        self.encoder([*words, *sorted(pairs)])

    def of(self, reviews: Sequence[ReadReview]) -> "Vocabulary":
        """Returns the vocabulary of some of the clauses, which sorts their words as this does."""
        part = copy(self)
        part._count(reviews)
        return part

    def is_general(self, clause: Encoded, general: set[int]) -> bool:
        """Tells whether the clause is about nothing in particular, as "never again" is.

        `general` holds the keys of the general words.
        """
        is_like_one = (self._general_vectors @ unit(clause.vector)).max() >= SETTINGS.near_general
        return bool(is_like_one) or general.issuperset(
            map(word_key, filter(_LETTERS.fullmatch, clause.words))
        )

    def is_telling(self, word: str) -> bool:
        """Tells whether `word` can say what a clause is about."""
        return word not in self.general and _LETTERS.fullmatch(word) is not None

    def may_be_a_person(self, word: str, has_capital: bool) -> bool:
        """Tells whether `word` is a name, and no brand or place that many reviews speak of."""
        is_name = self._tag(word).startswith(NAME) or (has_capital and not self._tag(word))
        return is_name and self._counts[word] < _FEWEST_OF_A_BRAND / 4 and word not in self._empty

    def nouns(self) -> set[str]:
        """Returns those of the words, if they are English."""
        return {word for word in self._counts if self._tag(word).startswith(NOUN)}

    def is_opinion(self, meaning: np.ndarray) -> bool:
        """Tells whether the mean of some terms' vectors is general praise or blame."""
        return bool((self.vectors(_OPINIONS.split()) @ meaning).max() >= SETTINGS.near_general)

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Returns the meanings of words or phrases. Shape: (texts, hidden)"""
        if new := [text for text in texts if text not in self._vectors]:
            self._vectors |= zip(new, unit(self.encoder.vectors(new) - self.center), strict=True)
        return np.array([self._vectors[text] for text in texts]).reshape(-1, len(self.center))

    def terms(self, fewest: int) -> list[Term]:
        """Returns what stands in `fewest` clauses or more, and is neither general nor a name."""
        full = set(self._common) - self._empty
        telling = full - self.general - self._names
        pairs = {
            pair
            for pair, count in self._pairs.items()
            if count >= _FEWEST_PAIRS and full.issuperset(pair) and self.products.isdisjoint(pair)
            if any(
                count >= SETTINGS.collocation * self._counts[word] for word in telling & set(pair)
            )
        }
        rows: dict[str, set[int]] = defaultdict(set)
        after_article = Counter[str]()
        for row, clause in enumerate(self.clauses):
            for n, word in enumerate(clause.words):
                ends = [n] * (word in telling) + [n + 1] * (tuple(clause.words[n : n + 2]) in pairs)
                for end in ends:
                    text = clause.text[clause.spans[n][0] : clause.spans[end][1]].lower()
                    rows[text].add(row)
                    after_article[text] += n > 0 and clause.words[n - 1] in ARTICLES

        def is_noun(text: str) -> bool:
            tag = self._tag(text.split()[-1])[:2]
            follows = after_article[text] >= SETTINGS.after_article * len(rows[text])
            return tag == NOUN or (follows and tag != ADJECTIVE)

        texts = sorted(text for text in rows if len(rows[text]) >= fewest)
        return [
            Term(text, sorted(rows[text]), vector, is_noun(text))
            for text, vector in zip(texts, self.vectors(texts), strict=True)
        ]

    def _tag(self, word: str) -> str:
        return known_tag(word) if self.is_english else OTHER

    def _count(self, reviews: Sequence[ReadReview]) -> None:
        self.clauses = [read.encoded for review in reviews for read in review.clauses]
        self._counts = Counter(word for clause in self.clauses for word in clause.words)
        self._pairs = Counter(pair for clause in self.clauses for pair in pairwise(clause.words))

    def _like(self, examples: Sequence[str], least: float) -> set[str]:
        """Returns the common words that are at least so similar to one of the `examples`."""
        nearest = (self.vectors(self._common) @ self.vectors(examples).T).max(axis=1, initial=0)
        return {word for word, value in zip(self._common, nearest, strict=True) if value >= least}

    def _products(self, reviews: Sequence[ReadReview]) -> list[str]:
        """A title's word needs less evidence, but some: "40H Battery" names a part."""
        pointed_at, in_title, in_name = Counter[str](), Counter[str](), Counter[str]()
        for (first, second), count in self._pairs.items():
            pointed_at[second] += count * (first in DEMONSTRATIVES)
        for review in reviews:
            title, is_name_alone = _title(review.line or "")
            words = (word for read in review.clauses for word in read.encoded.words)
            (in_name if is_name_alone else in_title).update(word for word in words if word in title)

        def is_product(word: str) -> bool:
            uses = self._counts[word]
            is_in_title = in_title[word] > uses / 2
            may_be_brand = self.is_english and not self._tag(word)
            if in_name[word] > uses / 2 or (is_in_title and may_be_brand):
                return True
            share = (
                SETTINGS.pointed_at_if_likely
                if is_in_title or may_be_brand
                else SETTINGS.pointed_at
            )
            is_noun = self._tag(word)[:2] not in (ADJECTIVE, VERB, ADVERB)
            return is_noun and pointed_at[word] >= _BY_CHANCE + share * uses

        return [word for word in self._common if word not in self._empty and is_product(word)]

    def _proper_names(self, share: float) -> set[str]:
        """Returns the common words that name a brand, a place or a person.

        Within a clause, they have a capital in more than that `share` of their uses.
        """
        inside, capitalised = Counter[str](), Counter[str]()
        for clause in self.clauses:
            for word, (start, _) in zip(clause.words[1:], clause.spans[1:], strict=True):
                inside[word] += 1
                capitalised[word] += clause.text[start].isupper()
        names = {word for word in self._common if capitalised[word] > share * inside[word]}
        # German gives every noun a capital.
        names = names if len(names) < len(self._common) / 5 else set()
        return names | {word for word in self._common if self._tag(word).startswith(NAME)}


def _title(line: str) -> tuple[set[str], bool]:
    """Returns the words by which reviews may name a line, and whether it is no more than a name."""
    words = regex.findall(r"[^\W_]+", line.lower())
    is_name_alone = len(words) <= _SHORT_TITLE and all(map(str.isalpha, words))
    return {*words, *map(singular, words), "".join(words)}, is_name_alone
