"""What a run on FDU-MTL leaves for others to score again, without its texts or its weights."""

import csv
import io
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from bertmasker_plugin.data import fdu_mtl
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.experiments.runs import PUBLISHED_PREDICTIONS, Run
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.stored.archive import without_paths
from bertmasker_plugin.text.reviews import Review

_COLUMNS = ("domain", "line", "label", "probability")
_OPPOSITE = {"negative": "positive", "positive": "negative"}


def publish(run: Run, folder: Path, more_metrics: dict[str, Any]) -> None:
    """Writes the run's config, metrics and logs, and its predictions for the test split."""
    trained = run.archive.parent
    metrics = json.loads((trained / "metrics.json").read_bytes()) | more_metrics
    for name, content in (("config", without_paths(run.config)), ("metrics", metrics)):
        write_whole(folder / f"{name}.json", (json.dumps(content, indent=2) + "\n").encode())
    for log in filter(Path.is_file, (trained / "gates.csv", trained / "epochs.csv")):
        write_whole(folder / log.name, log.read_bytes())
    rows = sorted(
        (own["domain"], int(own["id"].rpartition(":")[2]), own["label"], own["probs"][own["label"]])
        for own in map(json.loads, run.predictions("test").read_bytes().splitlines())
    )
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([_COLUMNS, *rows])
    # Last, since this file says that the run is published.
    write_whole(folder / PUBLISHED_PREDICTIONS, text.getvalue().encode())


def published_records(folder: Path) -> Iterator[dict[str, Any]]:
    """Yields what an accuracy table needs of each prediction. The benchmark gives the truth."""
    path, (tested, trained) = folder / PUBLISHED_PREDICTIONS, _benchmark()
    seen: list[Review] = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        for number, row in enumerate(csv.DictReader(file), start=2):
            try:
                domain, line, label, probability = (row[name] for name in _COLUMNS)
                review = tested[f"{domain}.task.test:{line}"]
                probs = {label: float(probability), _OPPOSITE[label]: 1 - float(probability)}
            except (KeyError, TypeError, ValueError):
                raise InputError(
                    f"{path}, line {number}: no prediction for a line of FDU-MTL's test split. "
                    f"Restore the file, whose columns are {', '.join(_COLUMNS)}."
                ) from None
            seen.append(review)
            record = {"id": review.id, "domain": domain, "domain_source": "given", "label": label}
            yield record | {
                "probs": probs,
                "truth": review.label,
                "unseen": review.text not in trained,
            }
    domains = {review.domain for review in seen}
    wanted = [name for name, review in tested.items() if review.domain in domains]
    if sorted(review.id for review in seen) != sorted(wanted):
        raise InputError(f"{path}: lines of its domains are missing or repeated. Restore the file.")


@cache
def _benchmark() -> tuple[dict[str, Review], set[str]]:
    """Returns the test rows by their ids, and the training texts."""
    tested = {review.id: review for review in fdu_mtl.read_split("test")}
    return tested, {review.text for review in fdu_mtl.read_split("train")}
