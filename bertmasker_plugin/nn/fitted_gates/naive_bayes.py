"""A probe of partly masked texts, for a gate to learn against."""

import torch
from torch import Tensor
from torch.nn import functional


class NaiveBayes:
    """Classifies each text by the visible words of all the others.

    It is refitted in closed form, with a gradient, for every mask. So a gate gains nothing by a
    trick that only a probe that lags behind would fall for.

    `rows` numbers the distinct words of one text after another, `sizes` says how many each text
    has, and `target` gives each text's class, or -1.
    """

    def __init__(self, rows: Tensor, sizes: Tensor, target: Tensor) -> None:
        known = target >= 0
        self._entries = known.repeat_interleave(sizes).nonzero().flatten()
        self._rows = rows[self._entries].unique(return_inverse=True)[1]
        self._target, sizes = target[known], sizes[known]
        self._offsets = sizes.cumsum(dim=0) - sizes
        self._text = torch.repeat_interleave(sizes)
        self._sharpness = torch.zeros((), device=rows.device, requires_grad=True)
        self._optimizer = torch.optim.Adam([self._sharpness], lr=0.05)

    def loss(self, visible: Tensor) -> Tensor:
        """Returns the cross-entropy, given how visible each entry of `rows` is, from 0 to 1."""
        if len(self._target) == 0:
            return visible.new_zeros(())
        evidence = self._evidence(visible.index_select(0, self._entries))
        # Naive Bayes is overconfident. Untempered, its loss would reward more of that.
        self._optimizer.zero_grad()
        self._cross_entropy(evidence.detach(), self._sharpness).backward()
        self._optimizer.step()
        return self._cross_entropy(evidence, self._sharpness.detach())

    def _cross_entropy(self, evidence: Tensor, sharpness: Tensor) -> Tensor:
        return functional.cross_entropy(2 * sharpness.exp() * evidence, self._target)

    def _evidence(self, visible: Tensor) -> Tensor:
        """Returns each text's leave-one-out logits. Shape: (texts, classes)"""
        words, classes = int(self._rows.max()) + 1, int(self._target.max()) + 1
        cells = self._rows * classes + self._target[self._text]
        # Shape: (words * classes,), with add-one smoothing
        counts = visible.new_ones(words * classes).index_add(0, cells, visible)
        table = counts.view(words, classes)
        evidence = functional.embedding_bag(
            self._rows,
            table.log() - table.sum(dim=0).log(),
            self._offsets,
            mode="sum",
            per_sample_weights=visible,
        )

        def by_text(values: Tensor) -> Tensor:
            return values.new_zeros(len(self._target)).index_add(0, self._text, values).unsqueeze(1)

        # Take each text's own counts out of its own class.
        self_evidence = by_text(visible * (-visible / counts.index_select(0, cells)).log1p())
        evidence = evidence + self_evidence * functional.one_hot(self._target, classes)
        evidence = evidence / (by_text(visible) + 1).sqrt()
        return evidence - evidence.mean(dim=0)
