"""A file that `predict` wrote, read again: what is the model's in it, and what is people's."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from bertmasker_plugin.files.columns import is_spelt
from bertmasker_plugin.files.formulas import unguarded
from bertmasker_plugin.files.profile import Profile
from bertmasker_plugin.files.table import Cells, Notes, Table, is_blank
from bertmasker_plugin.text.labels import label_value

PREFIX = "predicted_"
SHEET = "predictions"
SHEET_FIELDS = (
    *("status", "label", "probability", "unsure", "domain_words", "deciding_words"),
    *("domain", "domain_source", "truncated"),
)
JSON_FIELDS = (*SHEET_FIELDS, "probs", "domain_prob", "masked_text", "words")
# Written only on request.
ASPECTS, SENT_ON = "aspects", "sent_on"
COPY = "model_label"
"""`label` again, so that a correction of that column shows."""
ORIGIN_FIELDS = ("source_file", "source_sheet")
_OURS_ALONE = ("domain_words", "deciding_words", "domain_source")
_TELLING = (*_OURS_ALONE, "unsure", COPY)
_CORRECTION = re.compile("correct|fixed|true|gold|manual|human", re.IGNORECASE)


@dataclass(frozen=True)
class Predictions:
    ours: dict[str, list[str]]
    """Each field's columns, the newest first: `predict` may have read its own output."""
    added: list[str]
    """Columns of labels that people added."""

    @property
    def reserved(self) -> set[str]:
        return {*self.added, *(name for own in self.ours.values() for name in own)}

    def correction(self, cells: Cells) -> Any:
        """The label that someone gave in place of the model's, if they did."""
        changed = [
            cells.get(name)
            for name, copy in zip(self.ours["label"], self.ours[COPY], strict=False)
            if label_value(cells.get(name)) != label_value(cells.get(copy))
        ]
        given = (*map(cells.get, self.added), *changed)
        return next((cell for cell in given if not is_blank(cell)), None)

    def given_domain(self, cells: Cells) -> Any:
        """One that the model inferred is a guess too."""
        for name, source in zip(self.ours["domain"], self.ours["domain_source"], strict=False):
            if cells.get(source) != "inferred" and not is_blank(cells.get(name)):
                return cells[name]
        return None


def _columns_of(field: str, columns: Sequence[str]) -> list[str]:
    found = [name for name in columns if re.fullmatch(f"({PREFIX})*{field}", name)]
    return sorted(found, key=len, reverse=True)


def find_predictions(found: Profile) -> Predictions | None:
    """People may have deleted some of our columns."""
    fields = (*JSON_FIELDS, ASPECTS, SENT_ON, COPY)
    every = {field: _columns_of(field, found.names) for field in fields}
    present = {field for field, own in every.items() if own}
    if not present & set(_TELLING) or len(present & {*_TELLING, "status", "probability"}) < 2:
        return None
    runs = max(1, *(len(every[field]) for field in _OURS_ALONE))
    ours = {field: own[:runs] for field, own in every.items()}
    if not ours["probs"]:
        ours |= {field: [] for field in JSON_FIELDS if field not in SHEET_FIELDS}
    taken = {name for own in ours.values() for name in own}
    later = found.names[min(map(found.names.index, taken)) :]
    added = [
        name
        for name, column in found.columns.items()
        if name not in taken and (name in later or _CORRECTION.search(name)) and is_spelt(column)
    ]
    ours |= {field: _columns_of(field, found.names) for field in ORIGIN_FIELDS}
    ours["probs"] = [name for name in found.columns if name.partition(".")[0] in ours["probs"]]
    return Predictions(ours, added)


def restored(table: Table) -> Table:
    """With each cell as it was before a spreadsheet's cell had to hold it."""
    if table.format.startswith(("JSON", "Parquet")):
        return table
    # A workbook of ours has no apostrophes, but one that was saved from our CSV keeps them.
    guards = table.sheet != SHEET

    def original(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        text = unguarded(cell) if guards else cell
        if text.startswith('{"'):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
        return text

    def rows(notes: Notes) -> Iterator[tuple[str, Cells]]:
        for place, cells in table.rows(notes):
            yield place, {unguarded(name): original(cell) for name, cell in cells.items()}

    return replace(table, rows=rows)
