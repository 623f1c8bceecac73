"""Joins labels to the rows that they were given for."""

from collections.abc import Sequence
from dataclasses import replace

from bertmasker_plugin.files.review_files import ReviewFiles
from bertmasker_plugin.text.reviews import Review, text_key


def each_review_once(files: ReviewFiles) -> list[Review]:
    sheets = {own.table.name for own in files.tables if own.is_label_sheet}
    rows = [(table.name, row.review) for table, row in files.rows_with_tables()]
    own = [row for row in rows if row[0] not in sheets]
    reviews = _joined(own) if len(files.tables) - len(sheets) > 1 else [row[1] for row in own]
    return _labelled(reviews, [review for name, review in rows if name in sheets])


def _labelled(reviews: list[Review], sheet: Sequence[Review]) -> list[Review]:
    """A sheet's label goes to every copy of its text. Only a row without any copy is added."""
    places: dict[str, list[int]] = {}
    for n, review in enumerate(reviews if sheet else []):
        places.setdefault(text_key(review.text), []).append(n)
    for row in sheet:
        if (key := text_key(row.text)) not in places:
            places[key] = [len(reviews)]
            reviews.append(row)
        for n in places[key] if row.label else ():
            reviews[n] = replace(reviews[n], label=row.label)
    return reviews


def _joined(rows: list[tuple[str, Review]]) -> list[Review]:
    """A labelled row labels one unlabelled copy of itself in another table, and is then dropped."""
    reviews: list[Review | None] = [review for _, review in rows]
    waiting: dict[tuple[str, str | None], list[int]] = {}
    for n, (_, review) in enumerate(rows):
        if review.label is None and review.has_text:
            waiting.setdefault((text_key(review.text), review.domain), []).append(n)
    for n, (name, review) in enumerate(rows):
        copies = waiting.get((text_key(review.text), review.domain), []) if review.label else []
        if (copy := next((own for own in copies if rows[own][0] != name), None)) is not None:
            copies.remove(copy)
            reviews[copy], reviews[n] = replace(rows[copy][1], label=review.label), None
    return [review for review in reviews if review]
