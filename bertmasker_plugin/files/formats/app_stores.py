"""Apple's feed of customer reviews, and the reviews of Google Play's API."""

from typing import Any

from bertmasker_plugin.files.table import Cells


def feed_entries(value: Cells) -> list[Any] | None:
    """Returns the entries of `value` if it is Apple's feed, whose last page has one or none."""
    match value.get("feed"):
        case {"entry": entries}:
            return entries if isinstance(entries, list) else [entries]
        case {"updated": dict()}:
            return []
    return None


def review_in(row: Cells) -> Cells | None:
    """Returns the cells of `row` if it is a review of either store."""
    if "im:rating" in row:
        cells = {key.removeprefix("im:"): _content(cell) for key, cell in row.items()}
        return {name: cell for name, cell in cells.items() if cell is not None}
    match row.get("comments"):
        case [{"userComment": dict(comment)}, *_]:
            return row | comment
    return None


def _content(cell: Any) -> Any:
    """Apple calls the content of every field its "label"."""
    return _content(cell.get("label", cell.get("name"))) if isinstance(cell, dict) else cell
