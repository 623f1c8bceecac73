"""`gates.csv`: what each gate did in every 100 steps of a training."""

import csv
import io
import logging
import math
from collections.abc import Mapping
from pathlib import Path

from bertmasker_plugin.files.writing import write_whole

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
    """Writes `gates.csv` in the run's `folder`."""

    def __init__(self, folder: str, *, step: int) -> None:
        """A recovered run repeats what came after `step`, so those rows are dropped."""
        self._path = Path(folder, "gates.csv")
        lines = self._path.read_text().splitlines() if self._path.is_file() else []
        self._rows = [row for row in csv.DictReader(lines) if int(row["step"]) <= step]

    def add(self, step: int, metrics: Mapping[str, float]) -> None:
        """Logs and saves a row for each gate, from the `metrics` since the last row."""
        for gate in (gate for gate in ("shared", "private") if f"{gate}_mask_spread" in metrics):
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
            self._rows.append({"step": str(step), "gate": gate, **figures})
        text = io.StringIO()
        writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        write_whole(self._path, text.getvalue().encode())
