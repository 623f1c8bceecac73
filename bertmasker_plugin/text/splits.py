"""Divides users' rows into those that train, those that choose, and those that judge."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.reviews import Review, encodable, text_key

_HELD_SHARE = 0.15
_MOST_DEV, _MOST_TEST = 1000, 2000
_FEWEST_TEXTS = 20


class Splits(NamedTuple):
    train: list[Review]
    dev: list[Review]
    test: list[Review]
    unlabelled: list[Review]
    copies: int
    """Rows left out, because another row says all that they do."""
    corrections: int = 0
    """How many of the training rows correct a model, being too few to divide."""


def split(reviews: Iterable[Review], *, seed: int, may_correct: bool = False) -> Splits:
    """By domain and label. All copies of a text fall on one side, and count once."""
    groups: dict[str, dict[tuple[str, str], Review]] = {}
    rows = 0
    for review in reviews:
        if review.has_text:
            rows += 1
            copies = groups.setdefault(text_key(review.text), {})
            copies.setdefault((review.label or "", review.domain or ""), review)

    def order(key: str) -> tuple[tuple[str, str], bytes]:
        # By content, so that the order of rows and files changes no text's side.
        return max(groups[key]), blake2b(f"{seed} {encodable(key)}".encode()).digest()

    labelled: list[list[Review]] = []
    unlabelled: list[Review] = []
    for key in sorted(groups, key=order):
        if known := [review for review in groups[key].values() if review.label is not None]:
            labelled.append(known)
        else:
            unlabelled += groups[key].values()
    if may_correct and 0 < len(labelled) < _FEWEST_TEXTS:
        train = [review for group in labelled for review in group]
        return Splits(train, [], [], unlabelled, rows - len(train) - len(unlabelled), len(train))
    _check(labelled)
    train, dev, test = _deal(labelled)
    kept = len(train) + len(dev) + len(test) + len(unlabelled)
    return Splits(train, dev, test, unlabelled, rows - kept)


def _deal(groups: list[list[Review]]) -> tuple[list[Review], list[Review], list[Review]]:
    """Each group goes to the side that lags most, which spreads every run of like groups."""
    held = [min(_HELD_SHARE, most / len(groups)) for most in (_MOST_DEV, _MOST_TEST)]
    shares, dealt = [1 - sum(held), *held], [0, 0, 0]
    sides: tuple[list[Review], list[Review], list[Review]] = ([], [], [])
    trained: set[str | None] = set()
    for count, group in enumerate(groups, start=1):
        lags = [share * count - size for share, size in zip(shares, dealt, strict=True)]
        # A class must be trained before it can be judged.
        labels = {review.label for review in group}
        side = lags.index(max(lags)) if labels <= trained else 0
        trained |= labels
        dealt[side] += 1
        sides[side].extend(group)
    if not all(sides):
        raise InputError("Nearly every text has a label of its own. Check --label-column.")
    return sides


def _check(groups: list[list[Review]]) -> None:
    labels = Counter(review.label for group in groups for review in group)
    if not labels:
        raise InputError("No row has a label. Name the column with --label-column.")
    if len(labels) == 1:
        raise InputError(f"Every label is {next(iter(labels))!r}. Add rows of another class.")
    if len(groups) < _FEWEST_TEXTS:
        raise InputError(
            f"Only {len(groups)} different texts have a label. Label at least {_FEWEST_TEXTS}; "
            "50 for each domain is a good start."
        )
