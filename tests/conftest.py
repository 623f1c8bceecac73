import os

import pytest
import torch
from allennlp.commands.train import train_model_from_file
from allennlp.common.util import import_module_and_submodules
from hypothesis import settings

import bertmasker_plugin
from bertmasker_plugin.commands import main
from tests.helpers import (
    DEV,
    EXPERIMENT,
    ROOT,
    TRAIN,
    fit_arguments,
    read_rows,
    tiny_encoder,
    write_rows,
)

import_module_and_submodules("bertmasker_plugin")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _from_the_root():
    os.chdir(ROOT)


@pytest.fixture(autouse=True, scope="session")
def _tiny_topic_encoder(tmp_path_factory):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        encoder = tiny_encoder("bert", tmp_path_factory.mktemp("topic-encoder"), head=False)
    os.environ["BERTMASKER_TOPIC_ENCODER"] = encoder


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train_model_from_file(EXPERIMENT, folder)
    return folder / "model.tar.gz"


@pytest.fixture(scope="session")
def loaded(archive):
    return bertmasker_plugin.load(archive)


@pytest.fixture(scope="session")
def analyst_file(tmp_path_factory):
    rows = read_rows(TRAIN) + [row | {"label": None} for row in read_rows(DEV)]
    return write_rows(tmp_path_factory.mktemp("analyst") / "reviews.jsonl", rows)


@pytest.fixture(scope="session")
def fitted(analyst_file):
    assert main(fit_arguments(analyst_file, analyst_file.with_name("fitted"))) == 0
    return analyst_file.with_name("fitted")


@pytest.fixture(scope="session")
def student(fitted):
    folder = fitted.with_name("student")
    assert main(["export", str(fitted), "-o", str(folder), "--distil", str(TRAIN), str(DEV)]) == 0
    return folder
