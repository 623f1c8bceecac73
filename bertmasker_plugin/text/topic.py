"""A topic, as the user's list gives it."""

from typing import NamedTuple


class Topic(NamedTuple):
    """A row of `topic-list.csv`."""

    name: str
    description: str = ""
