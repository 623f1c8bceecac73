"""Imported before AllenNLP, which pip cannot pull in as a dependency, to say how to install it."""

from importlib.util import find_spec

if find_spec("allennlp") is None:
    raise ModuleNotFoundError(
        "AllenNLP is not installed. Run: pip install --no-deps allennlp==2.10.1", name="allennlp"
    )
