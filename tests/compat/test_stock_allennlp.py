"""AllenNLP's own parts work through the compatibility layer, without the plugin's help."""

import json
import sys
from importlib.util import find_spec

import pytest
from allennlp.commands.test_install import _run_test
from allennlp.commands.train import train_model_from_file
from allennlp.data.image_loader import TorchImageLoader
from allennlp.predictors import Predictor

from tests.helpers import DEV, EXPERIMENT, MINILM, ROOT, TRAIN, run, succeeded

MODELS = ROOT / ".venv/models"
TRAIN_EACH = """
import sys
from allennlp.__main__ import run
folder, *configs = sys.argv[1:]
for n, config in enumerate(configs):
    sys.argv[1:] = "train", config, "-s", f"{folder}/{n}", "--include-package", "bertmasker_plugin"
    run()
"""


def test_test_install(caplog):
    with caplog.at_level("INFO"):
        _run_test(None)
    assert "AllenNLP version 2.10.1 installed" in caplog.text
    assert "ERROR" not in caplog.text


def test_a_stock_text_classifier_trains_recovers_and_predicts(tmp_path):
    transformer = {"type": "pretrained_transformer", "model_name": MINILM}
    shallow = transformer | {"transformer_kwargs": {"num_hidden_layers": 1}}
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
            "text_field_embedder": {"token_embedders": {"tokens": shallow}},
            "namespace": "tags",
            "seq2vec_encoder": {"type": "boe", "embedding_dim": 384, "averaged": True},
        },
        "trainer": {
            "num_epochs": 3,
            "optimizer": {"type": "huggingface_adamw", "lr": 1e-3},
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
    (tmp_path / "sst.json").write_text(json.dumps(config))
    paths = [tmp_path / "sst.json", EXPERIMENT]
    process = succeeded(run(sys.executable, "-c", TRAIN_EACH, tmp_path, *paths, env=env))
    assert "Plugin allennlp_models available" in process.stderr
    assert len(list(tmp_path.glob("*/model.tar.gz"))) == 2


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
