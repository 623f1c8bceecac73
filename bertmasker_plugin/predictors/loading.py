"""Opens an archive or an export. Only an archive brings in torch and AllenNLP."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.stored.export import is_export

if TYPE_CHECKING:
    from bertmasker_plugin.predictors.allennlp_predictor import BertMaskerPredictor
    from bertmasker_plugin.predictors.predictor import ReviewPredictor

FILE_BATCH = 32


def load(
    path: str | PathLike[str], *, device: str | int | None, batch_size: int | None = None
) -> "ReviewPredictor":
    """Returns the predictor of an archive or an export.

    Args:
        path: An archive, the folder that holds it, an export, or one of an export's graphs.
        device: What `nn.devices.choose_device` takes. None is a GPU if one works.
        batch_size: For an archive, the most texts in a batch.
    """
    if not is_export(Path(path).expanduser()):
        return load_archive(path, device=device, batch_size=batch_size)
    if device not in (None, "auto", "cpu", -1):
        raise InputError(f"{path}: an export runs on the CPU. For a GPU, load its archive.")
    from bertmasker_plugin.predictors.onnx_backend import OnnxBackend
    from bertmasker_plugin.predictors.predictor import ReviewPredictor

    backend = OnnxBackend(Path(path).expanduser())
    predictor = ReviewPredictor(backend)
    predictor.kept_topics, predictor.reading = backend.topics, backend.reading
    return predictor


def load_for_files(path: str | PathLike[str], device: str | int | None = None) -> "ReviewPredictor":
    """Does what `load` does, for many texts: they run in batches."""
    return load(path, device=device, batch_size=FILE_BATCH)


def load_archive(
    path: str | PathLike[str], *, device: str | int | None, batch_size: int | None = None
) -> "BertMaskerPredictor":
    """Does what `load` does, for an archive."""
    from bertmasker_plugin.predictors.archives import open_archive

    # isort: split
    from bertmasker_plugin.nn.devices import CPU, choose_device
    from bertmasker_plugin.predictors.allennlp_predictor import BertMaskerPredictor
    from bertmasker_plugin.predictors.topic_models import ArchivedTopics

    number = choose_device(device)
    archive = open_archive(path)
    model = archive.model if number == CPU else archive.model.cuda(number)
    predictor = BertMaskerPredictor(model, archive.reader, batch_size=batch_size)
    predictor.kept_topics = ArchivedTopics(archive.topics, number) if archive.topics else None
    predictor.reading = archive.reading
    return predictor
