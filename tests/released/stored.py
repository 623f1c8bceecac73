"""Turns the records beside this file back into what a release stored."""

import json
import math
import zlib
from base64 import b64decode
from pathlib import Path

import torch

HERE = Path(__file__).parent


def made_up_weights(name, shape):
    """A formula stands in for trained weights, which the repository does not hold."""
    places = torch.arange(math.prod(shape), dtype=torch.float64)
    values = 0.3 * (places**2 + zlib.crc32(name.encode()) % 1000).sin()
    return (values + name.endswith("LayerNorm.weight")).view(shape).float()


def unpack(stored, folder, weights="weights.th", **changed):
    for name, content in stored["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if name.endswith(".json") else content
        (folder / name).write_text(text, "utf-8")
    for name, content in stored.get("base64", {}).items():
        (folder / name).write_bytes(b64decode(content))
    state = {name: made_up_weights(name, shape) for name, shape in stored["shapes"].items()}
    state |= {name: torch.tensor(values) for name, values in stored["counts"].items()}
    torch.save(state | changed, folder / weights)
    return folder


def unpack_checkpoint(stored, folder):
    """A run that was cut off. The optimizer knows a parameter by its place, not by its name."""
    archive, step = json.loads((HERE / stored["archive"]).read_bytes()), stored["step"]
    unpack(archive, folder, f"model_state_e0_b{step}.th", **{"schedule.step": torch.tensor(step)})
    (folder / "config.json").write_text(json.dumps(stored["config"]))
    moments = {
        int(place): {
            "step": torch.tensor(float(step)),
            "exp_avg": made_up_weights(place, shape),
            "exp_avg_sq": torch.full(shape, 1e-3 * (int(place) + 1)),
        }
        for place, shape in stored["moments"].items()
    }
    state = stored["trainer_state"]
    state = state | {
        "optimizer": state["optimizer"] | {"state": moments},
        "random": {"cpu": torch.Generator().manual_seed(0).get_state(), "cuda": None},
    }
    torch.save(state, folder / f"training_state_e0_b{step}.th")
    return folder


def movements(weights, archive):
    """How far the rest of the run moved each tensor from its made-up start."""
    return {
        name: round(float((weights[name] - made_up_weights(name, shape)).norm()), 6)
        for name, shape in archive["shapes"].items()
    }
