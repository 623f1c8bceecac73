"""What the values of a label column mean."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.table import is_blank
from bertmasker_plugin.text.reviews import LABEL_WORDS, encodable

Value = float | str
MOST_CLASSES = 50
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "\u2013", "\u2014", "\\n"}
_NUMBER = re.compile(
    r"'?([-+]?\d{1,9}(?:[.,]\d*)?(?:e[-+]?\d\d?)?)"
    r"( ?(?:/ ?5|out of 5)?(?:[.,]0)? ?(?:stars?|\u2605)?)",
    re.ASCII,
)


def label_value(cell: Any) -> Value | None:
    """A number, a lower-case word, or None for no label."""
    if is_blank(cell):
        return None
    word = " ".join(unicodedata.normalize("NFKC", encodable(str(cell))).lower().split())
    word = word.replace("\u2212", "-")
    if match := _NUMBER.fullmatch(word):
        number = float(match[1].replace(",", "."))
        # "1 star" says what a bare 1 does not.
        return _by_stars(number) if match[2] and 0 < number <= 5 else number
    if re.fullmatch("[\u2605\u2b50]{1,5}\u2606*", word):
        return _by_stars(len(word.rstrip("\u2606")))
    word = word.rstrip(".!") or word
    return None if word in _MISSING else LABEL_WORDS.get(word, word)


def is_sentiment(value: Value | None) -> bool:
    return value in ("positive", "negative", "neutral")


def is_value(cell: Any) -> bool:
    """Whether a cell could be a label, and could not be a column's name or a text."""
    value = label_value(cell)
    return isinstance(value, float) or is_sentiment(value)


def _by_stars(stars: float) -> str:
    return "negative" if stars < 2.5 else "positive" if stars > 3.5 else "neutral"


def _class_name(name: str) -> str | None:
    if isinstance(label := label_value(name), float):
        raise InputError(f"--label-map names the class {name!r}. Use a word, such as positive.")
    return label


def meanings(
    places: Mapping[Value, str], *, column: str, label_map: Mapping[str, str]
) -> dict[Value, str | None]:
    """The class of each value of a column. `places` says where each first stands."""
    given = {label_value(old): _class_name(new) for old, new in label_map.items()}
    found: dict[Value, str | None] = {value: value for value in places if isinstance(value, str)}
    found |= {value: given[value] for value in places if value in given}
    numbers = {value for value in places if isinstance(value, float) and value not in found}
    if not numbers:
        return found
    for word, label in found.items():
        if word not in given and not is_sentiment(label):
            raise InputError(
                f"{places[word]}: {word!r:.40} stands among the numbers of the column {column!r}. "
                f"Correct it, or read it as no label with --label-map '{word!s:.40}='."
            )

    named_stars = names.rank(column, (names.STARS,)) is not None
    # A number that is mapped to no label says nothing of the scale.
    every = numbers | {value for value in found if isinstance(value, float) and found[value]}
    if every <= {0, 1} and not (named_stars and numbers == {1}):
        return found | {n: "positive" if n else "negative" for n in numbers}
    if -1 in every and every <= {-1, 0, 1}:
        return found | {n: ("negative", "neutral", "positive")[int(n) + 1] for n in numbers}
    # 1 and 2, or 1 to 3, are as often the numbers of classes as they are stars.
    if min(numbers) >= 0.5 and max(every) <= 5 and (named_stars or max(every) > 3):
        return found | {n: _by_stars(n) for n in numbers}
    odd = next((n for n in sorted(numbers, reverse=True) if not 1 <= n <= 5), max(numbers))
    listed = ", ".join(f"{n:g}" for n in sorted(numbers)[:12])
    raise InputError(
        f"{places[odd]}: what the label {odd:g} means is unclear. The column {column!r} holds "
        f"{listed}, which is not 0/1, -1/1 or 1 to 5 stars. Say what each means, as in "
        "--label-map 1=negative --label-map 2=positive, or --label-map 0= for no label."
    )
