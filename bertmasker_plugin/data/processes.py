"""What DDP's processes tell each other."""

from typing import TypeVar

from allennlp.common.util import is_distributed
from torch import distributed

_T = TypeVar("_T")


def from_all_processes(value: _T) -> list[_T]:
    """One collective call whatever a process has seen, so that none waits for another."""
    if not is_distributed():
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values
