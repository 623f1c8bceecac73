"""Repairs what exports do to a text: HTML's entities and tags, and UTF-8 read as a code page."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

Span = tuple[int, int]

_ENTITY = re.compile(r"&(?:amp;)*#?[0-9A-Za-z]{1,24};")
# Only HTML's own tags, with real attributes: "<a bit small>" is text.
_TAG = re.compile(
    r"</?(?:(?P<block>br|p|div|li|ul|ol|hr|h[1-6]|blockquote)|a|b|i|u|em|strong|span|font|img)"
    r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>""",
    re.IGNORECASE,
)
# One character that was decoded wrongly becomes several. U+0085 alone is a line break.
_MAYBE_GARBLED = re.compile(r"[\xa1-\u04ff\u221a\u201a][^\0-\x7f]|[\xc2\xc3] |[\x80-\x84\x86-\x9f]")
# With its space, which often stands for the second half of a garbled "à".
_WORD = re.compile(r"[^\t-\r ]+ ?")


class CleanText(NamedTuple):
    """A repaired text, with where each of its characters starts and ends in the original."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def to_original(self, span: Span) -> Span:
        """Returns the part of the original that `span`, of one character or more, came from."""
        return self.starts[span[0]], self.ends[span[1] - 1]

    def to_clean(self, span: Span) -> Span:
        """Returns the part of the repaired text that `span` of the original became."""
        return bisect_right(self.ends, span[0]), bisect_left(self.starts, span[1])


def clean(text: str) -> CleanText:
    """Returns `text` as its author saw it. A text that needs no repair stays exactly as it is."""
    result = CleanText(text, range(len(text)), range(1, len(text) + 1))
    if "&" in text:
        result = _substitute(result, _ENTITY, _unescaped)
    if not result.text.isascii() and _MAYBE_GARBLED.search(result.text):
        from ftfy import fix_encoding
        from ftfy.badness import is_bad

        # Word by word, so that a repair cannot shift the offsets of other words.
        if is_bad(result.text):
            result = _substitute(result, _WORD, lambda word: fix_encoding(word[0]))
    if "<" in result.text:
        result = _substitute(result, _TAG, lambda tag: "\n" if tag["block"] else "")
    return result


def _unescaped(entity: re.Match[str]) -> str:
    from ftfy.fixes import unescape_html

    # Each export may have escaped the ampersand once more.
    return unescape_html(re.sub(r"^&(?:amp;)+(?=.)", "&", entity[0]))


def _substitute(
    source: CleanText, pattern: re.Pattern[str], repair: Callable[[re.Match[str]], str]
) -> CleanText:
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    position = 0
    for match in pattern.finditer(source.text):
        if (repaired := repair(match)) == match[0]:
            continue
        edges = [match.start() + edge for edge in _edges(repaired, len(match[0]))]
        parts += source.text[position : match.start()], repaired
        starts += *source.starts[position : match.start()], *(source.starts[n] for n in edges[:-1])
        ends += *source.ends[position : match.start()], *(source.ends[n - 1] for n in edges[1:])
        position = match.end()
    if not parts:
        return source
    return CleanText(
        "".join(parts) + source.text[position:],
        [*starts, *source.starts[position:]],
        [*ends, *source.ends[position:]],
    )


def _edges(repaired: str, length: int) -> list[int]:
    """Divides `length` original characters among the repaired ones, by their bytes in UTF-8."""
    sizes = (len(character.encode(errors="replace")) - 1 for character in repaired)
    extra = list(accumulate(sizes, initial=0))
    surplus = length - len(repaired)
    return [*(n + extra[n] * surplus // (extra[-1] or 1) for n in range(len(repaired))), length]
