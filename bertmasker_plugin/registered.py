"""Importing this registers all our names with AllenNLP."""

from bertmasker_plugin import predictor  # noqa: F401
from bertmasker_plugin.experiments import epoch_log  # noqa: F401
from bertmasker_plugin.training import registered  # noqa: F401
