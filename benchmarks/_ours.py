"""Our side of speed.py. Imports are local, so that an export's memory holds no torch."""

import atexit
import json
import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from _workload import BATCH, E5, PIECES, Round, Workload

import bertmasker_plugin

# Of the checkout that is imported, which `--earlier` changes.
CONFIGS = Path(bertmasker_plugin.__file__).parent.parent / "training_config"


def _params(config: str, size: str, override: str) -> Any:
    from _jsonnet import evaluate_snippet
    from allennlp.common import Params
    from allennlp.common.util import import_module_and_submodules

    import_module_and_submodules("bertmasker_plugin")
    code = f"""(import {json.dumps(str(CONFIGS / f"{config}.jsonnet"))}) {{
      size:: '{size}',
      encoder:: '{E5}',
      reader+:: {{ max_pieces: {PIECES} }},
      validation_data_path: null,
      data_loader+: {{ batch_size: {BATCH} }},
      trainer+: {{ checkpointer: null, learning_rate_scheduler: null }},
    }} + {override}"""
    return Params(json.loads(evaluate_snippet("speed", code)))


def prepare(work: Workload) -> None:
    """Trains the models for one step, since speed does not depend on weights, and exports one."""
    from allennlp.commands.train import train_model

    from bertmasker_plugin.commands import main

    for config in ("recommended", "two_pass"):
        if not (work.folder / config / "model.tar.gz").is_file():
            params = _params(config, "cpu", "{ data_loader+: { batches_per_epoch: 1 } }")
            params["train_data_path"] = str(work.path(training=False))
            # As `fit` has it. Only a frozen encoder follows this key.
            params["model"]["int8"] = True
            train_model(params, work.folder / config, force=True)
    if not (target := work.folder / "export").joinpath("export.json").is_file():
        main(["export", str(work.folder / "recommended"), "-o", str(target), "--force"])


def training(config: str, work: Workload) -> Round:
    """Returns a round of one epoch. The paper's model runs as it is shipped, in its joint phase."""
    from allennlp.commands.train import TrainModel
    from allennlp.common import Params

    params = _params(config, "cpu", "{}")
    if config == "mdsc":
        joint = {"model.domain_steps": 0, "model.sentiment_steps": 0}
        unsaved = {"validation_data_path": None, "trainer.checkpointer": None}
        params = Params.from_file(CONFIGS / "mdsc.jsonnet", joint | unsaved)
    else:
        params["model"]["bf16"] = work.bf16
    params["train_data_path"] = str(work.path(training=True))
    params["model"]["compile"] = work.compile
    for key in ("random_seed", "numpy_seed", "pytorch_seed", "include_in_archive"):
        params.pop(key)
    folder = mkdtemp(prefix="scratch-", dir=work.folder)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    trainer = TrainModel.from_params(params, serialization_dir=folder, local_rank=0).trainer
    for callback in trainer._callbacks:
        callback.on_start(trainer)

    def epoch() -> None:
        trainer._train_epoch(0)
        # Reading a weight waits for a GPU's last step.
        next(trainer.model.parameters()).flatten()[0].item()

    return epoch


def prediction(
    config: str, work: Workload, *, second_pass_layers: int | None = None, **settings: Any
) -> Round:
    """Returns a round that does what `allennlp predict --batch-size 32 --silent` does."""
    import torch
    from allennlp.commands.predict import _PredictManager
    from allennlp.common.util import import_module_and_submodules
    from allennlp.models import load_archive
    from allennlp.predictors import Predictor

    import_module_and_submodules("bertmasker_plugin")
    overrides = {"model.second_pass_layers": second_pass_layers}
    device = 0 if torch.cuda.is_available() else -1
    archive = load_archive(work.folder / config, device, overrides)
    predictor = Predictor.from_archive(archive, extra_args=settings)
    source, target = str(work.path(training=False)), str(work.folder / "predictions.jsonl")
    return lambda: _PredictManager(predictor, source, target, BATCH, False, False).run()


def command_prediction(work: Workload) -> Round:
    """Returns a round of `bertmasker predict`, which opens the archive, without its imports."""
    from bertmasker_plugin.commands import main

    files = (work.folder / "recommended", work.path(training=False), "-o", work.folder / "out.csv")
    return lambda: main(["predict", *map(str, files), "--force"])


def export_prediction(graph: str, work: Workload) -> Round:
    model, rows = bertmasker_plugin.load(work.folder / "export" / graph), work.rows(training=False)
    texts, domains = ([row[key] for row in rows] for key in ("text", "domain"))
    return lambda: model.predict(texts, domains, contributions=True)
