"""BertMasker for AllenNLP: multi-domain sentiment classification by masking domain words.

Python imports this file at every start, for the hook in `_compat`, so it imports only that.
"""

from bertmasker_plugin import _compat

# A checkout that was never installed has no .pth file.
_compat.install()

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from bertmasker_plugin.predictors.exported import Export
    from bertmasker_plugin.predictors.predictor import BertMaskerPredictor

__version__ = "0.1.0"
__all__ = ["load"]


def load(path: "str | PathLike[str]", *, cuda_device: int = -1) -> "BertMaskerPredictor | Export":
    """Open a `model.tar.gz` or an export. Call `predict(texts, domains=None)` on the result."""
    from bertmasker_plugin.predictors.loading import load

    return load(path, cuda_device=cuda_device)
