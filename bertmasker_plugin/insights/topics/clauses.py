"""Cuts a text of any language into the stretches that hold one verdict each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from bertmasker_plugin.insights.topics.grammar import (
    ANDS,
    ARTICLES,
    CONCESSIONS,
    CONTRASTS,
    CONTRASTS_AFTER_COMMA,
)
from bertmasker_plugin.text.cleaning import clean
from bertmasker_plugin.text.pieces import word_spans
from bertmasker_plugin.text.records import without_markup
from bertmasker_plugin.text.reviews import Review, encodable

_STOP = regex.compile(
    r"\n|[!?;\u2026\u3002\uff01\uff1f\uff1b\u061f\u0964]+|\.{2,}"
    # A full stop, but not that of an initial, a title, a number or a web address.
    r"|(?<!\b\p{L}|\b\p{Lu}\p{Ll})\.(?=\s|$)|(?<=\p{Ll}{3})\.(?=\p{L}{2})(?!com?\b|net\b|org\b)"
)
_PAUSE = regex.compile(r"[,:](?!\d)|[()\u2014\uff0c\u3001\u060c]|\s[-\u2013]+\s|--+")
_EDGE = regex.compile(r"[\s,;:()\-\u2013\u2014\uff0c\u3001\u060c]*")
_LAST_EDGE = regex.compile(f"(?r){_EDGE.pattern}")
_LEGIBLE = regex.compile(r"[\w\p{So}]")
_FULL_WORD, _FEWEST_WORDS, _MOST_WORDS = 4, 4, 48


def _any_of(words: str, after: str = "") -> str:
    return rf"{after}(?<![\w--\p{{Han}}])(?:{'|'.join(words.split())})(?![\w'--\p{{Han}}])"


_CONCESSION, _AND, _TURN = (
    regex.compile(pattern, regex.V1 | regex.IGNORECASE)
    for pattern in (
        _any_of(CONCESSIONS),
        _any_of(ANDS),
        # "A while" is a noun.
        _any_of(f"{CONCESSIONS} {CONTRASTS}", r"(?<!\ba )")
        + "|"
        + _any_of(CONTRASTS_AFTER_COMMA, "(?<=, )"),
    )
)


class Clause(NamedTuple):
    """A stretch of a review.

    Attributes:
        text: Its wording, repaired, and without links.
        start: Where it starts in the user's text.
        end: Where it ends.
        sentence: The number of its sentence in the review.
        side: How many words such as "but" come before it in that sentence.
    """

    text: str
    start: int
    end: int
    sentence: int
    side: int


def clauses_of(review: Review) -> list[Clause]:
    """Returns the review's clauses in order, however long it is."""
    cleaned = clean(review.text)
    text = without_markup(encodable(cleaned.text))
    halves = [edge for half in review.halves for edge in cleaned.to_clean((half.start, half.end))]
    return [
        Clause(" ".join(text[start:end].split()), *cleaned.to_original((start, end)), number, turns)
        for number, sentence in enumerate(_sentences(text, halves))
        for turns, side in enumerate(_sides(text, sentence))
        for part in _parts(text, side)
        for start, end in _trimmed(text, part)
    ]


def _sentences(text: str, stops: Sequence[int]) -> list[range]:
    """Returns the characters of each sentence. One also ends at each of the `stops`."""
    return _cut(range(len(text)), sorted({*stops, *(stop.end() for stop in _STOP.finditer(text))}))


def _cut(whole: range, places: Sequence[int]) -> list[range]:
    edges = [whole.start, *(n for n in places if whole.start < n < whole.stop), whole.stop]
    return [range(*pair) for pair in pairwise(edges)]


def _words(text: str, part: range) -> list[range]:
    spans = (
        range(part.start + a, part.start + b) for a, b in word_spans(text[part.start : part.stop])
    )
    return [span for span in spans if text[span.start].isalnum() or text[span.start] == "&"]


def _sides(text: str, sentence: range) -> list[range]:
    words = _words(text, sentence)
    if len(words) < 3:
        return [sentence]
    # A last "though" turns nothing.
    turns = [turn.start() for turn in _TURN.finditer(text, words[0].stop, words[-1].start)]
    # "Although it is slow, it works": the turn is at the comma.
    if _CONCESSION.match(text, words[0].start):
        turns.append(text.find(",", sentence.start, sentence.stop))
    return _cut(sentence, sorted(set(turns)))


def _parts(text: str, side: range) -> list[range]:
    """Cuts at pauses and at "and". An item of a list says nothing, and goes with the next part."""
    ends = []
    for part in _cut(side, [p.end() for p in _PAUSE.finditer(text, side.start, side.stop)]):
        words = _words(text, part)
        if _says_something(words):
            ends += [*_joints(text, words), part.stop]
    return _cut(side, ends[:-1])


def _says_something(words: list[range]) -> bool:
    """True of "awful battery" and "it is too big", and not of "the soup"."""
    return len(words) >= _FEWEST_WORDS or sum(len(word) >= _FULL_WORD for word in words) > 1


def _joints(text: str, words: list[range]) -> Iterator[int]:
    """Yields each "and" between two statements, and cuts in what runs on without any."""
    first = 0
    for n, word in enumerate(words[:-_FEWEST_WORDS]):
        joins = False
        if _AND.fullmatch(text, word.start, word.stop):
            has_subject = text[words[n + 1].start : words[n + 1].stop].lower() in ARTICLES
            joins = n - first >= _FEWEST_WORDS or (has_subject and _says_something(words[first:n]))
        if joins or n - first >= _MOST_WORDS:
            yield word.start
            first = n + 1


def _trimmed(text: str, part: range) -> Iterator[tuple[int, int]]:
    """Yields the part without what only ties it to its neighbours, if anything is left."""
    start, end = part.start, part.stop
    while (tie := _EDGE.match(text, start, end)) and (
        word := _TURN.match(text, tie.end(), end) or _AND.match(text, tie.end(), end)
    ):
        start = word.end()
    start = tie.end() if tie else start
    end = last.start() if (last := _LAST_EDGE.match(text, start, end)) else end
    if _LEGIBLE.search(text, start, end):
        yield start, end
