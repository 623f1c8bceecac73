"""Opens an archive for `bertmasker_plugin.load`."""

from os import PathLike
from pathlib import Path

from bertmasker_plugin import _needs_allennlp  # noqa: F401

# isort: split
from allennlp.models.archival import load_archive

from bertmasker_plugin._explain import explain
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models import bertmasker, pooled  # noqa: F401 (registers them)
from bertmasker_plugin.predictor import BertMaskerPredictor


def load_predictor(path: str | PathLike[str], *, cuda_device: int) -> BertMaskerPredictor:
    try:
        archive = load_archive(Path(path).expanduser(), cuda_device=cuda_device)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        raise InputError(message) from error
    return BertMaskerPredictor(archive.model, archive.validation_dataset_reader)
