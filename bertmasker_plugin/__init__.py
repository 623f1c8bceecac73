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

    from bertmasker_plugin.predictors.exported import Export
    from bertmasker_plugin.predictors.predictor import BertMaskerPredictor

__version__ = "0.2.0"
__all__ = ["fit", "load"]


def load(path: "str | PathLike[str]", *, cuda_device: int = -1) -> "BertMaskerPredictor | Export":
    """Open a `model.tar.gz` or an export. Call `predict(texts, domains=None)` on the result."""
    from bertmasker_plugin.predictors.loading import load

    return load(path, cuda_device=cuda_device)


def fit(data: "Any", output: "str | PathLike[str]", **options: "Any") -> "BertMaskerPredictor":
    """Do what `bertmasker fit` does, and return the model.

    `data` is a DataFrame, a path, or a list of them. The keywords are the command's options, as in
    `label_column="stars"` or `force=True`; `--from` is `start_from`.
    """
    from bertmasker_plugin.commands import _from_python
    from bertmasker_plugin.predictors.loading import load_archive_for_files

    _from_python.fit(data, output, options)
    return load_archive_for_files(output)
