"""Teaches a student, and compares it with its teacher."""

import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from bertmasker_plugin.exporting.lessons import Lesson
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.nn.additions.student import Student
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.readout.layer import summary
from bertmasker_plugin.predictors.predictor import BertMaskerPredictor
from bertmasker_plugin.terminal import Progress
from bertmasker_plugin.text.pieces import PieceTokenizer

_WIDTH, _MOST_PIECES = 64, 40_000
_BATCH, _EPOCHS, _FEWEST_STEPS = 64, 4, 300
_RATE, _TABLE_RATE = 3e-3, 1e-2


def taught(teacher: BertMaskerPredictor, lessons: Sequence[Lesson]) -> Student:
    """On the CPU."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        student = _untaught(teacher._model, teacher._dataset_reader._tokenize, lessons)
        _teach(student, lessons)
    return student.requires_grad_(False)


def _untaught(
    teacher: EncoderModel, tokenizer: PieceTokenizer, lessons: Sequence[Lesson]
) -> Student:
    """Its embeddings are the main directions of what the teacher makes of each piece alone."""
    seen = torch.cat([lesson.inputs["ids"] for lesson in lessons])
    counts = seen.bincount(minlength=len(teacher._encoder.table))
    # After those in the texts, the lowest ids: a tokenizer numbers its pieces by frequency.
    kept = (-counts).argsort(stable=True)[:_MOST_PIECES]
    states = _alone(teacher, tokenizer, kept)
    states = states - states.mean(dim=0)
    table = states @ torch.linalg.svd(states, full_matrices=False).Vh[:_WIDTH].T
    # The last row is for the other pieces.
    table = torch.cat([0.3 * table / table.std(), torch.zeros_like(table[:1])])
    rows = torch.full_like(counts, len(kept)).index_copy(0, kept, torch.arange(len(kept)))
    sizes = {"classes": len(teacher.labels), "domains": len(teacher.domains)}
    return Student(table, rows.int(), **sizes, gives=list(lessons[0].outputs))


def _teach(student: Student, lessons: Sequence[Lesson]) -> None:
    rng = random.Random(0)
    steps = max(_EPOCHS * math.ceil(len(lessons) / _BATCH), _FEWEST_STEPS)
    rest = [own for name, own in student.named_parameters() if name != "table.weight"]
    optimizers: dict[torch.optim.Optimizer, float] = {
        torch.optim.AdamW(rest): _RATE,
        torch.optim.SparseAdam([student.table.weight]): _TABLE_RATE,
    }
    progress, waiting = Progress("Steps of the student", steps), list[Sequence[Lesson]]()
    student.train()
    for step in range(steps):
        waiting = waiting or _batches(lessons, rng)
        student.zero_grad()
        student.loss(*_stacked(waiting.pop())).backward()
        for optimizer, rate in optimizers.items():
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1 - step / steps)
            optimizer.step()
        progress.advance()
    student.eval()


@torch.no_grad()
def _alone(teacher: EncoderModel, tokenizer: PieceTokenizer, pieces: Tensor) -> Tensor:
    encoder, found = teacher._encoder, []
    progress = Progress("Pieces that the teacher has read", len(pieces))
    for batch in pieces.to(encoder.table.device).split(256):
        ids = batch.new_tensor([tokenizer._enclose([own], [0])[0] for own in batch.tolist()])
        states = encoder(encoder.embed(ids), ids >= 0)
        inputs = Inputs(ids, ids >= 0, ids, ids, torch.zeros_like(ids), batch)
        found.append(summary(states, inputs, mask_id=encoder.mask_id).cpu())
        progress.advance(len(batch))
    return torch.cat(found)


def _batches(lessons: Sequence[Lesson], rng: random.Random) -> list[Sequence[Lesson]]:
    order = sorted(lessons, key=lambda own: len(own.inputs["ids"]) * rng.uniform(0.9, 1.1))
    batches: list[Sequence[Lesson]] = [order[n : n + _BATCH] for n in range(0, len(order), _BATCH)]
    return rng.sample(batches, len(batches))


def _stacked(lessons: Sequence[Lesson]) -> tuple[Inputs, dict[str, Tensor]]:
    def stack(rows: list[Tensor]) -> Tensor:
        return pad_sequence(rows, batch_first=True) if rows[0].dim() else torch.stack(rows)

    inputs, outputs = (
        {name: stack([own[name] for own in side]) for name in side[0]}
        for side in zip(*lessons, strict=True)
    )
    return Inputs(**inputs), outputs
