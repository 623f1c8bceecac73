"""The forms of the shared gate, besides the paper's."""

from bertmasker_plugin import _needs_allennlp  # noqa: F401

# isort: split
from allennlp.common import Registrable
from torch import nn

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.counting import CountingGate


class Gate(Registrable):
    """Builds a module that maps (states, descriptor, inputs) to a `Mask`."""

    def build(self, *, num_words: int, num_domains: int, state_size: int) -> nn.Module:
        raise NotImplementedError


@Gate.register("counting")
class Counting(Gate):
    """Masks the share `mask_rate` of all words, by counts from the training rows."""

    def __init__(self, mask_rate: float = 0.15) -> None:
        if not 0 < mask_rate < 1:
            raise InputError(f"mask_rate is {mask_rate}. Choose a value between 0 and 1.")
        self._mask_rate = mask_rate

    def build(self, *, num_words: int, num_domains: int, state_size: int) -> nn.Module:
        if num_domains < 2:
            raise InputError(
                'The counting gate compares domains. Give rows of at least two a "domain".'
            )
        return CountingGate(num_words=num_words, num_domains=num_domains, mask_rate=self._mask_rate)
