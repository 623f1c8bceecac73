"""Run by `make test-stock`: on the stack that AllenNLP pins, the import hook repairs nothing."""

import sys

import huggingface_hub
import torch
import transformers

assert torch.__version__.startswith("1.12") and transformers.__version__.startswith("4.20")
assert "bertmasker_plugin._compat" in sys.modules, "the hook is not installed"
encode_plus = transformers.PreTrainedTokenizerBase.encode_plus

from allennlp.common import cached_transformers, plugins  # noqa: E402
from allennlp.data import image_loader  # noqa: E402
from allennlp.nn.parallel import fairscale_fsdp_accelerator  # noqa: E402

plugins.import_plugins()
assert transformers.PreTrainedTokenizerBase.encode_plus is encode_plus
assert transformers.AdamW.__module__ == "transformers.optimization"
assert not hasattr(cached_transformers.get_tokenizer, "__wrapped__")
assert sys.modules["allennlp.common.push_to_hf"].Repository is huggingface_hub.Repository
assert image_loader.torchvision.__file__
assert fairscale_fsdp_accelerator.FS_FSDP.__module__.startswith("fairscale.")
print("The stock stack is untouched.")
