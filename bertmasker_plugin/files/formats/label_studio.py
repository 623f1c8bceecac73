"""Label Studio's JSON export, where each task holds its text and people's annotations."""

from collections.abc import Iterator
from typing import Any

from bertmasker_plugin.files.names import ANNOTATION
from bertmasker_plugin.files.table import Cells, Notes

_KEYS = ("annotations", "completions")


def is_task(row: Cells) -> bool:
    """Tells whether `row` is one of Label Studio's tasks."""
    return isinstance(row.get("data"), dict) and any(isinstance(row.get(k), list) for k in _KEYS)


def choices(task: Cells, place: str, notes: Notes) -> Cells:
    """Returns a cell for each question of `task`. A dispute is added to `notes`, at `place`."""
    done = [a for key in _KEYS for a in _objects(task.get(key)) if not a.get("was_cancelled")]
    answers: dict[str, list[Any]] = {}
    for annotation in [a for a in done if a.get("ground_truth")] or done:
        for result in _objects(annotation.get("result")):
            if isinstance(value := result.get("value"), dict) and "start" not in value:
                answer = value.get("choices", value.get("rating"))
                if isinstance(answer, list) and len(answer) == 1:
                    answer = answer[0]
                if answer is not None:
                    answers.setdefault(f"{ANNOTATION}{result.get('from_name')}", []).append(answer)
    disputed = {name for name, votes in answers.items() if votes.count(votes[0]) < len(votes)}
    if disputed:
        notes.add("task whose annotations disagree, read without that answer", place)
    return {name: None if name in disputed else votes[0] for name, votes in answers.items()}


def _objects(items: Any) -> Iterator[Cells]:
    return (item for item in (items if isinstance(items, list) else ()) if isinstance(item, dict))
