"""One repair for each AllenNLP module that needs one.

A repair is a context around the module's import. But for those of `command.py`, it adds only what
it finds missing, so the libraries that AllenNLP pins stay untouched.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from types import ModuleType
from typing import Any

from . import command
from .placeholders import absent_package, placeholder

Repair = Callable[[ModuleType], AbstractContextManager[None]]


def _without(package: str, *submodules: str) -> Repair:
    return lambda module: absent_package(package, *submodules)


def _afterwards(change: Callable[[ModuleType], None]) -> Repair:
    @contextmanager
    def repair(module: ModuleType) -> Iterator[None]:
        yield
        change(module)

    return repair


@contextmanager
def _hub_uploads(module: ModuleType) -> Iterator[None]:
    import huggingface_hub

    remedy = "`allennlp push-to-hf` needs huggingface_hub<1. Upload with `hf upload` instead."
    missing = [name for name in ("HfFolder", "Repository") if not hasattr(huggingface_hub, name)]
    for name in missing:
        setattr(huggingface_hub, name, placeholder(name, remedy))
    yield
    for name in missing:
        delattr(huggingface_hub, name)


@contextmanager
def _huggingface_adamw(module: ModuleType) -> Iterator[None]:
    import torch
    import transformers

    class AdamW(torch.optim.AdamW):
        def __init__(self, params: Any, correct_bias: bool = True, **kwargs: Any) -> None:
            if not correct_bias:
                raise ValueError("torch's AdamW always corrects the bias: remove `correct_bias`.")
            super().__init__(params, **kwargs)

    if not hasattr(transformers, "AdamW"):
        # transformers replaces its lazy module object as it loads, but keeps the type.
        type(transformers).AdamW = AdamW
    yield


@contextmanager
def _tokenizers(module: ModuleType) -> Iterator[None]:
    import transformers

    yield
    base: Any = transformers.PreTrainedTokenizerBase
    if hasattr(base, "encode_plus"):
        return
    base.encode_plus = lambda self, *args, **kwargs: self(*args, **kwargs)
    get_tokenizer = module.get_tokenizer

    @wraps(get_tokenizer)
    def get_current_tokenizer(model_name: str, **kwargs: Any) -> Any:
        # Constructors used to ignore this argument, and now refuse it.
        kwargs.pop("add_special_tokens", None)
        return get_tokenizer(model_name, **kwargs)

    vars(module)["get_tokenizer"] = get_current_tokenizer


REPAIRS: dict[str, Repair] = {
    "allennlp.commands.diff": _afterwards(command.compare_whole_numbers),
    "allennlp.commands.train": _afterwards(command.make_folder_optional),
    "allennlp.common.cached_transformers": _tokenizers,
    "allennlp.common.params": _afterwards(command.add_native_functions),
    "allennlp.common.plugins": _afterwards(command.include_if_listed),
    "allennlp.common.push_to_hf": _hub_uploads,
    "allennlp.common.registrable": _afterwards(command.register_on_demand),
    "allennlp.common.tqdm": _afterwards(command.keep_bars_moving),
    "allennlp.common.util": _afterwards(command.spare_users_files),
    "allennlp.data.image_loader": _without("torchvision"),
    "allennlp.modules.vision.grid_embedder": _without("torchvision"),
    "allennlp.modules.vision.region_detector": _without("torchvision", "ops", "ops.boxes"),
    "allennlp.nn.checkpoint.fairscale_checkpoint_wrapper": _without(
        "fairscale", "nn", "nn.checkpoint"
    ),
    "allennlp.nn.parallel.fairscale_fsdp_accelerator": _without(
        "fairscale", "nn", "nn.misc", "nn.wrap", "optim", "optim.grad_scaler"
    ),
    "allennlp.training.callbacks.wandb": _without("wandb"),
    "allennlp.training.optimizers": _huggingface_adamw,
}
