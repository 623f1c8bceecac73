"""What the network is given."""

from typing import NamedTuple

from torch import Tensor


class Inputs(NamedTuple):
    """`domain` has shape (batch,), and the others (batch, pieces)."""

    ids: Tensor
    present: Tensor
    """False on padding."""
    maskable: Tensor
    first_piece: Tensor
    """The position of the first piece of this piece's word, or 0 outside any word."""
    word_id: Tensor
    """This piece's word among the maskable words of the training data, or 0."""
    domain: Tensor
    """-1 for a missing or new domain."""
