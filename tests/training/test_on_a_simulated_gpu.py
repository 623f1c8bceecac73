"""What a GPU would check, as far as `tests/simulated_gpu.py` can."""

import json

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import TrainModel, train_model_from_file
from allennlp.common import Params
from torch.utils._python_dispatch import TorchDispatchMode

import bertmasker_plugin
from bertmasker_plugin.commands import main
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.phases import Schedule
from tests.helpers import (
    DEV,
    fit_arguments,
    on_the_fixture,
    tiny_encoder,
    with_probes,
    write_config,
)
from tests.simulated_gpu import simulated_gpus

SHORT = """{
  dataset_reader+: { max_instances: 48 },
  trainer+: { num_epochs: 2, cuda_device: 1, checkpointer+: { save_every_num_batches: 2 } },
}"""


@pytest.fixture
def gpus():
    with simulated_gpus() as simulation, with_probes():
        yield simulation


def config_of(name, folder, more="{}"):
    return write_config(folder, on_the_fixture(name, f"{SHORT} + {more}"))


@pytest.mark.parametrize("name", ["mdsc", "recommended"])
def test_it_trains_recovers_evaluates_and_predicts(name, gpus, tmp_path, monkeypatch):
    config, run, advance = config_of(name, tmp_path), tmp_path / "run", Schedule.advance

    def advance_or_fail(schedule):
        if schedule.step == 2:
            raise RuntimeError("power cut")
        advance(schedule)

    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="power cut"):
        patch.setattr(Schedule, "advance", advance_or_fail)
        train_model_from_file(config, run)
    model = train_model_from_file(config, run, recover=True)
    assert {parameter.device.index for parameter in model.parameters()} == {1}
    assert set(gpus.random_states) == {("read", 1), ("set", 1)}
    assert "Training on cuda:1, a simulated GPU." in (run / "out.log").read_text()

    scores = evaluate_from_archive(run / "model.tar.gz", str(DEV), cuda_device=1)
    trained = json.loads((run / "metrics.json").read_text())
    assert scores["loss"] == pytest.approx(trained["best_validation_loss"], abs=1e-4)
    texts = ["The tent leaks.", "A fine book, and a fine kettle too."]
    cpu, gpu = (
        bertmasker_plugin.load(run, cuda_device=device).predict(texts, contributions=True)
        for device in (-1, 1)
    )
    for ours, theirs in zip(gpu, cpu, strict=True):
        assert ours["masked_text"] == theirs["masked_text"]
        assert ours["probs"] == pytest.approx(theirs["probs"], abs=1e-4)


@pytest.mark.parametrize("name", ["pooled", "cnn", "asp_mtl", "da_mtl", "dsr_at", "daea_bert"])
def test_a_baseline_trains(name, gpus, tmp_path):
    more = "{ domain:: null, trainer+: { num_epochs: 1 } }"
    model = train_model_from_file(config_of(f"baselines/{name}", tmp_path, more), tmp_path / "run")
    assert {parameter.device.index for parameter in model.parameters()} == {1}


def test_a_missing_device_is_caught(gpus, tmp_path, monkeypatch):
    def word_starts(inputs):
        return (inputs.first_piece == torch.arange(inputs.ids.size(1))) & (inputs.word_key > 0)

    monkeypatch.setattr(Inputs, "word_starts", property(word_starts))
    with pytest.raises(RuntimeError, match="same device"):
        train_model_from_file(config_of("recommended", tmp_path), tmp_path / "run")


def test_fit_writes_its_device_and_names_the_batch_size_when_memory_runs_out(
    gpus, analyst_file, tmp_path, monkeypatch, capsys
):
    configs = []

    def run_out(*args, **kwargs):
        configs.append(json.loads((tmp_path / "unfinished-run/trial/config.json").read_text()))
        raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr("bertmasker_plugin.training.callbacks.TimeLeftCallback.on_batch", run_out)
    options = ["--batch-size", "6", "--seed", "0"]
    assert main([*fit_arguments(analyst_file, tmp_path), *options]) == 1
    assert "Start again with --batch-size 3." in capsys.readouterr().err
    (config,) = configs
    assert (config["trainer"]["cuda_device"], config["pytorch_seed"]) == (0, 0)
    # All that this encoder can read, which is less than a GPU would take.
    assert config["dataset_reader"]["max_pieces"] == 128
    assert not (tmp_path / "unfinished-run").exists()


class Operations(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.count += not operation.is_view
        return operation(*args, **(kwargs or {}))


def test_a_step_of_mdsc_waits_three_times_and_has_few_operations(gpus, tmp_path):
    """BERT-base's twelve layers, narrowed: the width changes neither count."""
    encoder = tiny_encoder("bert", tmp_path / "encoder", layers=12)
    more = f"{{ size:: 'full', encoder:: '{encoder}' }}"
    params = Params.from_file(config_of("mdsc", tmp_path, more))
    for key in ("random_seed", "numpy_seed", "pytorch_seed", "include_in_archive"):
        params.pop(key)
    trainer = TrainModel.from_params(params, serialization_dir=str(tmp_path), local_rank=0).trainer
    trainer._checkpointer, operations, seen = None, Operations(), []
    for callback in trainer._callbacks:
        callback.on_start(trainer)
    trainer.optimizer.register_step_post_hook(
        lambda *_: seen.append((gpus.waits, operations.count))
    )
    with operations:
        trainer._train_epoch(0)
    waits, count = (after - before for before, after in zip(*seen[-2:], strict=True))
    print(f"{waits} waits and {count} operations")
    assert 0 < waits <= 3
    assert 1000 < count <= 3300
