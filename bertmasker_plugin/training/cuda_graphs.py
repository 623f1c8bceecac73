"""Replays training steps as CUDA graphs.

A step on a small batch is thousands of short kernels, which Python launches more slowly than a GPU
runs them. A graph launches all of them at once.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from allennlp.training import GradientDescentTrainer, TrainerCallback
from torch import Tensor

from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.models.gated import GatedModel

Batch = dict[str, Any]
Outputs = dict[str, Tensor]
Forward = Callable[[Batch], Outputs]

# The first shape of batch that comes so often in a phase gets that phase's graph.
_STEPS_BEFORE_CAPTURE = 10
# A larger batch keeps a GPU busy anyway, and a graph holds a second copy of its activations.
_MOST_PIECES = 2048


def can_replay(trainer: GradientDescentTrainer) -> bool:
    """Returns whether a step is one forward and one backward pass that nothing else joins."""
    model = trainer.model
    return (
        trainer.cuda_device.type == "cuda"
        and torch.__version__ >= "2.6"
        and isinstance(model, EncoderModel)
        and model.can_be_replayed
        and not (trainer._distributed or trainer._use_amp)
        and trainer._num_gradient_accumulation_steps == 1
        and not any(module._forward_hooks for module in model.modules())
        and all(type(own).on_backward is TrainerCallback.on_backward for own in trainer._callbacks)
    )


class ReplayedSteps:
    """Runs the forward and the backward pass of each batch, by a graph if its shape has one."""

    def __init__(self, model: EncoderModel, forward: Forward) -> None:
        self._model, self._forward = model, forward
        self._phase: object = None
        self._shapes: Counter[torch.Size] = Counter()
        self._graph: _StepGraph | None = None

    def __call__(self, batch: Batch) -> Outputs:
        """Sets the weights' gradients, and returns outputs whose loss adds nothing to them."""
        phase = self._model.schedule.phase if isinstance(self._model, GatedModel) else None
        if phase is not self._phase:
            self._phase, self._shapes, self._graph = phase, Counter(), None
        shape = batch["text"]["ids"].shape
        self._shapes[shape] += shape.numel() <= _MOST_PIECES
        if self._graph is None and self._shapes[shape] > _STEPS_BEFORE_CAPTURE:
            self._graph = _StepGraph(self._model, self._forward, batch)
        if self._graph is not None and self._graph.shape == shape:
            return self._graph.replay(batch)
        outputs = self._forward(batch)
        outputs["loss"].backward()
        # Autograd's nodes belong to the default stream. One that lived on would break a capture.
        return _detached(outputs)


class _StepGraph:
    """A step on batches of the shape of `batch`, whose tensors become the graph's inputs."""

    def __init__(self, model: EncoderModel, forward: Forward, batch: Batch) -> None:
        self.shape, self._batch = batch["text"]["ids"].shape, batch
        self._forward, self._backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        stream = torch.cuda.Stream(batch["label"].device)
        model.scores.flush()
        with torch.cuda.graph(self._forward, stream=stream):
            outputs = forward(batch)
            self._count_metrics = model.scores.take_pending()
        with torch.cuda.graph(self._backward, self._forward.pool(), stream):
            outputs["loss"].backward()
        self._outputs = {name: values.detach() for name, values in outputs.items()}
        self._gradients = [(weight, weight.grad) for weight in model.parameters()]

    def replay(self, batch: Batch) -> Outputs:
        for name, values in batch["text"].items():
            self._batch["text"][name].copy_(values)
        for name in ("label", "domain"):
            self._batch[name].copy_(batch[name])
        self._batch["metadata"][:] = batch["metadata"]
        self._forward.replay()
        # Both wait for the GPU. Nothing does after them, so the next batch is made meanwhile.
        self._count_metrics()
        outputs = _detached(self._outputs)
        self._backward.replay()
        for weight, gradient in self._gradients:
            weight.grad = gradient
        return outputs


def _detached(outputs: Outputs) -> Outputs:
    """The loss goes to the CPU, where the trainer reads it and calls its `backward` for free."""
    detached = {name: values.detach() for name, values in outputs.items()}
    return detached | {"loss": detached["loss"].cpu().requires_grad_()}
