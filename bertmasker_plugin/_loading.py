"""Opens an archive for `bertmasker_plugin.load` and the commands."""

from os import PathLike
from typing import Any

from bertmasker_plugin import _needs_allennlp  # noqa: F401

# isort: split
import torch

from bertmasker_plugin._archives import open_archive
from bertmasker_plugin.predictor import BertMaskerPredictor


def load_predictor(
    path: str | PathLike[str], *, cuda_device: int, **settings: Any
) -> BertMaskerPredictor:
    model, reader, *_ = open_archive(path)
    return BertMaskerPredictor(
        model.cuda(cuda_device) if cuda_device >= 0 else model, reader, **settings
    )


def load_for_files(path: str | PathLike[str]) -> BertMaskerPredictor:
    """In batches, and on a GPU if there is one."""
    return load_predictor(path, cuda_device=0 if torch.cuda.is_available() else -1, batch_size=32)
