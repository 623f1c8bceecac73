"""Which runs a table needs."""

import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any

from bertmasker_plugin.data import fdu_mtl, jsonnet
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.experiments.catalogue import (
    COMPARED_WITH,
    PAIRS,
    PROBE,
    SETTINGS,
    TABLES,
    Row,
    paper_figure,
)
from bertmasker_plugin.experiments.runs import Run
from bertmasker_plugin.text import PROBE_VIEWS


@dataclass(frozen=True)
class Plan:
    folder: Path
    size: str
    seeds: list[int]
    domains: list[str]
    split: str
    added: list[Row]
    override: str
    """Jsonnet that is added to every config."""
    results: Path | None = None
    """The folder of published runs."""

    def rows(self, table: str) -> list[Row]:
        return TABLES[table] + self.added

    def parts(self, table: str) -> list[str]:
        """Returns what a table averages over: domains, or pairs of a source and a target."""
        return list(self._pairs) if table == PAIRS else self.domains

    @cached_property
    def is_on_benchmark(self) -> bool:
        """Whether the override leaves the data to FDU-MTL, for which the paper has figures."""
        config = self._config(TABLES["table4"][0], {"seed": self.seeds[0]})
        paths = (config.get(f"{split}_data_path") for split in ("train", "validation", "test"))
        return all(map(fdu_mtl.is_named, filter(None, paths)))

    def paper_figure(self, table: str, column: str, domains: list[str]) -> float | None:
        """Returns the paper's figure for `domains`, or None if it has none for this data."""
        return paper_figure(table, column, domains) if self.is_on_benchmark else None

    @property
    def _pairs(self) -> dict[str, tuple[str, str]]:
        return {"-to-".join(pair): pair for pair in permutations(self.domains, 2)}

    def runs(self, table: str, row: Row, seed: int) -> list[Run]:
        """Returns the runs that one seed of a table's row needs."""
        runs = self._runs(table, row, seed)
        # The other tables need the masked words, which are not published.
        if self.results is not None and table in COMPARED_WITH:
            for run in runs:
                run.evidence = self.results / "-".join(run.folder.relative_to(self.folder).parts)
        return runs

    def _runs(self, table: str, row: Row, seed: int) -> list[Run]:
        if table == PAIRS:
            return [
                replace(self._run(row, seed, name, source=source, target=target), part=name)
                for name, (source, target) in self._pairs.items()
            ]
        if table in SETTINGS:
            return [self._run(row, seed, table, SETTINGS[table])]
        if table == "table3":
            return [self._run(row, seed, f"to-{name}", target=name) for name in self.domains]
        if row.per_domain:
            return [self._run(row, seed, name, domain=name) for name in self.domains]
        if table == "table6":
            return [self.probe(row, seed, view) for view in PROBE_VIEWS]
        return [self._run(row, seed, "")]

    def probe(self, row: Row, seed: int, view: str) -> Run:
        """Returns the run that trains a domain probe on a `view` of the row's masked texts."""
        masker = self._run(row, seed, "")
        path = str(masker.predictions("train").absolute())
        return Run(
            self.folder / self.size / row.name / f"probe-{view}" / f"seed-{seed}",
            # The paths are set last, since an override may name other data for the masker.
            lambda: (
                self._config(PROBE, {"seed": seed, "view": view})
                | {"train_data_path": path, "validation_data_path": None, "test_data_path": None}
            ),
            kind=PROBE.name,
            minutes=PROBE.minutes_at(self.size),
            masker=masker,
        )

    def _run(self, row: Row, seed: int, variant: str, setting: str = "", **fields: str) -> Run:
        return Run(
            self.folder / self.size / row.name / variant / f"seed-{seed}",
            lambda: self._config(row, {"seed": seed, **fields}, setting),
            kind=row.name,
            minutes=row.minutes_at(self.size),
        )

    def _config(self, row: Row, fields: dict[str, Any], setting: str = "") -> dict[str, Any]:
        hidden_fields = ", ".join(f"{key}:: {json.dumps(value)}" for key, value in fields.items())
        source = jsonnet.importing(row.config)
        code = (
            f"{source} {{ size:: '{self.size}', {hidden_fields}, {setting} }} + ({self.override})"
        )
        variables = {k: v for k, v in os.environ.items() if (k + v).isprintable()}
        try:
            config = jsonnet.evaluate(code, variables)
        except RuntimeError as error:
            problem = " ".join(str(error).split())
            raise InputError(f"{row.config}: {problem}. Correct it, or --override.") from None
        held_out = config.get("dataset_reader", {}).get("held_out_domain")
        # A list is the override's own choice of domains to leave out and to predict.
        follows_target = held_out == fields.get("target") or (
            isinstance(held_out, list) and "target" not in fields
        )
        if config.get("pytorch_seed") != fields["seed"] or not follows_target:
            raise InputError(
                f"{row.config}: it does not follow the seed and the target that the table sets. "
                "Build it on a shipped config, and set neither."
            )
        return config
