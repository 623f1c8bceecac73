"""Opens an archive or an export. Only an archive brings in torch and AllenNLP."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bertmasker_plugin.errors import InputError, require_allennlp
from bertmasker_plugin.stored.archive import ASSETS, unpacked
from bertmasker_plugin.stored.export import is_export
from bertmasker_plugin.stored.topics import TopicFiles

if TYPE_CHECKING:
    from bertmasker_plugin.predictors.backend import Backend, KeptTopics

FILE_BATCH = 512
"""For a whole file, only the device's memory limits a batch."""


def open_backend(
    path: str | PathLike[str], *, device: str | int | None, batch_size: int | None = None
) -> "Backend":
    """Returns what runs an archive or an export.

    Args:
        path: An archive, the folder that holds it, an export, or one of an export's graphs.
        device: What `nn.devices.choose_device` takes. None is a GPU if one works.
        batch_size: For an archive, the most texts in a batch.
    """
    if is_export(Path(path).expanduser()):
        if device not in (None, "auto", "cpu", -1):
            raise InputError(f"{path}: an export runs on the CPU. For a GPU, load its archive.")
        from bertmasker_plugin.predictors.onnx_backend import OnnxBackend

        return OnnxBackend(Path(path).expanduser())

    require_allennlp()
    from bertmasker_plugin.nn.devices import CPU, choose_device
    from bertmasker_plugin.predictors.archives import open_archive
    from bertmasker_plugin.predictors.sentence_encoder import ArchivedTopics
    from bertmasker_plugin.predictors.torch_backend import TorchBackend

    number = choose_device(device)
    archive = open_archive(path)
    model = archive.model if number == CPU else archive.model.cuda(number)
    backend = TorchBackend(model, archive.reader, batch_size=batch_size)
    backend.topics = ArchivedTopics(archive.topics, number) if archive.topics else None
    backend.reading = archive.reading
    return backend


def open_topics(path: Path, *, device: str | int | None) -> "KeptTopics | None":
    """Returns the topics of an archive, without building its model."""
    from bertmasker_plugin.nn.devices import choose_device
    from bertmasker_plugin.predictors.sentence_encoder import ArchivedTopics

    with unpacked(path) as folder:
        files = TopicFiles.read(folder / ASSETS)
    return ArchivedTopics(files, choose_device(device)) if files else None
