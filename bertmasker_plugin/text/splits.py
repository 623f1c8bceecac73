"""Draws texts in an order that looks random, and depends on the texts alone."""

from collections.abc import Iterable
from hashlib import blake2b

from bertmasker_plugin.text.reviews import Review, encodable, text_key


def lot(text: str) -> bytes:
    """Returns a hash that is the same for all copies of a text."""
    return blake2b(encodable(text_key(text)).encode()).digest()[:12]


def drawn(reviews: Iterable[Review], most: int) -> list[Review]:
    """Returns at most `most` distinct texts, in the order of their hashes."""
    kept: dict[bytes, Review] = {}
    for review in (review for review in reviews if review.has_text):
        kept.setdefault(lot(review.text), review)
        if len(kept) > 2 * most:
            kept = dict(sorted(kept.items())[:most])
    return [kept[key] for key in sorted(kept)[:most]]
