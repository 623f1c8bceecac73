"""Opens an archive or an export. Only an archive brings in torch and AllenNLP."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.predictors.export_folder import is_export

if TYPE_CHECKING:
    from bertmasker_plugin.predictors.exported import Export
    from bertmasker_plugin.predictors.predictor import BertMaskerPredictor

_Path = str | PathLike[str]


def load(path: _Path, *, cuda_device: int) -> "BertMaskerPredictor | Export":
    if not is_export(Path(path).expanduser()):
        return _load_archive(path, cuda_device=cuda_device)
    if cuda_device >= 0:
        raise InputError(f"{path}: an export runs on the CPU. For a GPU, load its archive.")
    from bertmasker_plugin.predictors.exported import Export

    return Export(Path(path).expanduser())


def load_for_files(path: _Path) -> "BertMaskerPredictor | Export":
    exported = is_export(Path(path).expanduser())
    return load(path, cuda_device=-1) if exported else load_archive_for_files(path)


def load_archive_for_files(path: _Path) -> "BertMaskerPredictor":
    """In batches, and on a GPU if there is one."""
    return _load_archive(path, cuda_device=None, batch_size=32)


def _load_archive(
    path: _Path, *, cuda_device: int | None, **settings: Any
) -> "BertMaskerPredictor":
    from bertmasker_plugin._compat import needs_allennlp  # noqa: F401

    # isort: split
    import torch

    from bertmasker_plugin.predictors.archives import open_archive
    from bertmasker_plugin.predictors.predictor import BertMaskerPredictor

    if cuda_device is None:
        cuda_device = 0 if torch.cuda.is_available() else -1
    model, reader, *_ = open_archive(path)
    return BertMaskerPredictor(
        model.cuda(cuda_device) if cuda_device >= 0 else model, reader, **settings
    )
