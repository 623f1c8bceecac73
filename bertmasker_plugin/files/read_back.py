"""A file that `predict` wrote, read again: what is the model's in it, and what is people's."""

import re
from collections.abc import Iterator, Sequence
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
    *("domain", "domain_source", "truncated", "unsure_reason"),
)
JSON_FIELDS = (*SHEET_FIELDS, "probs", "domain_prob", "masked_text", "words")
# Written only on request.
ASPECTS, SENT_ON = "aspects", "sent_on"
COPY = "model_label"
"""`label` again, so that a correction of that column shows."""
ORIGIN_FIELDS = ("source_file", "source_sheet")
_UNUSUAL_FIELDS = ("domain_words", "deciding_words", "domain_source")
_SIGNATURE = (*_UNUSUAL_FIELDS, "unsure", COPY)
_CORRECTION = re.compile("correct|fixed|true|gold|manual|human", re.IGNORECASE)


@dataclass(frozen=True)
class Predictions:
    """The columns of such a file, by who filled them."""

    written: dict[str, list[str]]
    """Each field's columns, the newest first: `predict` may have read its own output."""
    added: list[str]
    """Columns of labels that people added."""

    @property
    def reserved(self) -> set[str]:
        return {*self.added, *(name for columns in self.written.values() for name in columns)}

    def correction(self, cells: Cells) -> Any:
        """Returns the label that someone gave the row `cells` in place of the model's, if any."""
        changed = [
            cells.get(name)
            for name, copy in zip(self.written["label"], self.written[COPY], strict=False)
            if label_value(cells.get(name)) != label_value(cells.get(copy))
        ]
        given = (*map(cells.get, self.added), *changed)
        return next((cell for cell in given if not is_blank(cell)), None)

    def given_domain(self, cells: Cells) -> Any:
        """Returns the domain of the row `cells`, unless the model inferred it."""
        for name, source in zip(
            self.written["domain"], self.written["domain_source"], strict=False
        ):
            if cells.get(source) != "inferred" and not is_blank(cells.get(name)):
                return cells[name]
        return None


def _columns_of(field: str, columns: Sequence[str]) -> list[str]:
    matching = [name for name in columns if re.fullmatch(f"({PREFIX})*{field}", name)]
    return sorted(matching, key=len, reverse=True)


def find_predictions(profile: Profile) -> Predictions | None:
    """Recognises the output of `predict` in `profile`, though some columns may be deleted."""
    fields = (*JSON_FIELDS, ASPECTS, SENT_ON, COPY)
    every = {field: _columns_of(field, profile.names) for field in fields}
    present = {field for field, columns in every.items() if columns}
    if not present & set(_SIGNATURE) or len(present & {*_SIGNATURE, "status", "probability"}) < 2:
        return None
    runs = max(1, *(len(every[field]) for field in _UNUSUAL_FIELDS))
    written = {field: columns[:runs] for field, columns in every.items()}
    if not written["probs"]:
        written |= {field: [] for field in JSON_FIELDS if field not in SHEET_FIELDS}
    taken = {name for columns in written.values() for name in columns}
    later = profile.names[min(map(profile.names.index, taken)) :]
    added = [
        name
        for name, column in profile.columns.items()
        if name not in taken and (name in later or _CORRECTION.search(name)) and is_spelt(column)
    ]
    written |= {field: _columns_of(field, profile.names) for field in ORIGIN_FIELDS}
    written["probs"] = [
        name for name in profile.columns if name.partition(".")[0] in written["probs"]
    ]
    return Predictions(written, added)


def restored(table: Table) -> Table:
    """Returns `table` without the apostrophes that kept its cells from being formulas."""
    # Our workbooks have none, but one that was saved from our CSV keeps them.
    if table.format.startswith(("JSON", "Parquet")) or table.sheet == SHEET:
        return table

    def rows(notes: Notes) -> Iterator[tuple[str, Cells]]:
        for place, cells in table.rows(notes):
            texts = {name: unguarded(cell) for name, cell in cells.items() if isinstance(cell, str)}
            yield place, {unguarded(name): cell for name, cell in (cells | texts).items()}

    return replace(table, rows=rows)
