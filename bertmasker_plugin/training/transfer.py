"""Starts a model from a trained one that may know other domains and classes."""

import re

import torch
from torch import Tensor

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.models.base import ReviewModel

# Tensors with an entry for each domain or class, and the axis that holds them.
_BY_DOMAIN = {
    r"descriptors\.table|(domain_head|domain_guesser)\.2\.\w+|counts\.texts": 0,
    r"counts\.by_domain": 1,
}
_BY_LABEL = {r"(^|sentiment_)head\.2\.\w+|(^head|readout)\.(weight|bias)": 0}


def transfer(old: ReviewModel, new: ReviewModel) -> None:
    """Copies the weights of `old` into `new`. Those of a new domain or class stay as they are."""
    old_state, state = old.state_dict(), new.state_dict()
    # The masked-language head serves training alone, so either model may lack it.
    if any(".language_head." not in name for name in old_state.keys() ^ state.keys()):
        raise InputError("start_from names a model of another build. Take its model settings.")
    for name, tensor in old_state.items():
        for axes, names in ((_BY_DOMAIN, "domains"), (_BY_LABEL, "labels")):
            for pattern, axis in axes.items():
                if re.search(f"({pattern})$", name):
                    fresh = state[name].cpu()
                    if axis == 1:
                        fresh = fresh.new_zeros(len(tensor), fresh.size(1))
                    tensor = _by_name(tensor, getattr(old, names), fresh, getattr(new, names), axis)
        # A model with a further class need not doubt both sides of a text that has neither.
        outgrown = name.endswith(".doubt") and set(old.labels) != set(new.labels)
        if name in state and name != "schedule.step" and not outgrown:
            state[name] = tensor
    try:
        new.load_state_dict(state)
    except RuntimeError:
        raise InputError("start_from names a model of other sizes. Take its settings.") from None


def _by_name(
    old: Tensor, old_names: list[str], new: Tensor, new_names: list[str], axis: int
) -> Tensor:
    kept = [name for name in old_names if name in new_names]
    source, target = (
        torch.tensor([all_names.index(name) for name in kept], dtype=torch.long)
        for all_names in (old_names, new_names)
    )
    return new.index_copy(axis, target, old.index_select(axis, source))
