"""Which part of a long text is read."""

from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

# isort: split
from allennlp.common import Registrable

from bertmasker_plugin.errors import InputError


class Truncation(Registrable):
    default_implementation = "head"

    def tail_pieces(self, max_pieces: int) -> int:
        """How many of the pieces are taken from the end."""
        raise NotImplementedError


@Truncation.register("head")
class Head(Truncation):
    """The beginning, as in the paper."""

    def tail_pieces(self, max_pieces: int) -> int:
        return 0


@Truncation.register("head_tail")
class HeadTail(Truncation):
    """The beginning and the end, where a review often gives its verdict."""

    def __init__(self, tail_share: float = 0.5) -> None:
        if not 0 < tail_share < 1:
            raise InputError(f"tail_share is {tail_share}. Choose a value between 0 and 1.")
        self._tail_share = tail_share

    def tail_pieces(self, max_pieces: int) -> int:
        return int(self._tail_share * max_pieces)
