"""The table `masks`: the audit of each masker, which the paper does not have."""

import json
from functools import partial
from typing import Any

from bertmasker_plugin.data.lexicons import load_word_list
from bertmasker_plugin.data.reading import ReviewReader
from bertmasker_plugin.experiments.formats import Cell, Figure, Table
from bertmasker_plugin.experiments.mask_audit import (
    Figures,
    audit,
    domain_affinities,
    masked_texts,
    scores_in,
)
from bertmasker_plugin.experiments.plan import Plan
from bertmasker_plugin.experiments.results import collect
from bertmasker_plugin.experiments.runs import Run
from bertmasker_plugin.text import GATES, WORD_LISTS
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.reviews import find_domain

_READER_KEYS = (
    *("text_columns", "label_column", "domain_column", "label_map", "label_scale"),
    *("drop_neutral", "encoding", "verify_checksums"),
)
_MASKERS = ("unmasked", "random", "counting", "model")
_HEADINGS = ("Mask score", "Words masked, %", *(f"Probe: {name}" for name in _MASKERS))


def masks(plan: Plan) -> list[Table]:
    """Returns the table of each gate's mask score, mask rate and probe accuracies.

    The private gate is scored as if its words were hidden, since it too should find the domain's.
    """
    lines: list[list[Cell]] = []
    for row in plan.rows("masks"):
        runs_of = partial(plan.runs, "masks", row)
        results = collect(runs_of, plan.seeds, plan.split)
        audits = [_audit(runs_of(seed)[0], plan) for seed in results.by_seed]
        for gate in GATES:
            columns = zip(*(_columns(audited.get(gate)) for audited in audits), strict=True)
            cells: list[Cell] = ["undefined" if None in own else Figure(own) for own in columns]
            cells = cells or [results.missing] * len(_HEADINGS)
            lines.append([row.name, gate, results.status, *cells])
    return [Table("masks", ["Masker", "Gate", "Seeds", *_HEADINGS], lines)]


def scores_of(run: Run, plan: Plan) -> dict[str, float | None]:
    """Returns the mask score of each gate, as entries of `metrics.json`."""
    return {f"{plan.split}_{name}": score for name, score in scores_in(_audit(run, plan)).items()}


def _audit(run: Run, plan: Plan) -> dict[str, Figures]:
    with run.predictions(plan.split).open("rb") as lines:
        given = (r for r in map(json.loads, lines) if r["domain_source"] in ("given", "new"))
        texts = masked_texts((find_domain(r["domain"], plan.domains), r) for r in given)
    reader = run.config["dataset_reader"]
    entries = [word for name in WORD_LISTS for word in load_word_list(reader.get(name))]
    columns = {key: reader[key] for key in _READER_KEYS if key in reader}
    # Every labelled training row, whatever the run was allowed to read.
    training_rows = list(ReviewReader(**columns).labelled_reviews(run.data_path("train")))
    return audit(texts, Constraints(entries, punctuation=True), domain_affinities(training_rows))


def _columns(figures: Figures | None) -> list[Any]:
    if figures is None:
        return [None] * len(_HEADINGS)
    shares = [figures["mask_rate"], *map(figures["probe"].get, _MASKERS)]
    return [figures["score"], *(share and 100 * share for share in shares)]
