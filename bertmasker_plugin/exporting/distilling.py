"""Trains a student on its teacher's outputs."""

import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from bertmasker_plugin.exporting.targets import Example
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.nn.additions.student import Embeddings, Student, centred_logits
from bertmasker_plugin.nn.inputs import Inputs
from bertmasker_plugin.nn.readout.layer import pool
from bertmasker_plugin.progress import Progress
from bertmasker_plugin.text.pieces import PieceTokenizer

_WIDTH, _FEATURES, _MOST_PIECES = 64, 256, 40_000
_BATCH, _EPOCHS, _FEWEST_STEPS = 64, 6, 300
# Those of the layers, and of the embeddings, which a step seldom reaches.
_LEARNING_RATES = 5e-3, 1e-2


def train_student(
    model: EncoderModel, tokenizer: PieceTokenizer, examples: Sequence[Example]
) -> Student:
    """Returns a student of the teacher `model`, trained on the CPU."""
    seen = torch.cat([example.inputs["ids"] for example in examples])
    counts = seen.bincount(minlength=len(model.text_encoder.table))
    # After those in the texts, the lowest ids: a tokenizer numbers its pieces by frequency.
    kept = (-counts).argsort(stable=True)[:_MOST_PIECES]
    states = _states_of_pieces(model, tokenizer, kept)
    directions, singular_values, _ = torch.linalg.svd(
        states - states.mean(dim=0), full_matrices=False
    )
    # The last row is for the other pieces.
    table = Embeddings(
        pad((directions * singular_values.sqrt())[:, :_FEATURES], (0, 0, 0, 1)), _WIDTH
    )
    rows = torch.full_like(counts, len(kept)).index_copy(0, kept, torch.arange(len(kept)))
    logits = centred_logits(torch.stack([example.targets["probs"] for example in examples]))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        student = Student(
            table,
            rows.int(),
            classes=len(model.labels),
            domains=len(model.domains),
            outputs=list(examples[0].targets),
            logit_scale=max(float(logits.std()), 1e-6),
        )
        _train(student, table.free.weight, examples)
    student.table = table.as_table()
    return student.requires_grad_(False)


def _train(student: Student, sparse: Tensor, examples: Sequence[Example]) -> None:
    rng = random.Random(0)
    steps = max(_EPOCHS * math.ceil(len(examples) / _BATCH), _FEWEST_STEPS)
    dense = [weight for weight in student.parameters() if weight is not sparse]
    optimizers = [torch.optim.AdamW(dense), torch.optim.SparseAdam([sparse])]
    progress, pending = Progress("Steps of the student", steps), list[Sequence[Example]]()
    student.train()
    for step in range(steps):
        pending = pending or _batches(examples, rng)
        student.zero_grad()
        student.loss(*_stacked(pending.pop())).backward()
        for optimizer, rate in zip(optimizers, _LEARNING_RATES, strict=True):
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1 - step / steps)
            optimizer.step()
        progress.advance()
    student.eval()


@torch.no_grad()
def _states_of_pieces(teacher: EncoderModel, tokenizer: PieceTokenizer, pieces: Tensor) -> Tensor:
    """Returns what the teacher makes of each piece as a text of its own. Shape: (pieces, hidden)"""
    encoder, pooled = teacher.text_encoder, []
    progress = Progress("Pieces that the teacher has read", len(pieces))
    for batch in pieces.to(encoder.table.device).split(256):
        ids = batch.new_tensor([tokenizer.enclose([piece], [0])[0] for piece in batch.tolist()])
        states = encoder(encoder.embed(ids), ids >= 0)
        inputs = Inputs(ids, ids >= 0, ids, ids, torch.zeros_like(ids), batch)
        pooled.append(pool(states, inputs, mask_id=encoder.mask_id).cpu())
        progress.advance(len(batch))
    return torch.cat(pooled)


def _batches(examples: Sequence[Example], rng: random.Random) -> list[Sequence[Example]]:
    order = sorted(examples, key=lambda example: len(example.inputs["ids"]) * rng.uniform(0.9, 1.1))
    batches: list[Sequence[Example]] = [order[n : n + _BATCH] for n in range(0, len(order), _BATCH)]
    return rng.sample(batches, len(batches))


def _stacked(examples: Sequence[Example]) -> tuple[Inputs, dict[str, Tensor]]:
    def stack(rows: list[Tensor]) -> Tensor:
        return pad_sequence(rows, batch_first=True) if rows[0].dim() else torch.stack(rows)

    inputs, outputs = (
        {name: stack([row[name] for row in side]) for name in side[0]}
        for side in zip(*examples, strict=True)
    )
    return Inputs(**inputs), outputs
