"""Trainer callbacks."""

import logging
from collections.abc import Sequence
from itertools import compress
from math import ceil
from typing import Any

from allennlp.data import Instance
from allennlp.training import GradientDescentTrainer, TrainerCallback

from bertmasker_plugin.data.processes import from_all_processes, is_first_process
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.gated import GatedModel
from bertmasker_plugin.nn.fitted_gates.word_counts import CountedText
from bertmasker_plugin.nn.phases import Schedule
from bertmasker_plugin.predictors.archives import open_archive
from bertmasker_plugin.progress import Progress
from bertmasker_plugin.training import gate_log
from bertmasker_plugin.training.explainer import ExplainerCallback
from bertmasker_plugin.training.transfer import transfer

logger = logging.getLogger(__name__)


@TrainerCallback.register("bertmasker")
class BertMaskerCallback(ExplainerCallback):
    """Fits the counting gates and the explainer, advances the phases, and logs the gates."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        if not isinstance(trainer.model, GatedModel):
            raise InputError("The callback bertmasker serves models with gates. Remove it.")
        _check_length(trainer)
        # A recovered run has its counts from the checkpoint.
        if is_fresh(trainer) and trainer.model.fitted_gates:
            fit_gates(trainer.model, list(trainer.data_loader.iter_instances()))
        trainer.model.has_callback = True
        self._log = gate_log.GateLog(self.serialization_dir, step=trainer.model.schedule.step)
        _announce(trainer.model.schedule)

    def on_batch(
        self, trainer: GradientDescentTrainer, *args: Any, is_training: bool, **kwargs: Any
    ) -> None:
        if is_training:
            schedule: Schedule = trainer.model.schedule
            before = schedule.phase
            schedule.advance()
            if schedule.step % gate_log.STEPS == 0 and trainer._primary:
                self._log.add(schedule.step, trainer.model.scores.take_recent())
            if schedule.phase is not before:
                _announce(schedule)


@TrainerCallback.register("start_from")
class StartFromCallback(TrainerCallback):
    """Takes weights and word counts from an archive, which may know other domains and classes."""

    def __init__(self, serialization_dir: str, archive: str) -> None:
        super().__init__(serialization_dir)
        self._archive = archive

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        if getattr(trainer.model, "has_callback", False):
            raise InputError("start_from would undo the gate's fit. Make it the first callback.")
        if is_fresh(trainer):
            transfer(open_archive(self._archive).model, trainer.model)


@TrainerCallback.register("time_left")
class TimeLeftCallback(TrainerCallback):
    """Shows the time left for the whole run, where AllenNLP's bar shows one epoch's."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        (epochs, steps), per_epoch = steps_recovered(trainer), _steps_per_epoch(trainer)
        self._progress = Progress(
            "Steps", trainer._num_epochs * per_epoch, done=epochs * per_epoch + steps
        )

    def on_batch(
        self, *args: Any, is_training: bool, is_primary: bool = True, **kwargs: Any
    ) -> None:
        if is_training and is_primary:
            self._progress.advance()


def steps_recovered(trainer: GradientDescentTrainer) -> tuple[int, int]:
    """Returns the epochs that a recovered run had completed, and its steps in the next."""
    return trainer._start_after_epochs_completed, trainer._start_after_batches_in_epoch_completed


def is_fresh(trainer: GradientDescentTrainer) -> bool:
    """Returns whether the run starts from its first step, and not from a checkpoint."""
    return steps_recovered(trainer) == (0, 0)


def _steps_per_epoch(trainer: GradientDescentTrainer) -> int:
    return ceil(len(trainer.data_loader) / trainer._num_gradient_accumulation_steps)


def _announce(schedule: Schedule) -> None:
    logger.info("Step %d: %s phase", schedule.step, schedule.phase.value)


def fit_gates(model: GatedModel, instances: Sequence[Instance]) -> None:
    """Fits the gates that count words, to the instances of all processes."""
    for gate in model.fitted_gates:
        logger.info("Fitting the gate")
        by_process = from_all_processes(list(map(_counted_text, instances)))
        # One process fits for all: on GPUs, two fits would differ in their rounding.
        state = {}
        if is_first_process():
            gate.fit([text for texts in by_process for text in texts], model.network.encoder)
            state = {name: values.cpu() for name, values in gate.state_dict().items()}
        gate.load_state_dict(from_all_processes(state)[0])


def _counted_text(instance: Instance) -> CountedText:
    pieces = instance["text"].pieces
    keys = pieces.word_keys(instance["text"].review.text)
    maskable_words = set(compress(pieces.word_index, pieces.maskable))
    return CountedText(
        keys,
        tuple(word in maskable_words for word in range(len(keys))),
        instance["domain"].index_value,
        instance["label"].index_value,
        tuple(pieces.ids),
        tuple(pieces.word_index),
    )


def _check_length(trainer: GradientDescentTrainer) -> None:
    try:
        steps = trainer._num_epochs * _steps_per_epoch(trainer)
    except TypeError:  # A lazy loader has no length.
        return
    schedule: Schedule = trainer.model.schedule
    remedy = "Lower the model's domain_steps and sentiment_steps, or train for more epochs."
    if steps <= schedule.domain_steps:
        raise InputError(f"The run ends after {steps} steps, before any sentiment loss. {remedy}")
    if steps <= schedule.domain_steps + schedule.sentiment_steps:
        logger.warning("The run ends after %d steps, before the joint phase. %s", steps, remedy)
