"""The folder `unfinished-run` of `fit`, and its older format.

Format 2 keeps its plan and its splits inside that folder. Format 1 had no plan, and its splits lay
beside the folder.
"""

import json
import shutil
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.stored.archive import CONFIG

FORMAT_VERSION = 2
PLAN, SPLITS = "plan.json", "splits"
HELD_OUT = "cross-validation.json"
"""The probabilities of labelled texts, from models that had not seen their labels."""
_FEWEST_SCORED_IN_FORMAT_1 = 20


def plan_file(facts: dict[str, Any]) -> bytes:
    """Returns the content of `plan.json`."""
    return json.dumps({"format": FORMAT_VERSION, **facts}, indent=1).encode()


def read_plan(run: Path) -> dict[str, Any]:
    """Returns the facts of the run's plan. A run of format 1 is upgraded in place first."""
    if not (run / PLAN).is_file():
        _upgrade(run)
    facts = json.loads((run / PLAN).read_bytes())
    if (version := facts.pop("format")) > FORMAT_VERSION:
        raise InputError(
            f"{run}: this run has format {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade bertmasker_plugin."
        )
    return facts


def _upgrade(run: Path) -> None:
    shutil.copytree(run.parent / SPLITS, run / SPLITS, dirs_exist_ok=True)
    config = json.loads((run / CONFIG).read_bytes())
    callbacks = {callback["type"]: callback for callback in config["trainer"]["callbacks"]}
    train, test = (
        len((run / SPLITS / f"{name}.jsonl").read_bytes().splitlines())
        for name in ("train", "test")
    )
    validates = bool(config.get("validation_data_path"))
    # Of corrections, only the config tells: they go on from a model, and choose no epoch.
    corrects = "start_from" in callbacks and not validates
    corrects &= bool(test) or train < _FEWEST_SCORED_IN_FORMAT_1
    cross_validates = callbacks.get("readout", {}).get("cross_validate")
    facts = {
        "tunes_encoder": validates or corrects,
        "scored_by": "cross_validation" if cross_validates else "test_rows" if test else None,
        # Which training rows were corrections was not kept, so they are not counted.
        "corrections": 0,
        "copies": 0,
        "start_temperature": 1.0,
        # Nor was what the command was given, so it cannot be compared.
        "fingerprint": None,
    }
    (run / PLAN).write_bytes(plan_file(facts))
