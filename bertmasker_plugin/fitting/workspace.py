"""The folder that `fit` writes."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.splits import Splits

_SPLITS = ("train", "dev", "test", "unlabelled")


class Workspace:
    def __init__(self, folder: Path, *, force: bool, recover: bool) -> None:
        self.model = folder / "model.tar.gz"
        self.metrics = folder / "metrics.json"
        self.report = folder / "report.html"
        self.topics = folder / "topics.csv"
        self.config = folder / "config.json"
        self.to_label = folder / "to-label.csv"
        self.splits = {name: (folder / "splits" / f"{name}.jsonl").absolute() for name in _SPLITS}
        self.run = folder / "unfinished-run"
        """AllenNLP's serialization folder. It is removed when all else is written."""
        self._recover = recover
        self._replaced: dict[Path, bytes] = {}

        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Name a folder.")
        own = (
            self.model,
            self.metrics,
            self.report,
            self.config,
            self.topics,
            *self.splits.values(),
        )
        if recover and not self.run.is_dir() and self.model.exists():
            raise InputError(f"{folder} holds a finished model, and nothing to recover.")
        if self.run.exists() and not (recover or force):
            raise InputError(f"{folder} holds an unfinished run. Add --recover, or --force.")
        if any(path.exists() for path in own) and not (force or (recover and self.run.is_dir())):
            raise InputError(f"{folder} holds a run already. Name another folder, or add --force.")

    def model_to_recover(self) -> dict[str, Any]:
        """Its settings, or nothing."""
        with suppress(KeyError, OSError, TypeError, ValueError):
            if self._recover and self._has_checkpoint():
                return dict(json.loads(self.config.read_bytes())["model"])
        return {}

    def prepare(self, splits: Splits, config: dict[str, Any]) -> None:
        contents = {path: _lines(getattr(splits, name)) for name, path in self.splits.items()}
        contents[self.config] = (json.dumps(config, indent=2) + "\n").encode()
        if self._recover and self._has_checkpoint():
            # A run of an earlier release goes on with that release's config.
            if self.config.is_file() and _chosen_alike(self.config.read_bytes(), config):
                contents[self.config] = self.config.read_bytes()
            for path, content in contents.items():
                if not path.is_file() or path.read_bytes() != content:
                    raise InputError(
                        f"{path} differs from what these files and options give. "
                        "Repeat the command that began the run, or start again with --force."
                    )
        elif self.run.exists():
            # What the encoder has read holds for any run, and may have taken long.
            for path in (path for path in self.run.iterdir() if ".sqlite" not in path.name):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        if self.model.exists():
            self._replaced = {path: path.read_bytes() for path in contents if path.is_file()}
        write_whole(self.run / "config.json", contents[self.config])
        for path, content in contents.items():
            write_whole(path, content)

    def discard_if_untrained(self) -> None:
        """A mistyped option should leave no run to be forced aside, and an old one whole."""
        if not self._has_checkpoint():
            shutil.rmtree(self.run, ignore_errors=True)
            for path in (self.config, *self.splits.values()):
                if path in self._replaced:
                    write_whole(path, self._replaced[path])
                else:
                    path.unlink(missing_ok=True)

    def _has_checkpoint(self) -> bool:
        return any(self.run.glob("model_state_*.th"))


def _chosen_alike(saved: bytes, config: dict[str, Any]) -> bool:
    from bertmasker_plugin.fitting.recipe import chosen

    try:
        return chosen(json.loads(saved)) == chosen(config)
    except (KeyError, TypeError, ValueError):
        return False


def _lines(reviews: list[Review]) -> bytes:
    rows = ({"text": r.text, "label": r.label, "domain": r.domain} for r in reviews)
    return "".join(json.dumps(row) + "\n" for row in rows).encode()
