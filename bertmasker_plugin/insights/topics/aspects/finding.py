"""Finds the noun phrases that a review passes judgement on."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bertmasker_plugin.insights.topics.aspects import english
from bertmasker_plugin.insights.topics.aspects.tokens import (
    ADJECTIVE,
    ADVERB,
    NAME,
    NOUN,
    PUNCTUATION,
    Token,
    is_verb,
    known_tag,
    singular,
)
from bertmasker_plugin.text.pieces import Span

_LONGEST, _NEAR = 3, 3
_OPINION = 0.3
_ENOUGH = 2


def phrases_of(clause: Sequence[Token]) -> Iterator[Span]:
    """Yields where each of the clause's aspects starts and ends."""
    has_opinion = any(abs(token.valence) >= _OPINION for token in clause)
    for first, stop in _nouns(clause):
        if has_opinion + _points(clause, first, stop) >= _ENOUGH:
            yield clause[first].start, clause[stop - 1].end


def _nouns(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    def is_vague(n: int, among: frozenset[str] = english.VAGUE) -> bool:
        return singular(tokens[n].word) in among

    runs = groupby(range(len(tokens)), lambda n: tokens[n].kind == NOUN and len(tokens[n].word) > 1)
    for first, *rest in (run for is_noun, run in runs if is_noun):
        last = first + len(rest)
        while last > first and is_vague(last) and not is_vague(last, english.VAGUE_ALONE):
            last -= 1
        while first < last and (is_vague(first) or last - first >= _LONGEST):
            first += 1
        if first < last or not is_vague(first):
            yield first, last + 1


def _points(tokens: Sequence[Token], first: int, stop: int) -> int:
    """For each sign that the phrase is what the clause is about, and against."""
    before = first - 1
    while before >= 0 and tokens[before].kind in (ADJECTIVE, ADVERB):
        before -= 1
    described = before < first - 1
    article = tokens[before].word if before >= 0 else ""
    before -= article in english.DETERMINERS
    opens = before < 0 or tokens[before].tag == PUNCTUATION
    following = tokens[stop : stop + 1]
    near = [*tokens[max(first - _NEAR, 0) : first], *tokens[stop : stop + _NEAR]]
    signs = [
        article in english.DEFINITE,
        opens,
        described,
        stop - first > 1,
        any(map(is_verb, following)),
        any(token.word in english.LINKS for token in following),
        any(abs(token.valence) >= _OPINION for token in near),
    ]
    doubts = [
        # "On my computer" is only the setting.
        article in ("my", "your") and not opens and tokens[before].kind in ("IN", "TO"),
        any(token.word == "of" for token in following),
        any(letter.isdigit() for token in tokens[first:stop] for letter in token.word),
        abs(tokens[stop - 1].valence) >= _OPINION,
    ]
    noun = singular(tokens[stop - 1].word)
    usual = noun in english.OFTEN_JUDGED
    return sum(signs) + 2 * usual - 2 * sum(doubts) - known_tag(noun).startswith(NAME)
