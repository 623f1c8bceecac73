"""Says how to install AllenNLP, which pip cannot pull in as a dependency. Import it first."""

from importlib.util import find_spec

if find_spec("allennlp") is None:
    raise ModuleNotFoundError(
        "AllenNLP is not installed. Run: pip install --no-deps allennlp==2.10.1", name="allennlp"
    )
