"""The words by which a total, an average or an export's footer is told from a review."""

import re
from collections.abc import Sequence
from typing import Any

from bertmasker_plugin.files.cells import is_value, is_words, word_count
from bertmasker_plugin.files.layout import Layout
from bertmasker_plugin.files.table import is_blank

_SUM = r"(?:grand |sub-?)?totals?|sum|count|number of|gesamt(?:ergebnis)?|summe|anzahl|totale"
_MEAN = r"average|avg\.?|mean|median|overall|durchschnitt|mittelwert|moyenne|promedio|media"
_WHAT = r"ratings?|scores?|stars?|reviews?|rows?|responses?|records?|labels?|results?"
_FIGURE = rf"[-+]?\d[\d.,' ]*%?(?: ?(?:/|out of|of) ?\d+)?(?: ?(?:{_WHAT}))?|=\w+\(.*\)|#[\w/]+[!?]"
_TAIL = rf"(?: ?\(.*\))? ?[:=]? ?(?:{_FIGURE})?"
_NUMBER = re.compile(_FIGURE)
_TOTAL = re.compile(
    rf"(?:(?:{_SUM})(?: (?:of|g[ée]n[ée]ral|{_WHAT}|{_SUM}|{_MEAN}))*"
    rf"|(?:{_MEAN})(?: of)?(?: (?:{_WHAT}))+|(?:{_MEAN}|n)(?= ?[:=])"
    r"|avg\.?|median|mittelwert"
    r"|\u00f8|\u03c3|\u5408\u8a08|\u5408\u8ba1|\u0438\u0442\u043e\u0433\u043e)" + _TAIL
)
# "Average" and "Pretty average" are reviews too.
_MAYBE_TOTAL = re.compile(rf"(?:\w+ ){{0,3}}(?:{_SUM}|{_MEAN}|all)(?: (?:of|for) [\w ]+)?{_TAIL}")
_FOOTER = re.compile(
    r"\(?[\d,.]+ (?:rows?|records?|reviews|responses)(?: \w+)?\)?\.?|page \d+(?: of \d+)?|# .*"
    r"|(?:report |data )?(?:exported|generated|downloaded|printed)(?::| on| at| by| from| \d).*"
    r"|\W*end of (?:report|export|file|data)\W*|(?:source|filters?(?: applied)?): .*|\u00a9.*"
    r"|[-=_+:`]{3,}"
)
_ANY = re.compile("|".join(own.pattern for own in (_NUMBER, _TOTAL, _MAYBE_TOTAL, _FOOTER)))
_FRACTION = re.compile(r"\d[.,]0*[1-9]\d*")
_DECIMAL = re.compile(r"\d[.,]\d+")
_SUMMARY_NAME = re.compile(rf"(?:{_SUM}|average|mean)(?: (?:of|-) .+)?")
_MEAN_ALONE = re.compile(rf"(?:overall )?(?:{_MEAN})")
_LONGEST = 100


def _texts(cells: Sequence[Any]) -> dict[int, str]:
    return {n: str(cell).strip().lower() for n, cell in enumerate(cells) if not is_blank(cell)}


def _rows_with(pattern: re.Pattern[str], layout: Layout) -> int:
    return sum(any(pattern.fullmatch(str(cell)) for cell in cells) for _, cells in layout.body)


class Remarks:
    def __init__(self, layout: Layout, width: int) -> None:
        self._prose, self._kinds, self._width = layout.prose, layout.kinds, width
        self._has_fractions = _rows_with(_FRACTION, layout) > max(2, len(layout.body) / 4)
        self._has_decimals = _rows_with(_DECIMAL, layout) > 1

    def kind(self, cells: Sequence[Any], apart: bool, last: bool) -> str | None:
        """None for a review. `apart` is whether a blank line is above, and `last` none below."""
        prose = cells[self._prose] if self._prose < len(cells) else None
        if not is_blank(prose):
            prose = str(prose).strip().lower()
            if len(prose) > _LONGEST or not _ANY.fullmatch(prose):
                return None
        texts = _texts(cells)
        if any(len(text) > _LONGEST for text in texts.values()):
            return None
        if self._width > 1 and all(map(_FOOTER.fullmatch, texts.values())):
            return "remark on the export"
        return "total or average" if self._is_total(texts, apart, last) else None

    def may_be_average(self, cells: Sequence[Any]) -> bool:
        """Whether a review is nothing but such a word, and perhaps a figure."""
        words = [text for text in _texts(cells).values() if not _NUMBER.fullmatch(text)]
        return self._width > 1 and len(words) == 1 and bool(_MEAN_ALONE.fullmatch(words[0]))

    def heads_summary(self, cells: Sequence[Any], below: Sequence[Any]) -> bool:
        """Whether this is the header of a pivot table, such as `Rating, Count`."""
        texts = list(_texts(cells).values())
        named = any(map(_SUMMARY_NAME.fullmatch, texts[1:])) and all(map(is_words, texts))
        return named and any(map(is_value, below)) and max(map(word_count, [*cells, *below])) < 5

    def _is_total(self, texts: dict[int, str], apart: bool, last: bool) -> bool:
        figures = [text for text in texts.values() if _NUMBER.fullmatch(text)]
        plain = {n for n, text in texts.items() if _TOTAL.fullmatch(text)}
        words = plain | {n for n, text in texts.items() if _MAYBE_TOTAL.fullmatch(text)}
        if not words or (self._prose in texts.keys() - words and texts[self._prose] not in figures):
            return False
        alone = len(words) + len(figures) == len(texts)
        with_figure = any(char.isdigit() for n in words for char in texts[n])
        if self._width == 1:
            return bool(plain) and with_figure
        # Beside a domain, "Overall score 9/10" is a review, and "Average score" the domain's.
        if plain and (alone or (figures and not with_figure)):
            return True
        fractions = [text for text in figures if _FRACTION.fullmatch(text)]
        halves = all(text[2:] == "5" for text in fractions)
        if fractions and (last or not (halves or self._has_fractions)):
            return alone or self._prose not in words or (last and not self._has_fractions)
        # 3.0 below a column of whole numbers was computed.
        if last and alone and not self._has_decimals and any(map(_DECIMAL.fullmatch, figures)):
            return True
        typed = {n for n, kind in enumerate(self._kinds) if kind in ("value", "date")}
        no_text = self._prose not in texts
        return alone and bool(words & typed or (no_text and last) or (apart and figures))
