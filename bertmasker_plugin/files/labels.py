"""What the values of a label column mean, when it is read as a whole."""

import re
import shlex
from collections.abc import Collection, Mapping
from typing import NamedTuple, NoReturn

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files import names
from bertmasker_plugin.files.cells import kind
from bertmasker_plugin.text.labels import (
    NUMBER_WORDS,
    SENTIMENTS,
    Rating,
    Value,
    class_of_value,
    class_on_scale,
    label_value,
)
from bertmasker_plugin.text.reviews import Stars

MOST_CLASSES = 50
_MOST_SUGGESTED = 7
_PACKING = re.compile(r"[#|;,:/()=>]| - ")
_SCALE = re.compile(r"([-+]?\d+(?:\.\d+)?) ?(?:-|\u2013|\.\.|:|to) ?([-+]?\d+(?:\.\d+)?)")
_BETWEEN_SIGNS: tuple[Value, ...] = (0.0, "o", "=", "~", "\u00b1", "+-")


class Scale(NamedTuple):
    """The two ends of a scale of ratings."""

    worst: float
    best: float

    def __str__(self) -> str:
        return f"{self.worst:g}-{self.best:g}"


def parse_scale(text: str | None) -> Scale | None:
    """Reads `text`, such as `0-10`."""
    if text is None:
        return None
    match = _SCALE.fullmatch(str(text).strip())
    if match is None or float(match[1]) == float(match[2]):
        raise InputError(
            f"{text!r:.40} is no scale. Give its worst and best rating, as in --label-scale 0-10"
        )
    return Scale(float(match[1]), float(match[2]))


def spelling(value: Value) -> str:
    """Writes `value` as `--label-map` would take it."""
    if isinstance(value, Rating):
        return f"{value.number:g}" + (f"/{value.top:g}" if value.top else " stars")
    return value if isinstance(value, str) else f"{value:.10g}"


def named_class(word: str) -> str | None:
    """Returns the sentiment of a `word` such as `pos` or `1_star`. `yes` or `2` may be anything."""
    value = label_value(word)
    vague = re.fullmatch(r"\W*(yes|no|true|false)?\W*", word, re.IGNORECASE)
    label = class_of_value(value) if value and not vague else None
    return label if label in SENTIMENTS else None


def _unpacked(word: str, place: str) -> str | None:
    """Returns the class of a label, which may have a topic packed to it: `positive#price`."""
    sentiments = set(map(named_class, _PACKING.split(word))) - {None}
    if len(sentiments) > 1 or (not sentiments and re.search(r"\w ?[#|] ?\w", word)):
        raise InputError(
            f"{place}: the label {word!r:.40} holds several. Give each row one label, "
            f"or say what this means, as in {_option(word, 'neutral')}"
        )
    return sentiments.pop() if sentiments else class_of_value(word)


def _class_name(name: str) -> str | None:
    if isinstance(value := label_value(name), float):
        raise InputError(f"--label-map names the class {name!r}. Use a word, such as positive.")
    return None if value is None else class_of_value(value)


def _option(value: Value, label: str) -> str:
    return f"--label-map {shlex.quote(f'{spelling(value)}={label}')}"


def meanings(
    places: Mapping[Value, str], *, column: str, label_map: Mapping[str, str], scale: Scale | None
) -> dict[Value, str | None]:
    """Returns the class of each value of `column`. `places` says where each first stands.

    `label_map` and `scale` are what the user says of the values.
    """
    given = {label_value(old): _class_name(new) for old, new in label_map.items()}
    spelt_out = all(v in NUMBER_WORDS or (isinstance(v, str) and not kind(v)) for v in places)
    signed = "+" in places or "++" in places
    classes: dict[Value, str | None] = {}
    numbers: dict[Value, float] = {}
    for value in places:
        bare = value.number if isinstance(value, Rating) else value
        if value in given or bare in given:
            classes[value] = given[value if value in given else bare]
        elif signed and value in _BETWEEN_SIGNS:
            classes[value] = "neutral"
        elif isinstance(value, Rating) and value.top and class_of_value(value):
            classes[value] = class_of_value(value)
        elif isinstance(bare, float) or (spelt_out and bare in NUMBER_WORDS):
            numbers[value] = bare if isinstance(bare, float) else NUMBER_WORDS[bare]
        elif isinstance(value, str) and (signed or value not in ("-", "--")):
            classes[value] = _unpacked(value, places[value])
        else:
            classes[value] = None  # Only beside a plus is a dash a minus.

    rated = bool(numbers) or any(isinstance(value, Rating) for value in places)
    for word, label in classes.items():
        if word in given or label is None or label in SENTIMENTS or not isinstance(word, str):
            continue
        if rated or kind(word) == "date":
            where = "stands among the numbers of" if rated else "is a date, and no label, in"
            raise InputError(
                f"{places[word]}: {word!r:.40} {where} the column {column!r}. "
                f"Correct it, or read it as no label with {_option(word, '')}"
            )
    if numbers:
        # A number that is mapped to no label says nothing of the scale.
        mapped = {value for value, label in classes.items() if isinstance(value, float) and label}
        scale = _scale_of(numbers, mapped, column, scale) or _refuse(numbers, places, column)
        for value, number in numbers.items():
            if not min(scale) <= number <= max(scale) and not (
                scale == (1, 5) and _is_few_stars(value)
            ):
                raise InputError(
                    f"{places[value]}: the label {spelling(value)} is not on the scale {scale}. "
                    f"Correct it, or read it as no label with {_option(value, '')}"
                )
            classes[value] = class_on_scale(number, *scale)
    for value, label in classes.items():
        # `--label-map neutral=` also holds for `3 stars`.
        if isinstance(value, Rating) and label and not {value, value.number} & given.keys():
            classes[value] = given.get(label, label)
    return classes


