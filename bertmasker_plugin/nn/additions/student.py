"""A tiny network that gives all that a teacher does: static embeddings under gated convolutions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.additions.explainer import share_out
from bertmasker_plugin.nn.inputs import Inputs

# How far apart the three pieces of each convolution lie. Together they span a clause or two.
_DILATIONS = (1, 2, 4, 8)
_MASKS = ("shared_mask", "private_mask")


class Embeddings(nn.Module):
    """Adds a free table to a projection of fixed features, by which like pieces learn together."""

    features: Tensor

    def __init__(self, features: Tensor, width: int) -> None:
        """`features` has a row for each piece, and its main directions first."""
        super().__init__()
        self.register_buffer("features", 0.3 * features / features.std())
        first = features[:, :width] * features[:, :width].std(dim=0)
        self.free = nn.Embedding.from_pretrained(0.3 * first / first.std(), False, sparse=True)
        self.view = nn.Parameter(torch.zeros(features.size(1), first.size(1)))
        self.embedding_dim = first.size(1)

    def forward(self, rows: Tensor) -> Tensor:
        distinct, places = rows.unique(return_inverse=True)
        vectors = self.free(distinct) + self.features[distinct] @ self.view
        return functional.embedding(places, vectors)

    def as_table(self) -> nn.Embedding:
        """Returns the same embeddings as one plain table."""
        return nn.Embedding.from_pretrained(self(torch.arange(len(self.features))).detach())


class Student(nn.Module):
    """Gives a teacher's outputs for `classes` classes and `domains` domains."""

    rows: Tensor

    def __init__(
        self,
        table: Embeddings,
        rows: Tensor,
        *,
        classes: int,
        domains: int,
        outputs: list[str],
        logit_scale: float,
    ) -> None:
        """`rows` has each piece's row in `table`. `outputs` names those of the teacher.

        `logit_scale`, the spread of the teacher's logits, is the temperature of distillation. So it
        learns as much from a diffident teacher as from a confident one.
        """
        super().__init__()
        width, self._outputs, self._logit_scale = table.embedding_dim, outputs, logit_scale
        self.register_buffer("rows", rows)
        self.table: nn.Module = table
        self.place = nn.Linear(3, width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, 2 * width) for _ in _DILATIONS)
        # For each piece: its weight in the verdict, the two masks, the attention, and each class.
        self.by_piece = nn.Linear(width, 4 + classes)
        self.by_text = nn.Linear(width, width)
        self.sentiment = nn.Linear(width, classes)
        self.domain = nn.Linear(width, max(domains, 1))
        self.given_domain = nn.Embedding(
            domains + 1, width, _weight=torch.zeros(domains + 1, width)
        )
        self.masks = nn.Linear(width, len(_MASKS))

    def scores(self, inputs: Inputs) -> dict[str, Tensor]:
        """Returns the logits of each output, and for `contribution` each class's scores."""
        present = inputs.present.float().unsqueeze(-1)
        count, before = present.sum(dim=1, keepdim=True), present.cumsum(dim=1)
        # A review's first and last words weigh most. Shape: (batch, pieces, 3)
        place = torch.cat([-before / 12, (before - count) / 12, before * 0 - count / 60], -1).exp()
        # A text loses the same dimensions throughout, which takes few random numbers.
        embeddings = self.table(self.rows[inputs.ids]).transpose(1, 2)
        embeddings = functional.dropout1d(embeddings, 0.1, self.training).transpose(1, 2)
        # Shape: (batch, pieces, width)
        states = (embeddings + self.place(place)) * present
        for dilation, layer in zip(_DILATIONS, self.convolutions, strict=True):
            padded = functional.pad(states, (0, 0, dilation, dilation))
            left, right = padded[:, : -2 * dilation], padded[:, 2 * dilation :]
            window = torch.cat([left, states, right], dim=-1)
            # The gate lets "not" turn what follows it.
            states = states + functional.glu(layer(window)) * present
        by_piece, padding_bias = self.by_piece(states), 1e4 * (present[..., 0] - 1)
        # Shape: (batch, 1, width)
        mean = states.sum(dim=1, keepdim=True) / count
        pooled = (by_piece[..., 0] + padding_bias).softmax(dim=1).unsqueeze(1) @ states
        context = self.by_text(mean) + self.given_domain(inputs.domain + 1).unsqueeze(1)
        # A word's first piece decides for the rest.
        masks = by_piece[..., 1:3] + self.masks((states + context).relu())
        mask_logits = {
            name: masks[..., n].gather(1, inputs.first_piece) for n, name in enumerate(_MASKS)
        }
        return mask_logits | {
            "probs": self._logit_scale * self.sentiment(pooled[:, 0]),
            "domain_probs": self.domain(mean[:, 0]),
            "attention": by_piece[..., 3] + padding_bias,
            "contribution": self._logit_scale * by_piece[..., 4:],
        }

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        scores = self.scores(inputs)
        results = {
            name: scores[name].softmax(-1) for name in ("probs", "domain_probs", "attention")
        }
        results |= {name: ((scores[name] > 0) & inputs.maskable).float() for name in _MASKS}
        results["contribution"] = _contributions(scores, results["probs"], inputs)
        return {name: results[name] for name in self._outputs}

    def loss(self, inputs: Inputs, targets: dict[str, Tensor]) -> Tensor:
        """Returns the distillation loss, given the teacher's outputs as `targets`."""
        scores, words = self.scores(inputs), inputs.word_key > 0
        softened = (centred_logits(targets["probs"]) / self._logit_scale).softmax(dim=-1)
        total = 4 * functional.cross_entropy(scores["probs"] / self._logit_scale, softened)
        errors = _contributions(scores, targets["probs"], inputs) - targets["contribution"]
        scale = targets["contribution"].square().sum(dim=1).mean().clamp(min=1e-9)
        total = total + (errors * words).square().sum(dim=1).mean() / scale
        for name in targets.keys() & {"domain_probs", "attention"}:
            total = total + 0.05 * functional.cross_entropy(scores[name], targets[name])
        maskable = inputs.maskable.float()
        for name in targets.keys() & _MASKS:
            errors = functional.binary_cross_entropy_with_logits(
                scores[name], targets[name], maskable
            )
            total = total + 0.3 * errors / maskable.mean().clamp(min=1e-3)
        return total


def centred_logits(probs: Tensor) -> Tensor:
    """Returns the logits that give `probs` and add up to 0. Shape: (texts, classes)"""
    logits = probs.clamp(min=1e-6).log()
    return logits - logits.mean(dim=-1, keepdim=True)


def _contributions(scores: dict[str, Tensor], probs: Tensor, inputs: Inputs) -> Tensor:
    one_hot = functional.one_hot(probs.argmax(dim=-1), probs.size(-1)).float().unsqueeze(-1)
    return share_out(scores["contribution"] @ one_hot, probs=probs, pieces=inputs.word_key > 0)
