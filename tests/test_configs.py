import json

import pytest
from allennlp.commands.train import TrainModel
from allennlp.common import Params

from bertmasker_plugin.experiments.catalogue import DOMAINS
from tests.helpers import DEV, EXPERIMENT, ROOT, TRAIN, read_rows, tiny_encoder, write_rows

SHIPPED = sorted(ROOT.glob("training_config/**/*.jsonnet"))
# The 16 targets differ in a name alone, and ablations and probes are tested on their own.
BUILT = [p for p in SHIPPED if p.parent.name in ("training_config", "baselines")]
BUILT = [p for p in BUILT if not p.stem.startswith("probe")] + [ROOT / "demo/demo.jsonnet"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder("bert", tmp_path_factory.mktemp("encoder"))


@pytest.mark.parametrize("path", [*BUILT, EXPERIMENT], ids=lambda path: path.stem)
def test_every_config_builds(path, encoder, tmp_path):
    overrides = {"train_data_path": str(TRAIN), "validation_data_path": str(DEV)}
    if path.stem.startswith("no_labels"):
        rows = [row | {"label": None} for row in read_rows(TRAIN)]
        overrides["train_data_path"] = str(write_rows(tmp_path / "rows.jsonl", rows))
    settings = Params.from_file(path).as_flat_dict()
    changes = {"trainer.num_epochs": 1000}
    changes |= {key: "vader" for key in settings if key.endswith("sentiment_words")}
    changes |= {key: encoder for key in settings if key.endswith(".encoder")}
    overrides |= {key: value for key, value in changes.items() if key in settings}
    params = Params.from_file(path, overrides)
    if "vector_size" in params["model"]:
        params["model"]["vectors_from"] = None
    for key in ("random_seed", "numpy_seed", "pytorch_seed", "include_in_archive"):
        params.pop(key)
    run = TrainModel.from_params(params, serialization_dir=str(tmp_path), local_rank=0)
    if settings["model.type"] == "tfidf_svm":
        assert run.trainer.train()["best_validation_accuracy"] > 0.6
        return
    for callback in run.trainer._callbacks:
        callback.on_start(run.trainer)
    assert run.trainer.batch_outputs(next(iter(run.trainer.data_loader)), True)["loss"] > 0


def test_every_config_has_three_sizes_and_every_domain_is_a_target():
    for path in (path for path in SHIPPED if not path.stem.endswith(("_cpu", "_quick"))):
        paths = [path.with_stem(path.stem + size) for size in ("", "_cpu", "_quick")]
        if path.parent.name == "cross_domain" and path.stem != "music":
            for own in paths:
                music = own.with_name(own.name.replace(path.stem, "music"))
                assert own.read_text() == music.read_text().replace("music", path.stem)
            continue
        sizes = [Params.from_file(own).as_flat_dict() for own in paths]
        assert sizes[0] != sizes[2] != sizes[1], path
        if path.parent.name == "cross_domain":
            for key in ("dataset_reader.held_out_domain", "model.held_out_domain"):
                assert [config[key] for config in sizes] == [path.stem] * 3
    assert {ROOT / f"training_config/cross_domain/{name}.jsonnet" for name in DOMAINS} < {*SHIPPED}


def test_mdsc_has_the_settings_of_section_4_2():
    paper = {
        "dataset_reader.max_pieces": 128,
        "dataset_reader.max_instances": None,
        "dataset_reader.sentiment_words": "hu_liu",
        "data_loader.batch_size": 8,
        "model.encoder": "google-bert/bert-base-uncased",
        "model.descriptor_size": 200,
        "model.domain_steps": 2000,
        "model.sentiment_steps": 3000,
        "model.loss_weights.shared_domain": 0.002,
        "model.loss_weights.private_domain": 0.002,
        "model.loss_weights.sentiment": 0.4,
        "model.loss_weights.shared_sentiment": 0.3,
        "model.loss_weights.private_sentiment": 0.3,
        "trainer.num_epochs": 15,
        "trainer.optimizer.type": "fused_sgd",
        "trainer.optimizer.weight_decay": 2e-5,
        "trainer.optimizer.lr": 0.0003,
        "trainer.validation_metric": "+accuracy",
    }
    config = Params.from_file(ROOT / "training_config/mdsc.jsonnet").as_flat_dict()
    assert {key: config[key] for key in paper} == pytest.approx(paper)


def test_bert_on_a_cpu_has_the_papers_network_and_one_joint_epoch():
    full, short = (
        Params.from_file(ROOT / f"training_config/{name}.jsonnet").as_dict(quiet=True)
        for name in ("mdsc", "mdsc_bert_cpu")
    )
    assert short["dataset_reader"] == full["dataset_reader"]
    changed = {key for key in full["model"] if full["model"][key] != short["model"][key]}
    assert changed == {"domain_steps", "sentiment_steps", "encoder_dropout", "gate_strength"}
    first_phases = short["model"]["domain_steps"] + short["model"]["sentiment_steps"]
    loader = short["data_loader"]
    joint_steps = loader["batches_per_epoch"] - first_phases
    assert 22179 <= joint_steps * loader["batch_sampler"]["batch_size"] < 22179 + 16


def test_the_template_is_a_function_of_size_encoder_target_and_seed(tmp_path):
    template = json.dumps(str(ROOT / "training_config/template.libsonnet"))
    path = tmp_path / "mine.jsonnet"
    path.write_text(f"(import {template})(size='quick', encoder='e', target='MR', seed=5)")
    config = Params.from_file(path).as_flat_dict()

    def values(*endings):
        return [value for key, value in config.items() if key.endswith(endings)]

    assert values(".encoder") == ["e"] * 3
    assert values("_seed") == [5] * 3
    assert values("held_out_domain") == ["MR"] * 2
    assert (values("max_instances"), values("max_pieces")) == ([6800], [64, 64])
