"""How fast this machine multiplies matrices."""

import time

import torch

from bertmasker_plugin.nn.devices import CPU, choose_device


def matmul_gflops(device: str | None = None) -> float:
    """Returns the GFLOP/s of the fastest of ten fp32 products, by default on a GPU if any."""
    device = device or ("cpu" if choose_device() == CPU else "cuda")
    size = 1024 if device == "cpu" else 4096
    matrix, seconds = torch.ones(size, size, device=device), []
    for _ in range(10):
        start = time.perf_counter()
        # Reading a value waits for the GPU.
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds) / 1e9
