"""Apple's feed of customer reviews, and the reviews of Google Play's API."""

from typing import Any

from bertmasker_plugin.files.table import Cells


def is_feed(value: Cells) -> bool:
    """A page beyond the last review has no `entry`."""
    feed = value.get("feed")
    return isinstance(feed, dict) and ("entry" in feed or isinstance(feed.get("updated"), dict))


def entries(value: Cells) -> list[Cells]:
    found = value["feed"].get("entry", [])
    # A page with one review has it in place of the list.
    return [row for row in (found if isinstance(found, list) else [found]) if isinstance(row, dict)]


def is_app(row: Cells) -> bool:
    return "im:name" in row and "im:rating" not in row


def is_review(row: Cells) -> bool:
    return "im:rating" in row or _user_comment(row) is not None


def as_row(row: Cells) -> Cells:
    """Any other row stays as it is."""
    if "im:rating" in row:
        cells = {key.removeprefix("im:"): _content(cell) for key, cell in row.items()}
        return {name: cell for name, cell in cells.items() if cell is not None}
    return row | (_user_comment(row) or {}) if "comments" in row else row


def _content(cell: Any) -> Any:
    """Apple calls the content of every field its "label"."""
    if not isinstance(cell, dict):
        return cell
    return _content(cell.get("label", cell.get("name")))


def _user_comment(row: Cells) -> Cells | None:
    comments = row.get("comments")
    first = comments[0] if isinstance(comments, list) and comments else None
    found = first.get("userComment") if isinstance(first, dict) else None
    return found if isinstance(found, dict) else None
