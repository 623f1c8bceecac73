"""Lets a machine without a GPU pass for one with several.

Tensors stay in main memory, but a mark on their storage says which GPU they are on. They answer
`device` by that mark, pass it on to their results, and refuse to mix with tensors of another
device, as CUDA's do. It shows where a tensor lies and how often a step waits. It runs no kernel.
Its graphs repeat a list of operations on the same memory, as CUDA's do.
"""

from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

CPU = torch.device("cpu")
WAITS = {
    *("item", "tolist", "__bool__", "__int__", "__float__", "__index__", "__format__"),
    *("nonzero", "unique", "bincount", "masked_select", "equal", "allclose"),
}
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "view_as", "expand_as"}


def place(tensor):
    if tensor.is_mkldnn:
        return CPU
    return getattr(tensor.untyped_storage(), "simulated_device", CPU)


def marked(result, device):
    for tensor in tree_leaves(result):
        if isinstance(tensor, Tensor):
            tensor.untyped_storage().simulated_device = device
    return result


def as_device(value):
    if isinstance(value, Tensor):
        return place(value)
    device = torch.device("cuda", value) if isinstance(value, int) else torch.device(value)
    return torch.device("cuda", device.index or 0) if device.type == "cuda" else device


class SimulatedGpu(TorchFunctionMode):
    waits = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__":
            return self.attribute(function, args[0])
        if name == "device" and len(args) == 1 and isinstance(args[0], int):
            return as_device(args[0])
        if name in ("to", "cuda", "cpu"):
            return self.move(name, *args, **kwargs)
        tensors = [own for own in tree_leaves((args, kwargs)) if isinstance(own, Tensor)]
        if name in ("__getitem__", "__setitem__") and place(args[0]) != CPU:
            # An index may come from the CPU.
            self.waits += any(own.dtype == torch.bool for own in tensors[1:])
            tensors = [args[0], *(own for own in args[2:] if isinstance(own, Tensor))]
        # So may a scalar.
        devices = {place(own) for own in tensors if own.dim() or place(own) != CPU}
        if len(devices) > 1 and name not in MAY_MIX:
            raise RuntimeError(f"{name} expected all tensors to be on the same device: {devices}")
        device = place(args[0]) if name in MAY_MIX else next(iter(devices), CPU)
        if name == "get_device":
            return -1 if device == CPU else device.index
        if name in ("numpy", "__array__") and device != CPU:
            raise TypeError("can't convert a tensor on a GPU to numpy")
        self.waits += name in WAITS and device != CPU
        if kwargs.get("device") is not None and as_device(kwargs["device"]).type != "meta":
            device, kwargs["device"] = as_device(kwargs["device"]), CPU
        result = function(*args, **kwargs)
        return result if device == CPU else marked(result, device)

    def attribute(self, getter, tensor):
        name, device = getter.__self__.__name__, place(tensor)
        if device == CPU:
            return getter(tensor)
        answers = {"device": device, "is_cuda": True, "is_cpu": False}
        return answers[name] if name in answers else marked(getter(tensor), device)

    def move(self, name, tensor, *args, **kwargs):
        values = [value for value in (*args, *kwargs.values()) if not isinstance(value, bool)]
        named = [value for value in values if isinstance(value, str | int | torch.device | Tensor)]
        device = as_device(named[0] if named else tensor if name == "to" else name)
        kinds = [getattr(v, "dtype", v) for v in values if isinstance(v, torch.dtype | Tensor)]
        self.waits += device == CPU != place(tensor)
        copy = device != place(tensor) or kwargs.get("copy", False)
        return marked(tensor.to(kinds[0] if kinds else tensor.dtype, copy=copy), device)


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if torch.Tag.data_dependent_output in operation.tags:
            raise RuntimeError(f"{operation} is not permitted while a stream is capturing")
        result = operation(*args, **(kwargs or {}))
        if not operation.is_view:
            self.operations.append((operation, args, kwargs or {}, result))
        return result

    @contextmanager
    def capturing(self, pool=None, stream=None):
        # A real capture runs nothing, and so draws nothing.
        with torch.random.fork_rng([]), self:
            yield

    def pool(self):
        return None

    def replay(self):
        with torch.no_grad(), torch._C.DisableTorchFunction():
            for operation, args, kwargs, result in self.operations:
                fresh = operation(*args, **kwargs)
                for old, new in zip(tree_leaves(result), tree_leaves(fresh), strict=True):
                    if isinstance(old, Tensor):
                        old.data.copy_(new)


@contextmanager
def simulated_gpus(count=2):
    """Yields the simulation. Its `random_states` says which generators were read and set."""
    mode = SimulatedGpu()
    mode.random_states, mode.memory = [], 16 << 30

    def read_state(device="cuda"):
        mode.random_states.append(("read", as_device(device).index))
        return torch.zeros(1, dtype=torch.uint8)

    def set_state(state, device="cuda"):
        mode.random_states.append(("set", as_device(device).index))

    stand_ins = {
        "torch.cuda.is_available": lambda: True,
        "torch.cuda.device_count": lambda: count,
        "torch.cuda.get_device_capability": lambda device=None: (9, 0),
        "torch.cuda.is_bf16_supported": lambda: True,
        "torch.cuda.get_device_properties": lambda device=None: mock.Mock(total_memory=mode.memory),
        "torch.cuda.current_device": lambda: 0,
        "torch.cuda.get_device_name": lambda device=None: "a simulated GPU",
        "torch.cuda.get_rng_state": read_state,
        "torch.cuda.set_rng_state": set_state,
        "torch.cuda.reset_max_memory_allocated": lambda device=None: None,
        "torch.cuda.max_memory_allocated": lambda device=None: 0,
        "torch.cuda.is_current_stream_capturing": lambda: False,
        "torch.cuda.CUDAGraph": Graph,
        "torch.cuda.graph": Graph.capturing,
        "torch.cuda.Stream": lambda device: None,
        # Files are read into main memory, and copied from there.
        "allennlp.nn.util.device_mapping": lambda device: "cpu",
    }
    with ExitStack() as stack:
        for target, stand_in in stand_ins.items():
            stack.enter_context(mock.patch(target, stand_in))
        yield stack.enter_context(mode)
