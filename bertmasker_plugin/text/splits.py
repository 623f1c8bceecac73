"""Divides users' rows into those that train, those that choose, and those that judge."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.anchors import POLES
from bertmasker_plugin.text.labels import SENTIMENTS
from bertmasker_plugin.text.reviews import Review, encodable, text_key

_HELD_SHARE = 0.15
_MOST_DEV, _MOST_TEST = 1000, 2000
FEWEST_SCORED = 20
_FOLDS = 5
_OWN_LABELS = "Nearly every text has a label of its own. Check --label-column."


class Splits(NamedTuple):
    train: list[Review]
    dev: list[Review]
    test: list[Review]
    unlabelled: list[Review]
    copies: int
    """Rows left out, because another row says all that they do."""
    corrections: int = 0
    """How many of the training rows correct a model, being too few to divide."""

    @property
    def classes(self) -> list[str]:
        """Those of the labels, and both POLES where a few labels may have missed one."""
        found = {str(review.label) for review in self.train}
        few = len(self.train) < FEWEST_SCORED or len(found) < 2
        return sorted(found.union(POLES) if few and found <= set(SENTIMENTS) else found)

    @property
    def tuned(self) -> bool:
        """Whether steps train the encoder on these rows."""
        return bool(self.test or self.corrections)

    @property
    def cross_validated(self) -> bool:
        """Whether all labelled rows train, and are enough to give scores too."""
        several = len({review.label for review in self.train}) > 1
        return several and len(self.train) >= FEWEST_SCORED and not self.tuned


def split(
    reviews: Iterable[Review],
    *,
    seed: int,
    may_correct: bool = False,
    divide_from: float = FEWEST_SCORED,
) -> Splits:
    """By domain and label. All copies of a text fall on one side, and count once.

    With fewer labelled texts than `divide_from`, all train.
    """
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
    every = [review for group in labelled for review in group]
    whole = Splits(every, [], [], unlabelled, rows - len(every) - len(unlabelled))
    if may_correct and 0 < len(labelled) < FEWEST_SCORED:
        return whole._replace(corrections=len(every))
    _check(whole, may_correct=may_correct)
    if len(labelled) < divide_from or not whole.cross_validated:
        return whole
    train, dev, test = _deal(labelled)
    return whole._replace(train=train, dev=dev, test=test)


def lot(text: str) -> bytes:
    """The same for copies of a text, and otherwise as if drawn at random."""
    return blake2b(encodable(text_key(text)).encode()).digest()[:12]


def drawn(reviews: Iterable[Review], most: int) -> list[Review]:
    """Distinct texts, in an order that looks random and depends on them alone."""
    kept: dict[bytes, Review] = {}
    for review in (review for review in reviews if review.has_text):
        kept.setdefault(lot(review.text), review)
        if len(kept) > 2 * most:
            kept = dict(sorted(kept.items())[:most])
    return [kept[key] for key in sorted(kept)[:most]]


def folds_of(reviews: Sequence[Review]) -> list[int]:
    """For cross-validation: each label is spread evenly, and copies of a text stay together."""
    labels = {text_key(review.text): str(review.label) for review in reviews}
    order = sorted(labels, key=lambda key: (labels[key], blake2b(encodable(key).encode()).digest()))
    folds = {key: place % _FOLDS for place, key in enumerate(order)}
    return [folds[text_key(review.text)] for review in reviews]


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
        raise InputError(_OWN_LABELS)
    return sides


def _check(whole: Splits, *, may_correct: bool) -> None:
    labels = {str(review.label) for review in whole.train}
    if not (labels or whole.unlabelled):
        raise InputError("No row has text. Check the files with `bertmasker inspect`.")
    if may_correct and not labels:
        raise InputError(
            "No row has a label, so --from has nothing to learn. "
            "Name the column with --label-column, or leave out --from."
        )
    # Beside unlabelled rows, a user may just not have met the other class yet.
    if len(labels) == 1 and (len(whole.classes) < 2 or not whole.unlabelled):
        raise InputError(f"Every label is {labels.pop()!r}. Add rows of another class.")
    if len(labels) > max(len(whole.train) / 2, _FOLDS):
        raise InputError(_OWN_LABELS)
