"""A GPU that torch counts need not work."""

import json

import pytest
import torch
from allennlp.commands.train import train_model_from_file

from bertmasker_plugin.commands import main
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.devices import choose_device
from tests.helpers import DEV, EXPERIMENT, build
from tests.simulated_gpu import simulated_gpus

FAULTS = [
    "The NVIDIA driver on your system is too old (found version 12020).",
    "CUDA error: no kernel image is available for execution on the device",
]


@pytest.fixture(params=FAULTS, ids=["old driver", "old card"])
def broken_gpu(request, monkeypatch):
    def ones(*size, device=None, **settings):
        if str(device).startswith("cuda"):
            raise RuntimeError(request.param)
        return real_ones(*size, device=device, **settings)

    real_ones = torch.ones
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    # AllenNLP would ask the card how much memory it has used.
    monkeypatch.setattr("allennlp.common.util.peak_gpu_memory", dict)
    return request.param[:20]


def test_training_falls_back_on_the_cpu_and_names_the_torch_to_install(broken_gpu, tmp_path):
    train_model_from_file(EXPERIMENT, tmp_path, {"trainer.num_epochs": 1})
    log = (tmp_path / "out.log").read_text()
    assert broken_gpu in log and "whl/cu126" in log
    assert json.loads((tmp_path / "metrics.json").read_text())["epoch"] == 0


def test_a_command_falls_back_unless_the_gpu_is_asked_for(broken_gpu, archive, tmp_path, capsys):
    arguments = ["predict", str(archive), str(DEV), "-o", str(tmp_path / "out.csv"), "--force"]
    assert main(arguments) == main([*arguments, "--device", "cpu"]) == 0
    assert main([*arguments, "--device", "cuda"]) == 1
    assert broken_gpu in capsys.readouterr().err


def test_the_names_of_devices():
    with simulated_gpus(2):
        names = [None, "auto", "cuda", "cuda:1", 1, "cpu", -1]
        assert [choose_device(name) for name in names] == [0, 0, 0, 1, 1, -1, -1]
        with pytest.raises(InputError, match="no GPU 2: torch finds only 2"):
            choose_device("cuda:2")
    with pytest.raises(InputError, match="Choose auto, cpu, cuda"):
        choose_device("gpu")


@pytest.mark.parametrize("on_cpu", [False, True])
@pytest.mark.parametrize(("capability", "dtype"), [(7, torch.float32), (8, torch.bfloat16)])
def test_the_gpu_and_not_its_host_decides_on_bfloat16(on_cpu, capability, dtype, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": on_cpu})
    model, _ = build(overrides={"model.freeze_encoder": True, "model.bf16_weights": True})
    layer = next(m for m in model.text_encoder.modules() if isinstance(m, torch.nn.Linear))
    assert (layer.weight.dtype == torch.bfloat16) is on_cpu
    with simulated_gpus(), monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "get_device_capability", lambda device: (capability, 0))
        model.cuda(0)
    assert layer.weight.dtype == dtype
