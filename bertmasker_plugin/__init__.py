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

    from bertmasker_plugin.predictors.predictor import ReviewPredictor

__version__ = "0.3.0"
__all__ = ["fit", "load"]


def load(path: "str | PathLike[str]", *, cuda_device: int = -1) -> "ReviewPredictor":
    """Opens a model. Call `predict(texts, domains=None)` on the result.

    Args:
        path: A `model.tar.gz`, the folder that holds it, or an export.
        cuda_device: The number of a GPU, or -1 for the CPU.
    """
    from bertmasker_plugin.predictors.loading import load

    return load(path, device=cuda_device)


def fit(data: "Any", output: "str | PathLike[str]", **options: "Any") -> "ReviewPredictor":
    """Does what `bertmasker fit` does, and returns the model.

    Args:
        data: A DataFrame, a Series of texts, a path, or a list of these.
        output: The folder to write.
        **options: The command's options, as in `label_column="stars"` or `force=True`.
            `--from` is `start_from`.
    """
    from bertmasker_plugin.fitting.from_python import fit_and_load

    return fit_and_load(data, output, options)
