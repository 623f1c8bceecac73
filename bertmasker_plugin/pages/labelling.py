"""Which review to show next, and what becomes of an answer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from bertmasker_plugin.analysis.answers.ranking import Share
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.label_file import LabelFile
from bertmasker_plugin.files.label_sheets import sheet_row
from bertmasker_plugin.files.review_files import Row
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review, text_key
from bertmasker_plugin.text.splits import lot

State = dict[str, Any]
# With fewer, the interval says next to nothing.
_FEWEST_JUDGED = 5


class Labelling:
    """The sheet is all that lasts. One thread may call it at a time."""

    def __init__(
        self,
        reviews: Sequence[Review],
        sheet: LabelFile,
        classes: Sequence[str],
        predict: Callable[[list[Review]], list[Record]] | None = None,
        learned: Collection[str] = (),
    ) -> None:
        """`reviews` are in the order to show. `learned` are texts whose labels the model knows."""
        self.classes, self._sheet, self._predict = list(classes), sheet, predict
        self._reviews = {lot(review.text).hex(): review for review in reviews}
        self._learned = set(map(text_key, learned))
        self._guesses: dict[str, str | None] = {}
        self._shown: dict[str, str] = {}

    def state(self, tab: str, wanted: str | None = None) -> State:
        """A tab keeps its review until it is answered, and no other tab gets it meanwhile."""
        with self._sheet.locked():
            rows = self._sheet.rows()
        done = {_key(row) for row in rows}
        left = [key for key in self._reviews if key not in done]
        own = wanted or self._shown.pop(tab, None)
        taken = set(self._shown.values())
        free = (key for key in left if key not in taken)
        key = own if own in left else next(free, left[0] if left else None)
        review = None
        if key is not None:
            self._shown[tab] = key
            review = {"key": key, **{n: getattr(self._reviews[key], n) for n in ("text", "domain")}}
        labelled = [row for row in rows if row.review.label is not None]
        counts = {
            "labelled": len(labelled),
            "skipped": len(rows) - len(labelled),
            "left": len(left),
        }
        return {"review": review, **counts, "accuracy": self._accuracy(labelled)}

    def answer(self, tab: str, key: str, label: str | None) -> State:
        """No label is a skip."""
        if key not in self._reviews or label not in (*self.classes, None):
            raise InputError("That review or label is not of this run. Reload the page.")
        with self._sheet.locked():
            rows = self._sheet.rows()
            earlier = next((row.review for row in rows if _key(row) == key), None)
            if earlier is None:
                review = replace(self._reviews[key], label=label)
                self._sheet.save([*rows, Row(review, sheet_row(review))])
        return self.state(tab) | _outcome(earlier)

    def undo(self, tab: str, key: str, label: str | None) -> State:
        """Only if the sheet still says what this tab answered."""
        with self._sheet.locked():
            rows = self._sheet.rows()
            own = next((row for row in rows if _key(row) == key), None)
            if own and own.review.label == label:
                self._sheet.save([row for row in rows if row is not own])
                own = None
        return self.state(tab, key) | _outcome(own and own.review)

    def _accuracy(self, rows: Sequence[Row]) -> State | None:
        if self._predict is None:
            return None
        fresh = [row for row in rows if text_key(row.review.text) not in self._learned]
        new = {_key(row): row.review for row in fresh if _key(row) not in self._guesses}
        labels = (record["label"] for record in self._predict(list(new.values())))
        self._guesses.update(zip(new, labels, strict=True))
        share = Share(
            sum(self._guesses[_key(row)] == row.review.label for row in fresh), len(fresh)
        )
        found = {"right": share.hits, "rows": share.rows}
        return found | ({"interval": share.interval} if share.rows >= _FEWEST_JUDGED else {})


def _key(row: Row) -> str:
    return lot(row.review.text).hex()


def _outcome(other: Review | None) -> State:
    if other is None:
        return {"saved": True}
    what = f"labelled {other.label}" if other.label else "skipped"
    return {"saved": False, "notice": f"That review was {what} elsewhere, and stays so."}