def ratings(
    classes: Mapping[Value, str | None], *, column: str, scale: Scale | None
) -> dict[Value, Stars]:
    """Returns the rating behind each value in `classes`, or none if they only number classes."""
    stars: dict[Value, Stars] = {}
    numbers: dict[Value, float] = {}
    for value in (value for value, label in classes.items() if label in SENTIMENTS):
        if isinstance(value, Rating) and value.top:
            stars[value] = Stars(value.number, 0 if value.top == 100 else 1, value.top)
        elif isinstance(value, Rating):
            numbers[value] = value.number
        elif isinstance(value, float) or value in NUMBER_WORDS:
            numbers[value] = value if isinstance(value, float) else NUMBER_WORDS[value]
    scale = _scale_of(numbers, set(), column, scale) if numbers else None
    if scale is None or abs(scale.best - scale.worst) < len(SENTIMENTS):
        return stars
    # --label-map may move a class's border, but ratings do not get worse towards the best.
    ordered = sorted(numbers, key=numbers.__getitem__, reverse=scale.best < scale.worst)
    steps = [SENTIMENTS.index(str(classes[value])) for value in ordered]
    if steps == sorted(steps):
        stars |= {value: Stars(number, *scale) for value, number in numbers.items()}
    return stars


def _is_few_stars(value: Value) -> bool:
    return 0 <= value.number < 1 if isinstance(value, Rating) else value == 0.5


def _scale_of(
    numbers: Mapping[Value, float], mapped: set[float], column: str, given: Scale | None
) -> Scale | None:
    every = {*numbers.values(), *mapped}
    drawn = any(isinstance(value, Rating) for value in numbers)
    stars = drawn or names.rank(column, (names.STARS,)) is not None
    # Beside a file of ratings there may be one with a plain 0/1 label.
    binary = every == {0, 1} and not drawn and names.rank(column, names.LABEL[:2]) is not None
    if given and not (binary and abs(given.best - given.worst) > 2):
        return given
    if every <= {0, 1} and not drawn and not (stars and set(numbers.values()) == {1}):
        return Scale(0, 1)
    if -1 in every and every <= {-1, 0, 1}:
        return Scale(-1, 1)
    low_enough = all(n >= 1 or _is_few_stars(value) for value, n in numbers.items())
    # 1 and 2, or 1 to 3, are as often the numbers of classes as they are stars.
    return Scale(1, 5) if low_enough and max(every) <= 5 and (stars or max(every) > 3) else None


def _likely_scale(numbers: Collection[float]) -> Scale:
    least, most = min(numbers), max(numbers)
    if least < 0:
        return Scale(-max(-least, most, 1), max(-least, most, 1))
    if most > 7 or not all(number.is_integer() for number in numbers):
        top = next((top for top in (1, 5, 10, 100) if most <= top), most)
        return Scale(1 if least >= 1 and top in (5, 10) else 0, top)
    return Scale(min(least, 1), most)


def _refuse(numbers: Mapping[Value, float], places: Mapping[Value, str], column: str) -> NoReturn:
    ordered = sorted(numbers, key=numbers.__getitem__)
    strays = [value for value in ordered if not 1 <= numbers[value] <= 5]
    odd = (strays or ordered)[-1]
    scale = _likely_scale(numbers.values())
    remedy = f"If they are ratings, give their scale, as in --label-scale {scale}"
    if len(strays) == 1 and len(ordered) > 3 and 5 in numbers.values():
        remedy += f" or, if {spelling(odd)} stands for no rating, give {_option(odd, '')}"
    elif len(ordered) <= _MOST_SUGGESTED and all(n.is_integer() for n in numbers.values()):
        options = (_option(value, class_on_scale(numbers[value], *scale)) for value in ordered)
        remedy += f" or say what each means, as in {' '.join(options)}"
    listed = ", ".join(map(spelling, ordered[:12])) + ", \u2026" * (len(ordered) > 12)
    raise InputError(
        f"{places[odd]}: what the label {spelling(odd)} means is unclear. The column {column!r} "
        f"holds {listed}, which is not 0/1, -1/1 or 1 to 5 stars. {remedy}"
    )
