"""The `assets` folder of a run: what makes its archive load with no network and no lexicon."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.stored.archive import ASSETS, FORMAT_VERSION, check_format, word_list_asset

_sealed = ContextVar("sealed", default=False)


@contextmanager
def sealed() -> Iterator[None]:
    """Makes a missing asset an error, so that an archive cannot cause a download or a read."""
    token = _sealed.set(True)
    try:
        yield
    finally:
        _sealed.reset(token)


class Assets:
    """Builds each asset once, saves it in the run's folder, and from then on reads it there.

    Without `serialization_dir` nothing is saved. All users of a folder must name the same
    `encoder`.
    """

    def __init__(self, serialization_dir: str | Path | None, *, encoder: str | None) -> None:
        self._folder = None if serialization_dir is None else Path(serialization_dir, ASSETS)
        manifest = self.get("manifest", lambda: {"format": FORMAT_VERSION, "encoder": encoder})
        check_format(manifest["format"])
        if manifest["encoder"] != encoder:
            raise InputError(
                f"The config names two encoders, {manifest['encoder']} and {encoder}. Give "
                "dataset_reader, validation_dataset_reader and model the same `encoder`."
            )

    def get(self, name: str, build: Callable[[], Any]) -> Any:
        """Returns the asset `name`. If it is not saved yet, `build` makes it, as a JSON value."""
        if self._folder is None:
            return build()
        path = self._folder / f"{name}.json"
        if not path.is_file():
            if _sealed.get():
                raise FileNotFoundError(f"it lacks {ASSETS}/{path.name}")
            write_whole(path, json.dumps(build()).encode())
        return json.loads(path.read_bytes())

    def has(self, name: str) -> bool:
        return self._folder is not None and (self._folder / f"{name}.json").is_file()

    @property
    def temperature(self) -> float:
        """The divisor of the logits, which is 1 unless `bertmasker fit` has set it."""
        return self.get("calibration", lambda: {"temperature": 1.0})["temperature"]

    @property
    def explainer(self) -> list[list[float]] | None:
        """The explainer's weights, or None if the run fitted none."""
        return self.get("explainer", list) if self.has("explainer") else None

    def word_list(self, source: str, load: Callable[[str], list[str]]) -> list[str]:
        """Returns the saved copy of the word list `source`, which `load` reads the first time."""
        # Keyed by source, so that a run's two readers may use different lists.
        saved = self.get(word_list_asset(source), lambda: {"source": source, "words": load(source)})
        return saved["words"]


def save_temperature(run: Path, temperature: float) -> None:
    write_whole(
        run / ASSETS / "calibration.json", json.dumps({"temperature": temperature}).encode()
    )


def save_explainer(run: str | Path, weights: list[list[float]]) -> None:
    write_whole(Path(run, ASSETS, "explainer.json"), json.dumps(weights).encode())


def run_config(serialization_dir: str | Path | None) -> dict[str, Any]:
    """Returns the config of the run in this folder, overrides included, or nothing."""
    if serialization_dir is None or not (path := Path(serialization_dir, "config.json")).is_file():
        return {}
    return json.loads(path.read_bytes())
