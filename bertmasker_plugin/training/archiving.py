"""Makes `allennlp train` pack our models without their author's paths."""

import json
from functools import wraps
from pathlib import Path
from typing import Any

from allennlp.commands import train

from bertmasker_plugin.files.writing import whole_file
from bertmasker_plugin.stored.archive import ARCHIVE, ASSETS, CONFIG, pack

_archive_model = train.archive_model


@wraps(_archive_model)
def _archive_portably(
    serialization_dir: Any, weights: str = "best.th", include_in_archive: list[str] | None = None
) -> Any:
    run = Path(serialization_dir)
    if not (run / ASSETS / "manifest.json").is_file():
        return _archive_model(run, weights=weights, include_in_archive=include_in_archive)
    # After Ctrl-C, AllenNLP forgets the config's list.
    included = include_in_archive or json.loads((run / CONFIG).read_bytes())["include_in_archive"]
    with whole_file(run / ARCHIVE) as target:
        pack(run, target, weights=run / weights, included=included)
    return str(run / ARCHIVE)


train.archive_model = _archive_portably
