"""The gates that a config can name. docs/configs.md describes their arguments."""

from typing import Optional

from allennlp.common import Registrable
from torch import nn

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.nn.additions.held_rate import HeldRateGate, RandomGate, TopWordsGate
from bertmasker_plugin.nn.additions.sampling import SamplingGate
from bertmasker_plugin.nn.fitted_gates.contextual import ContextualGate
from bertmasker_plugin.nn.fitted_gates.counting import CountingGate
from bertmasker_plugin.nn.fitted_gates.encoder_gate import EncoderGate
from bertmasker_plugin.nn.masking import GateSettings, GumbelGate


class Gate(Registrable):
    """Builds a module that maps (states, descriptor, inputs) to a `Mask`."""

    default_implementation = "gumbel"

    def build(self, settings: GateSettings) -> nn.Module | None:
        """Returns the gate for one part of the network. docs/extending.md describes `settings`."""
        raise NotImplementedError


@Gate.register("none")
class NoGate(Gate):
    """Masks nothing: the shared part reads the whole text, and the private query averages it."""

    def build(self, settings: GateSettings) -> None:
        return None


@Gate.register("gumbel")
class Gumbel(Gate):
    """The paper's gate.

    Args:
        always_sample: Sample outside training too, seeded by the text.
        mask_rate: Choose this share of each text's words. Without it the gate chooses pieces, and
            nothing holds its rate.
    """

    def __init__(self, always_sample: bool = False, mask_rate: Optional[float] = None) -> None:
        self._always_sample = always_sample
        self._mask_rate = None if mask_rate is None else _checked_rate(mask_rate)

    def build(self, settings: GateSettings) -> nn.Module:
        if self._mask_rate is not None:
            return HeldRateGate(
                settings, mask_rate=self._mask_rate, always_sample=self._always_sample
            )
        return SamplingGate(settings) if self._always_sample else GumbelGate(settings)


class _AtRate(Gate):
    def __init__(self, mask_rate: float = 0.15) -> None:
        self._mask_rate = _checked_rate(mask_rate)


@Gate.register("top_words")
class TopWords(_AtRate):
    """Uses the paper's scorer to choose the share `mask_rate` of each text's words."""

    def build(self, settings: GateSettings) -> nn.Module:
        return TopWordsGate(settings, mask_rate=self._mask_rate)


@Gate.register("at_random")
class AtRandom(_AtRate):
    """Chooses the share `mask_rate` of each text's words by chance: the control of every gate."""

    def build(self, settings: GateSettings) -> nn.Module:
        return RandomGate(mask_rate=self._mask_rate, private=settings.private)


@Gate.register("counting")
class Counting(_AtRate):
    """Masks the share `mask_rate` of all words, by counts from the training rows."""

    def build(self, settings: GateSettings) -> nn.Module:
        return CountingGate(num_domains=_num_domains(settings), mask_rate=self._mask_rate)


@Gate.register("contextual")
class Contextual(Gate):
    """Masks the share `mask_rate` of all words, and learns which from the rest of the text."""

    def __init__(self, mask_rate: float = 0.15, sentiment_weight: float = 1.0) -> None:
        if sentiment_weight < 0:
            raise InputError(f"sentiment_weight is {sentiment_weight}. Choose 0 or more.")
        self._mask_rate = _checked_rate(mask_rate)
        self._sentiment_weight = sentiment_weight

    def build(self, settings: GateSettings) -> nn.Module:
        return ContextualGate(
            num_domains=_num_domains(settings),
            mask_rate=self._mask_rate,
            sentiment_weight=self._sentiment_weight,
        )


@Gate.register("encoder")
class OnEncoder(Contextual):
    """Works as `contextual` does, but also reads the encoder, whose lowest third it freezes."""

    def build(self, settings: GateSettings) -> nn.Module:
        return EncoderGate(
            state_size=settings.state_size,
            num_domains=_num_domains(settings),
            mask_rate=self._mask_rate,
            sentiment_weight=self._sentiment_weight,
        )


def _checked_rate(mask_rate: float) -> float:
    if not 0 < mask_rate < 1:
        raise InputError(f"mask_rate is {mask_rate}. Choose a value between 0 and 1.")
    return mask_rate


def _num_domains(settings: GateSettings) -> int:
    if settings.num_domains < 2:
        raise InputError('This gate compares domains. Give rows of at least two a "domain".')
    return settings.num_domains
