import os

import pytest
import torch
from allennlp.commands.train import train_model_from_file
from allennlp.common.util import import_module_and_submodules
from hypothesis import settings

import bertmasker_plugin
from tests.helpers import EXPERIMENT, ROOT

import_module_and_submodules("bertmasker_plugin")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _from_the_root():
    os.chdir(ROOT)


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
