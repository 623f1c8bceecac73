"""Imported before AllenNLP, which pip cannot pull in as a dependency, to say how to install it."""

from importlib.util import find_spec

from bertmasker_plugin import _compat

# A checkout that was never installed has no .pth file.
_compat.install()

if find_spec("allennlp") is None:
    raise ModuleNotFoundError(
        "AllenNLP is not installed. Run: pip install --no-deps allennlp==2.10.1", name="allennlp"
    )
