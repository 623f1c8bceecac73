"""A training by CUDA graphs is the same training. Without a GPU, it runs on the simulated one."""

import json
from contextlib import nullcontext

import pytest
import torch
from allennlp.commands.train import train_model_from_file
from allennlp.training import TrainerCallback

from bertmasker_plugin.models.gates import Gate
from bertmasker_plugin.nn.masking import GumbelGate
from bertmasker_plugin.training import cuda_graphs
from tests.helpers import on_the_fixture, write_config
from tests.simulated_gpu import simulated_gpus

# Each epoch's last batch is smaller, and so takes its step between two replays.
SHORT = """{
  reader+:: { max_pieces: 12 },
  dataset_reader+: { max_instances: 36 },
  data_loader: { type: 'review_batches', batch_size: 8, shuffle: true, sort_by_length: false },
  model+: { bf16: false, encoder_dropout: 0.1 },
  trainer+: {
    num_epochs: 3,
    optimizer: { type: 'fused_sgd', lr: 0.01, momentum: 0.9, weight_decay: 0.01 },
    learning_rate_scheduler: null,
  },
}"""
PHASES = "{ model+: { domain_steps: 4, sentiment_steps: 4 } }"


@Gate.register("of_a_user", exist_ok=True)
class UsersGate(Gate):
    def build(self, settings):
        return type("Own", (GumbelGate,), {})(settings)


@TrainerCallback.register("own_backward", exist_ok=True)
class OwnBackward(TrainerCallback):
    def on_backward(self, trainer, batch_outputs, backward_called, **kwargs):
        batch_outputs["loss"].backward()
        return True


@TrainerCallback.register("own_hook", exist_ok=True)
class OwnHook(TrainerCallback):
    def on_start(self, trainer, **kwargs):
        trainer.model.text_encoder.register_forward_hook(lambda *_: None)


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Returns the weights, the metrics, and the number of replayed steps."""
    replays, replay = [], cuda_graphs._StepGraph.replay
    monkeypatch.setattr(cuda_graphs, "_STEPS_BEFORE_CAPTURE", 1)
    monkeypatch.setattr(
        cuda_graphs._StepGraph, "replay", lambda *args: replays.append(1) or replay(*args)
    )

    def train(name, more):
        replays.clear()
        config, run = write_config(tmp_path, on_the_fixture(name, more)), tmp_path / "run"
        model = train_model_from_file(config, run, force=True)
        weights = torch.cat([weight.detach().flatten() for weight in model.parameters()]).cpu()
        metrics = json.loads((run / "metrics.json").read_text())
        figures = {k: v for k, v in metrics.items() if "memory" not in k and "duration" not in k}
        return weights, figures, len(replays)

    with nullcontext() if torch.cuda.is_available() else simulated_gpus():
        yield train


@pytest.mark.parametrize(
    ("name", "phases"),
    [
        ("mdsc", PHASES),
        ("ablations/as_printed", PHASES),
        ("ablations/random_masks", PHASES),
        ("baselines/plain", "{}"),
    ],
)
def test_replayed_steps_give_the_weights_and_metrics_of_plain_ones(name, phases, train):
    weights, metrics, replays = train(name, f"{SHORT} + {phases}")
    without = f"{SHORT} + {phases} + {{ model+: {{ cuda_graphs: false }} }}"
    plain_weights, plain_metrics, plain_replays = train(name, without)
    assert replays >= 9
    assert plain_replays == 0
    torch.testing.assert_close(weights, plain_weights, rtol=0, atol=1e-5)
    assert metrics == pytest.approx(plain_metrics, abs=1e-4)


@pytest.mark.parametrize(
    "more",
    [
        "{ model+: { shared_gate: { type: 'of_a_user' } } }",
        "{ trainer+: { callbacks+: [{ type: 'own_backward' }] } }",
        "{ trainer+: { num_gradient_accumulation_steps: 2 } }",
        "{ trainer+: { callbacks+: [{ type: 'own_hook' }] } }",
    ],
)
def test_a_step_that_needs_its_python_is_not_replayed(more, train):
    assert train("mdsc", f"{SHORT} + {PHASES} + {more}")[2] == 0
