"""Each way of multiplying gives the same results, and each processor gets its fastest."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from bertmasker_plugin.nn.speed import products
from tests.helpers import build

ZEN_3 = {"cpu_name": "AMD EPYC", "avx2": True}
ZEN_4 = ZEN_3 | {"avx512_f": True, "avx512_bf16": True}
SKYLAKE = {"cpu_name": "Intel Xeon", "avx512_f": True}
SAPPHIRE_RAPIDS = SKYLAKE | {"amx_bf16": True}


class Calls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.seen.append(
            (function.overloadpacket.__name__, result := function(*args, **kwargs or {}))
        )
        return result

    @property
    def way(self):
        if any(name == "mkldnn_linear" for name, _ in self.seen):
            return "onednn"
        halved = any(name == "addmm" and out.dtype == torch.bfloat16 for name, out in self.seen)
        return "bf16" if halved else "default"


def joint_model(bf16):
    torch.manual_seed(0)
    model, batch = build(overrides={"model.bf16": bf16, "model.encoder_dropout": 0})
    model.schedule.step = 10
    return model, batch


@pytest.mark.parametrize(
    ("processor", "bf16", "training", "evaluation"),
    [
        (ZEN_3, None, "default", "default"),
        (ZEN_3, True, "bf16", "default"),
        (ZEN_4, None, "bf16", "onednn"),
        (ZEN_4, False, "onednn", "onednn"),
        (SKYLAKE, None, "default", "default"),
        (SAPPHIRE_RAPIDS, None, "bf16", "default"),
    ],
)
def test_the_processor_and_the_key_choose(processor, bf16, training, evaluation, monkeypatch):
    monkeypatch.setattr(products, "processor", lambda: processor)
    model, batch = joint_model(bf16)
    for mode, expected in ((True, training), (False, evaluation)):
        with Calls() as calls:
            model.train(mode)(**batch)
        assert calls.way == expected


def gradients(bf16, step=10):
    model, batch = joint_model(bf16)
    model.schedule.step = step
    output = model(**batch)
    output["loss"].backward()
    return output["probs"], {name: weight.grad for name, weight in model.named_parameters()}


@pytest.mark.parametrize("step", [0, 5, 10], ids=["domain", "sentiment", "joint"])
def test_onednn_gives_the_results_and_gradients_of_the_default(step, monkeypatch):
    monkeypatch.setattr(products, "processor", lambda: ZEN_3)
    expected = gradients(False, step)
    monkeypatch.setattr(products, "processor", lambda: ZEN_4)
    torch.testing.assert_close(gradients(False, step), expected, atol=1e-5, rtol=1e-3)


def test_bfloat16_gives_nearly_the_encoders_gradient():
    full, half = (
        torch.cat(
            [grad.flatten() for name, grad in gradients(bf16)[1].items() if "encoder" in name]
        )
        for bf16 in (False, True)
    )
    assert torch.cosine_similarity(full, half, dim=0) > 0.99 and not torch.equal(full, half)


def test_a_step_fills_one_gradient_for_the_embeddings_and_it_is_right(monkeypatch):
    model, batch = joint_model(False)
    table = model.text_encoder.table
    with Calls() as calls:
        model(**batch)["loss"].backward()
    dense = [
        n for n, out in calls.seen if "backward" in n and getattr(out, "shape", 0) == table.shape
    ]
    assert dense == ["embedding_dense_backward"]
    assert not table.grad.is_sparse

    monkeypatch.setattr(products, "is_plain_cpu", lambda tensor: False)
    plain, batch = joint_model(False)
    plain(**batch)["loss"].backward()
    assert table.grad[model.text_encoder.mask_id].any()
    torch.testing.assert_close(table.grad, plain.text_encoder.table.grad)
