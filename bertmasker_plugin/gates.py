"""What a gate of your own needs. docs/extending.md has an example."""

from bertmasker_plugin.models.gates import Gate
from bertmasker_plugin.nn.masking import Mask

__all__ = ["Gate", "Mask"]
