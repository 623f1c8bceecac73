"""Joins a sheet of labels to the rows that it was drawn from."""

from dataclasses import replace

from bertmasker_plugin.files.review_files import ReviewFiles
from bertmasker_plugin.text.reviews import Review, text_key


def each_review_once(files: ReviewFiles) -> list[Review]:
    """A labelled row labels one unlabelled copy of itself in another table, and is then dropped."""
    rows = [(table.name, row.review) for table, row in files.rows_with_tables()]
    reviews: list[Review | None] = [review for _, review in rows]
    if len(files.tables) > 1:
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
