"""Short passages that show what is said of a topic."""

import re
from heapq import nlargest
from typing import NamedTuple

from bertmasker_plugin.analysis.answers.mentions import NEGATIVE, Mention
from bertmasker_plugin.analysis.answers.rows import Row
from bertmasker_plugin.analysis.answers.topics import Said
from bertmasker_plugin.text.aspects.tokens import valence_of
from bertmasker_plugin.text.pieces import words_of

_QUOTES, _CANDIDATES = 2, 60
_REACH, _BEST_LENGTH = 110, 80
_SENTENCE_END = re.compile(r"[.!?]+\s+|\n")


class Quote(NamedTuple):
    before: str
    phrase: str
    after: str


def quotes_of(said: Said, shown: set[str]) -> list[Quote]:
    """Sure, whole and short ones, from reviews that agree. `shown` gains them, and is avoided."""

    def promise(pair: tuple[Row, Mention]) -> tuple[bool, bool, float]:
        row, mention = pair
        return mention.blames == (row.verdict == NEGATIVE), mention.worded, mention.sureness

    def merit(quote: Quote, pair: tuple[Row, Mention]) -> tuple[bool, bool, float]:
        whole, (agrees, has_opinion, sureness) = "".join(quote), promise(pair)
        tone = sum(map(valence_of, words_of(whole.lower()))) * (-1 if pair[1].blames else 1)
        awkward = whole.count("\u2026") + abs(len(whole) - _BEST_LENGTH) / _BEST_LENGTH
        return whole not in shown, agrees, has_opinion + 3 * sureness + min(tone, 1) - awkward

    candidates = [(_quote(*pair), pair) for pair in nlargest(_CANDIDATES, said, key=promise)]
    best = list(
        dict.fromkeys(
            q for q, _ in sorted(candidates, key=lambda candidate: merit(*candidate), reverse=True)
        )
    )
    shown.update("".join(quote) for quote in best[:_QUOTES])
    return best[:_QUOTES]


def _quote(row: Row, mention: Mention) -> Quote:
    text, start, end = row.text, mention.start, mention.end
    *earlier, before = _SENTENCE_END.split(text[max(start - _REACH, 0) : start])
    if not earlier and start > _REACH:
        before = "\u2026" + before.partition(" ")[2]
    after = text[end : end + _REACH]
    if stop := _SENTENCE_END.search(after):
        after = after[: stop.end()]
    elif end + _REACH < len(text):
        after = after.rpartition(" ")[0] + "\u2026"
    return Quote(before.lstrip(), text[start:end], after.rstrip())
