"""Which rows a training reads."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.reviews import Review, domain_key, text_key

logger = logging.getLogger(__name__)


def without_copies_of(held_out: Iterable[Review], reviews: Iterable[Review]) -> Iterator[Review]:
    """Yields the reviews less unlabelled copies of held-out texts. Labelled copies are kept."""
    keys, dropped = None, 0
    for review in reviews:
        if review.label is None:
            if keys is None:
                keys = {text_key(other.text) for other in held_out}
            if text_key(review.text) in keys:
                dropped += 1
                continue
        yield review
    if dropped:
        logger.warning("Left out %d unlabelled rows that copy a validation or test text.", dropped)


def of_domain(reviews: Iterable[Review], name: str) -> Iterator[Review]:
    """Yields the reviews of the domain `name`, and raises an InputError if there are none."""
    key, seen = domain_key(name), set()
    for review in reviews:
        seen.add(domain := domain_key(review.domain or ""))
        if domain == key:
            yield review
    if key not in seen:
        known = ", ".join(sorted(seen - {""}))
        raise InputError(f"only_domain {name!r} is not in the data. Choose one of: {known}.")


def held_out_names(setting: str | Sequence[str] | None) -> list[str]:
    """Returns the setting `held_out_domain` as a list."""
    return [setting] if isinstance(setting, str) else list(setting or ())


def without_domains(reviews: Iterable[Review], names: Sequence[str]) -> Iterator[Review]:
    """Yields the reviews of all other domains, and raises an InputError for an unknown name."""
    keys, seen = {domain_key(name) for name in names}, set()
    for review in reviews:
        seen.add(domain := domain_key(review.domain or ""))
        if domain not in keys:
            yield review
    for name in (name for name in names if domain_key(name) not in seen):
        known = ", ".join(sorted(seen - {""}))
        raise InputError(f"held_out_domain {name!r} is not in the data. Choose from: {known}.")


def labelled_shuffled(reviews: Iterable[Review], seed: int) -> list[Review]:
    """Returns the reviews with the labelled ones shuffled, and the others in their places."""
    rows = list(reviews)
    labelled = [review for review in rows if review.label is not None]
    random.Random(seed).shuffle(labelled)
    return [review if review.label is None else labelled.pop() for review in rows]


def first_per_domain(
    reviews: Iterable[Review], *, labelled: int | None, unlabelled: int | None
) -> Iterator[Review]:
    """Yields at most so many labelled and unlabelled rows of each domain. None is no limit."""
    seen: Counter[tuple[bool, str]] = Counter()
    dropped = 0
    for review in reviews:
        kind = (review.label is None, domain_key(review.domain or ""))
        seen[kind] += 1
        limit = unlabelled if review.label is None else labelled
        if limit is None or seen[kind] <= limit:
            yield review
        else:
            dropped += 1
    if dropped == seen.total() > 0 and labelled == 0:
        raise InputError(
            "Every row has a label, and labelled_per_domain is 0, so none is left to learn from. "
            'To read them without their labels, set the reader\'s label_column to "none".'
        )
    if dropped:
        logger.warning("Left out %d rows beyond the reader's limits per domain.", dropped)
