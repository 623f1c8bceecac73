"""One run of an experiment: its folder, its state, and `allennlp train`."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bertmasker_plugin.data.fdu_mtl import PREFIX
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.stored.archive import without_paths

PUBLISHED_PREDICTIONS = "test-predictions.csv"
_PROGRESS_BAR = re.compile(r"(it/s|s/it)\]")


@dataclass
class Run:
    """A training and its predictions. `minutes` estimates its time on the reference machine."""

    folder: Path
    make_config: Callable[[], dict[str, Any]]
    kind: str
    """Runs of one kind take about as long."""
    minutes: float | None
    masker: "Run | None" = None
    """For a probe, the run whose masks it reads."""
    part: str | None = None
    """The name under which a table shows its texts, if not under their domains."""
    evidence: Path | None = None
    """Its folder among the published results, if the table can be built from there."""

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.make_config()

    @property
    def archive(self) -> Path:
        return self.folder / "run" / "model.tar.gz"

    @property
    def failure(self) -> Path:
        return self.folder / "failed.txt"

    def predictions(self, split: str) -> Path:
        return self.folder / f"predictions-{split}.jsonl"

    @property
    def is_published(self) -> bool:
        return self.evidence is not None and (self.evidence / PUBLISHED_PREDICTIONS).is_file()

    def is_finished(self, split: str) -> bool:
        return self.is_published or self.predictions(split).is_file()

    def data_path(self, split: str) -> Any:
        """Returns a split's path. Only a run on the benchmark defaults to its other splits."""
        if self.masker is not None:
            return self.masker.predictions(split)
        key = f"{'validation' if split == 'dev' else split}_data_path"
        if not self.config.get(key) and PREFIX not in str(self.config.get("train_data_path")):
            raise InputError(f"{self.folder}: its config has no {key}. Set it with --override.")
        return self.config.get(key) or PREFIX + split

    @property
    def seconds(self) -> float | None:
        """The time that the training took, or None until it is done. A recovery restarts it."""
        path = self.folder / "trained.json"
        return json.loads(path.read_bytes())["seconds"] if path.is_file() else None

    def check_unchanged(self) -> None:
        """Raises an InputError if the config has changed since the run saved weights or results."""
        configs, wanted = {}, self.config
        if self.seconds is not None or self._checkpoints():
            configs[self.folder / "config.json"] = wanted
        if self.evidence and self.is_published:
            configs[self.evidence / "config.json"] = without_paths(wanted)
        for saved, config in configs.items():
            if not saved.is_file() or json.loads(saved.read_bytes()) != config:
                raise InputError(
                    f"{saved} differs from what the config gives now. "
                    "Name another folder, or remove that run's folder to train it again."
                )

    def train(self, packages: Sequence[str], environment: Mapping[str, str]) -> None:
        """Runs or recovers `allennlp train` with `packages` included, unless it has finished."""
        if self.seconds is not None:
            return
        config, log = self.folder / "config.json", self.folder / "train.log"
        if not self._checkpoints():
            write_whole(config, (json.dumps(self.config, indent=2) + "\n").encode())
        command = [sys.executable, "-m", "allennlp", "train", config, "-s", self.archive.parent]
        command += ["--file-friendly-logging", "--recover" if self._checkpoints() else "--force"]
        command += [f"--include-package={name}" for name in ("bertmasker_plugin", *packages)]
        start = time.monotonic()
        with log.open("ab") as output:
            arguments = list(map(str, command))
            code = subprocess.call(arguments, stdout=output, stderr=output, env=environment)
        if code != 0:
            last = _last_message(log)
            raise InputError(f"allennlp train ended with status {code}: {last} See {log}")
        seconds = round(time.monotonic() - start)
        write_whole(self.folder / "trained.json", json.dumps({"seconds": seconds}).encode())
        # The archive has the weights, and these would fill the disk.
        for path in self.archive.parent.glob("*.th"):
            path.unlink()

    def _checkpoints(self) -> list[Path]:
        return list(self.archive.parent.glob("training_state_*.th"))


def _last_message(log: Path) -> str:
    """Returns the log's last line, ignoring a progress bar that was drawn after the error."""
    lines = reversed(log.read_text("utf-8", "replace").splitlines())
    messages = (line for line in lines if line.strip() and not _PROGRESS_BAR.search(line))
    return next(messages, "")[-300:]
