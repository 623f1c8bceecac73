"""AllenNLP's own parts work through the compatibility layer, without the plugin's help."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from allennlp.commands.train import train_model_from_file
from allennlp.data.image_loader import TorchImageLoader
from allennlp.predictors import Predictor

from tests.helpers import DEV, EXPERIMENT, MINILM, ROOT, TRAIN, allennlp, run, succeeded

MODELS = ROOT / ".venv/models"


def test_test_install():
    process = succeeded(run(Path(sys.executable).with_name("allennlp"), "test-install"))
    assert "AllenNLP version 2.10.1 installed" in process.stderr
    assert "ERROR" not in process.stderr


def test_a_stock_text_classifier_trains_recovers_and_predicts(tmp_path):
    transformer = {"type": "pretrained_transformer", "model_name": MINILM}
    config = {
        "dataset_reader": {
            "type": "text_classification_json",
            "tokenizer": transformer,
            "token_indexers": {"tokens": transformer},
        },
        "train_data_path": str(TRAIN),
        "validation_data_path": str(DEV),
        "data_loader": {"batch_size": 16, "shuffle": True},
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": {"token_embedders": {"tokens": transformer}},
            "namespace": "tags",
            "seq2vec_encoder": {"type": "cls_pooler", "embedding_dim": 384},
        },
        "trainer": {
            "num_epochs": 3,
            "optimizer": {"type": "huggingface_adamw", "lr": 1e-4},
            "learning_rate_scheduler": {"type": "slanted_triangular"},
        },
    }
    path, folder = tmp_path / "classifier.json", tmp_path / "run"
    path.write_text(json.dumps(config))
    train_model_from_file(path, folder)
    for last_checkpoint in folder.glob("*_state_e3_b0.th"):
        last_checkpoint.unlink()
    train_model_from_file(path, folder, recover=True)
    assert json.loads((folder / "metrics.json").read_text())["validation_accuracy"] > 0.8
    predictor = Predictor.from_path(folder / "model.tar.gz")
    assert predictor.predict("A wonderful, excellent tent.")["label"] == "positive"


@pytest.mark.skipif(not MODELS.is_dir(), reason="`make install` puts allennlp-models there")
def test_allennlp_models_works_beside_the_plugin(tmp_path):
    # Without this folder, importing allennlp-models starts a download.
    (tmp_path / "tokenizers/punkt").mkdir(parents=True)
    env = {"PYTHONPATH": MODELS, "NLTK_DATA": tmp_path}
    trees = tmp_path / "trees.txt"
    trees.write_text("(4 (2 A) (4 delight))\n(0 (2 A) (0 mess))\n")
    embedder = {"token_embedders": {"tokens": {"type": "embedding", "embedding_dim": 4}}}
    config = {
        "dataset_reader": {"type": "sst_tokens", "granularity": "2-class"},
        "train_data_path": str(trees),
        "data_loader": {"batch_size": 2},
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": embedder,
            "seq2vec_encoder": {"type": "boe", "embedding_dim": 4},
        },
        "trainer": {"num_epochs": 1, "optimizer": "adam"},
    }
    theirs = tmp_path / "sst.json"
    theirs.write_text(json.dumps(config))
    for path in (theirs, EXPERIMENT):
        process = succeeded(allennlp("train", path, "-s", tmp_path / path.stem, env=env))
        assert "Plugin allennlp_models available" in process.stderr
        assert (tmp_path / path.stem / "model.tar.gz").is_file()


@pytest.mark.skipif(find_spec("torchvision") is not None, reason="torchvision is installed")
def test_a_part_that_needs_an_absent_package_names_it():
    assert "torchvision" not in sys.modules
    with pytest.raises(ImportError, match="pip install torchvision"):
        TorchImageLoader(image_backend="PIL")


def test_the_hook_imports_nothing_heavy():
    code = "import sys, bertmasker_plugin.commands; print(*sys.modules)"
    modules = succeeded(run(sys.executable, "-c", code)).stdout.split()
    assert "bertmasker_plugin._compat" in modules
    assert not {"torch", "transformers", "allennlp", "numpy"} & set(modules)
