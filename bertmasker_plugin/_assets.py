"""The `assets` folder of a run: what makes its archive load with no network and no lexicon."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.text.files import write_whole

FOLDER = "assets"
FORMAT_VERSION = 1


class Assets:
    """Builds each asset once, saves it in the run's folder, and from then on reads it there."""

    def __init__(self, serialization_dir: str | Path | None, *, encoder: str) -> None:
        self._folder = None if serialization_dir is None else Path(serialization_dir, FOLDER)
        manifest = self.get("manifest", lambda: {"format": FORMAT_VERSION, "encoder": encoder})
        if manifest["format"] > FORMAT_VERSION:
            raise InputError(
                f"This model has format {manifest['format']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade bertmasker_plugin."
            )
        if manifest["encoder"] != encoder:
            raise InputError(
                f"The config names two encoders, {manifest['encoder']} and {encoder}. Give "
                "dataset_reader, validation_dataset_reader and model the same `encoder`."
            )

    def get(self, name: str, build: Callable[[], Any]) -> Any:
        if self._folder is None:
            return build()
        path = self._folder / f"{name}.json"
        if not path.is_file():
            write_whole(path, json.dumps(build()).encode())
        return json.loads(path.read_bytes())

    def word_list(self, source: str, load: Callable[[str], list[str]]) -> list[str]:
        # Keyed by source, so that a run's two readers may use different lists.
        digest = hashlib.sha256(source.encode()).hexdigest()[:12]
        saved = self.get(f"words-{digest}", lambda: {"source": source, "words": load(source)})
        return saved["words"]


def run_config(serialization_dir: str | Path | None) -> dict[str, Any]:
    """The config of the run in this folder, overrides included, or nothing."""
    if serialization_dir is None or not (path := Path(serialization_dir, "config.json")).is_file():
        return {}
    return json.loads(path.read_bytes())
