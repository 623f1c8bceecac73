"""`gates.csv`: what each gate did in every 100 steps of a training."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path

from bertmasker_plugin.text import GATES
from bertmasker_plugin.training.csv_log import CsvLog

logger = logging.getLogger(__name__)

STEPS = 100
# A column, and the end of its metric's name.
_FIGURES = {
    "argmax_rate": "argmax_rate",
    "sampled_rate": "rate",
    "probability": "probability",
    "spread": "spread",
}
_COLUMNS = ["step", "gate", *_FIGURES, "domain_loss"]


class GateLog:
    """Writes `gates.csv` in the `folder` of a run that has taken so many steps."""

    def __init__(self, folder: str, *, step: int) -> None:
        self._log = CsvLog(Path(folder, "gates.csv"), _COLUMNS, done=step)

    def add(self, step: int, metrics: Mapping[str, float]) -> None:
        """Logs and saves a row for each gate, from the `metrics` since the last row."""
        rows = []
        for gate in (gate for gate in GATES if f"{gate}_mask_spread" in metrics):
            figures = {
                name: f"{metrics[f'{gate}_mask_{end}']:.4f}" for name, end in _FIGURES.items()
            }
            figures["domain_loss"] = f"{metrics.get(f'{gate}_domain_loss', math.nan):.4f}"
            logger.info(
                "Step %d: the %s gate masks %s by argmax and %s if sampled. "
                "Its probabilities are %s +/- %s, and its domain loss is %s.",
                step,
                gate,
                *figures.values(),
            )
            rows.append({"step": step, "gate": gate, **figures})
        self._log.add(rows)
