"""BertMasker for AllenNLP: multi-domain sentiment classification by masking domain words.

Python imports this file at every start, for the hook in `_compat`, so it imports only that.
"""

from bertmasker_plugin import _compat

# A checkout that was never installed has no .pth file.
_compat.install()

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike
    from typing import Any

    from bertmasker_plugin.insights.predictor import InsightPredictor

__version__ = "0.4.0"
__all__ = ["fit", "load"]


def load(path: "str | PathLike[str]", *, cuda_device: int = -1) -> "InsightPredictor":
    """Opens a model. Call `predict(texts, domains=None)` on the result.

    Args:
        path: A `model.tar.gz`, the folder that holds it, or an export.
        cuda_device: The number of a GPU, or -1 for the CPU.
    """
    return _load(path, cuda_device, batch_size=None)


def fit(data: "Any", output: "str | PathLike[str]", **options: "Any") -> "InsightPredictor":
    """Does what `bertmasker fit` does, and returns the model.

    Args:
        data: A DataFrame, a Series of texts, a path, or a list of these.
        output: The folder to write.
        **options: The command's options, as in `label_column="stars"` or `force=True`.
            `--from` is `start_from`.
    """
    from bertmasker_plugin.insights.fitting.from_python import fit_with
    from bertmasker_plugin.predictors.loading import FILE_BATCH

    fit_with(data, output, options)
    return _load(output, options.get("device"), batch_size=FILE_BATCH)


def _load(path: "Any", device: "Any", *, batch_size: "int | None") -> "InsightPredictor":
    from functools import partial
    from pathlib import Path

    from bertmasker_plugin.predictors.loading import FILE_BATCH, open_backend

    backend: Any = open_backend(path, device=device, batch_size=batch_size)
    from bertmasker_plugin.insights.predictor import InsightPredictor
    from bertmasker_plugin.insights.remembering import RememberingPredictor
    from bertmasker_plugin.stored.readings import path_beside

    predictor = InsightPredictor(backend)
    if hasattr(backend, "model"):
        from bertmasker_plugin.predictor import BertMaskerPredictor

        # An archive's serves AllenNLP's interpreters too.
        predictor = BertMaskerPredictor(backend.model, backend.reader, batch_size=batch_size)
        predictor.backend, backend = backend, backend.in_batches_of(FILE_BATCH)
    predictor.path = Path(path).expanduser().absolute()
    predictor.in_batches = backend
    # The readings are named now, since the folder may hold another model later.
    predictor.with_readings = partial(RememberingPredictor.at, backend, path_beside(predictor.path))
    return predictor
