"""What DDP's processes tell each other."""

from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from allennlp.common.util import is_distributed
from torch import distributed

_T = TypeVar("_T")
# The others wait while the first process fits a gate or a readout. NCCL's own limit is ten minutes.
_TIMEOUT = timedelta(days=7)


def is_first_process() -> bool:
    return not is_distributed() or distributed.get_rank() == 0


def from_all_processes(value: _T) -> list[_T]:
    """Returns every process's value, in the order of their ranks. All must call it together."""
    if not is_distributed():
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value, group=_cpu_group(distributed.group.WORLD))
    return values


@cache
def _cpu_group(world: Any) -> Any:
    """Returns one group for each `world`, on the CPU, so that waiting holds no GPU."""
    return distributed.new_group(backend="gloo", timeout=_TIMEOUT)
