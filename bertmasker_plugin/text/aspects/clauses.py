"""The stretches of a text that hold one verdict each."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bertmasker_plugin.text.aspects import english
from bertmasker_plugin.text.aspects.tokens import ADJECTIVE, PUNCTUATION, Token, is_verb


class Clause(NamedTuple):
    """Each range counts tokens."""

    tokens: range
    side: range
    """Its sentence, up to any word such as "but"."""
    sentence: range


def clauses_of(text: str, tokens: Sequence[Token]) -> list[Clause]:
    """In order. Each token is in just one."""

    def after_space(n: int) -> str:
        return text[tokens[n - 1].end : tokens[n].start]

    def starts_sentence(n: int) -> bool:
        stop = tokens[n - 1].word
        ended = stop in ("!", "?", ";") or (stop == "." and bool(after_space(n)))
        return "\n" in after_space(n) or (ended and tokens[n].tag != PUNCTUATION)

    def starts_clause(n: int) -> bool:
        if tokens[n].word == "and" and tokens[n - 1].word != ",":
            subject = any(token.kind in ("DT", "PR") for token in tokens[n + 1 : n + 2])
            return subject and any(map(is_verb, tokens[n + 2 : n + 6]))
        mark = tokens[n - 1].word
        paused = mark in (",", "(", ")", ":") or (mark == "-" and bool(after_space(n)))
        return paused and tokens[n].tag != PUNCTUATION

    return [
        Clause(clause, side, sentence)
        for sentence in _cut(range(len(tokens)), starts_sentence)
        for side in _sides(tokens, sentence)
        for clause in _joined(tokens, _cut(side, starts_clause))
    ]


def wording(text: str, tokens: Sequence[Token], stretch: range) -> str:
    """Without the words and commas that only tie it to its neighbours."""
    first, last = stretch[0], stretch[-1]
    while first < last and tokens[first].word in (*english.CONTRASTS, "and", ","):
        first += 1
    while first < last and tokens[last].word in (",", "(", "-", ";", ":"):
        last -= 1
    return text[tokens[first].start : tokens[last].end]


def _cut(whole: range, starts: Callable[[int], bool]) -> list[range]:
    edges = [*whole[:1], *filter(starts, whole[1:]), whole.stop]
    return [range(*pair) for pair in pairwise(edges)]


def _sides(tokens: Sequence[Token], sentence: range) -> list[range]:
    # "Although it is slow, it works": the turn is at the comma.
    commas = (n + 1 for n in sentence if tokens[n].word == ",")
    turn = next(commas, None) if tokens[sentence[0]].word in english.CONCESSIONS else None
    last = sentence.stop - 2
    return _cut(sentence, lambda n: n == turn or (tokens[n].word in english.CONTRASTS and n < last))


def _joined(tokens: Sequence[Token], parts: list[range]) -> Iterator[range]:
    """An item of a list says nothing by itself, and goes with the next part that does."""

    def says(token: Token) -> bool:
        return is_verb(token) or token.kind == ADJECTIVE or abs(token.valence) > 0.2

    ends = [part.stop for part in parts if any(says(tokens[n]) for n in part)]
    return (range(*pair) for pair in pairwise([parts[0].start, *ends[:-1], parts[-1].stop]))
