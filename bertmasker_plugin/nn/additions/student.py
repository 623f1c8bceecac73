"""A tiny network that gives all that a teacher does: static embeddings under a few convolutions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bertmasker_plugin.nn.additions.explainer import spread
from bertmasker_plugin.nn.inputs import Inputs

# How far apart the three pieces of each convolution lie.
_REACHES = (1, 2)
_MASKS = ("shared_mask", "private_mask")


class Embeddings(nn.Module):
    """A free part, and a learned view of fixed features, by which like pieces learn together."""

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
        return self.free(rows) + self.features[rows] @ self.view

    def as_table(self) -> nn.Embedding:
        return nn.Embedding.from_pretrained(self(torch.arange(len(self.features))).detach())


class Student(nn.Module):
    rows: Tensor

    def __init__(
        self, table: Embeddings, rows: Tensor, *, classes: int, domains: int, gives: list[str]
    ) -> None:
        """`rows` has each piece's row in `table`. `gives` names the teacher's outputs."""
        super().__init__()
        width, self._gives = table.embedding_dim, gives
        self.register_buffer("rows", rows)
        self.table: nn.Module = table
        self.place = nn.Linear(3, width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in _REACHES)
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
        """Logits for each output, and for `contribution` each class's scores."""
        present = inputs.present.float().unsqueeze(-1)
        count, before = present.sum(dim=1, keepdim=True), present.cumsum(dim=1)
        # A review's first and last words weigh most. Shape: (batch, pieces, 3)
        place = torch.cat([-before / 12, (before - count) / 12, before * 0 - count / 60], -1).exp()
        embeddings = self.table(self.rows[inputs.ids])
        # Shape: (batch, pieces, width)
        states = (functional.dropout(embeddings, 0.1, self.training) + self.place(place)) * present
        for reach, layer in zip(_REACHES, self.convolutions, strict=True):
            wide = functional.pad(states, (0, 0, reach, reach))
            window = torch.cat([wide[:, : -2 * reach], states, wide[:, 2 * reach :]], dim=-1)
            states = states + layer(window).relu() * present
        by_piece, absent = self.by_piece(states), 1e4 * (present[..., 0] - 1)
        # Shape: (batch, 1, width)
        mean = states.sum(dim=1, keepdim=True) / count
        verdict = (by_piece[..., 0] + absent).softmax(dim=1).unsqueeze(1) @ states
        context = self.by_text(mean) + self.given_domain(inputs.domain + 1).unsqueeze(1)
        # A word's first piece decides for the rest.
        masks = by_piece[..., 1:3] + self.masks((states + context).relu())
        found = {name: masks[..., n].gather(1, inputs.first_piece) for n, name in enumerate(_MASKS)}
        return found | {
            "probs": self.sentiment(verdict[:, 0]),
            "domain_probs": self.domain(mean[:, 0]),
            "attention": by_piece[..., 3] + absent,
            "contribution": by_piece[..., 4:],
        }

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        scores = self.scores(inputs)
        found = {name: scores[name].softmax(-1) for name in ("probs", "domain_probs", "attention")}
        found |= {name: ((scores[name] > 0) & inputs.maskable).float() for name in _MASKS}
        found["contribution"] = integrated_gradients(scores, found["probs"], inputs)
        return {name: found[name] for name in self._gives}

    def loss(self, inputs: Inputs, wanted: dict[str, Tensor]) -> Tensor:
        scores, words = self.scores(inputs), inputs.word_key > 0
        total = functional.cross_entropy(scores["probs"], wanted["probs"])
        errors = integrated_gradients(scores, wanted["probs"], inputs) - wanted["contribution"]
        size = wanted["contribution"].square().sum(dim=1).mean().clamp(min=1e-9)
        total = total + 0.3 * (errors * words).square().sum(dim=1).mean() / size
        for name in wanted.keys() & {"domain_probs", "attention"}:
            total = total + 0.05 * functional.cross_entropy(scores[name], wanted[name])
        free = inputs.maskable.float()
        for name in wanted.keys() & _MASKS:
            errors = functional.binary_cross_entropy_with_logits(scores[name], wanted[name], free)
            total = total + 0.3 * errors / free.mean().clamp(min=1e-3)
        return total


def integrated_gradients(scores: dict[str, Tensor], probs: Tensor, inputs: Inputs) -> Tensor:
    own = functional.one_hot(probs.argmax(dim=-1), probs.size(-1)).float().unsqueeze(-1)
    return spread(scores["contribution"] @ own, probs=probs, pieces=inputs.word_key > 0)
