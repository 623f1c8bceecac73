"""Tables 2, 3 and 4, and those that ask whether masks pay."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from bertmasker_plugin.experiments.catalogue import BEYOND_THE_PAPER, COMPARED_WITH
from bertmasker_plugin.experiments.formats import Cell, Figure, Table
from bertmasker_plugin.experiments.paired import paired_difference
from bertmasker_plugin.experiments.plan import Plan
from bertmasker_plugin.experiments.results import Example, Results, collect, in_domain


def accuracy_tables(plan: Plan, name: str) -> list[Table]:
    """Returns the table `name` twice: as a summary, and by domain."""
    results = {
        row.name: collect(partial(plan.runs, name, row), plan.seeds, plan.split)
        for row in plan.rows(name)
    }
    baselines, domains = COMPARED_WITH[name], plan.parts(name)

    def paper(system: str, among: list[str]) -> Cell:
        return Figure.of(plan.paper_figure(name, system, among))

    summary: list[list[Cell]] = [
        [
            system,
            system_results.status,
            accuracy(system_results, domains),
            accuracy(system_results, domains, only_unseen=True),
            *(
                "" if system == other else _difference(system_results, results[other], domains)
                for other in baselines
            ),
            _log_loss(system_results, domains),
        ]
        for system, system_results in results.items()
    ]
    # Table 4 has averages alone.
    in_paper = [s for s in results if any(paper(s, [domain]) != "" for domain in domains)]
    header = ["Domain"]
    by_domain: list[list[Cell]] = [[domain] for domain in domains]
    for system, system_results in results.items():
        header += [system, *[f"{system}, paper"] * (system in in_paper)]
        for cells, domain in zip(by_domain, domains, strict=True):
            cells.append(accuracy(system_results, [domain]))
            cells += [paper(system, [domain])] * (system in in_paper)
    columns = ["System", "Seeds", "Accuracy", "Unseen texts"]
    columns += [*(f"Less {other} (95%)" for other in baselines), "Log loss"]
    if plan.is_on_benchmark and name not in BEYOND_THE_PAPER:
        columns.append("Paper")
        for cells, system in zip(summary, results, strict=True):
            cells.append(paper(system, domains))
    return [Table(name, columns, summary), Table(f"{name}-domains", header, by_domain)]


def accuracy(results: Results, domains: Sequence[str], *, only_unseen: bool = False) -> Cell:
    """Returns each seed's mean accuracy over `domains`.

    With `only_unseen`, texts that are also in the training data do not count.
    """
    if not results.by_seed:
        return results.missing
    means = []
    for examples in results.by_seed.values():
        counted = [example for example in examples if example["unseen"] or not only_unseen]
        groups = [in_domain(counted, domain) for domain in domains]
        if not all(groups):
            return "no texts"
        means.append(100 * fmean(fmean(example["hit"] for example in group) for group in groups))
    return Figure(means)


def _log_loss(results: Results, domains: Sequence[str]) -> Cell:
    """Returns each seed's mean loss a text, which chance moves less than it does the accuracy."""
    seeds = [
        [example["loss"] for domain in domains for example in in_domain(examples, domain)]
        for examples in results.by_seed.values()
    ]
    return Figure(list(map(fmean, seeds)), digits=3) if seeds and all(seeds) else ""


def _difference(ours: Results, theirs: Results, domains: Sequence[str]) -> str:
    """Returns the paired difference in accuracy, over the seeds that both systems finished."""
    if not (seeds := sorted(ours.by_seed.keys() & theirs.by_seed.keys())):
        return ""

    def ordered(examples: list[Example]) -> list[Example]:
        return [example for domain in domains for example in in_domain(examples, domain)]

    sides = [ordered(results.by_seed[seed]) for results in (ours, theirs) for seed in seeds]
    if not sides[0] or len({tuple((e["key"], e["truth"]) for e in side) for side in sides}) > 1:
        return "other texts"
    hits = 100.0 * np.array([[example["hit"] for example in side] for side in sides])
    keys = np.array([example["key"] for example in sides[0]])
    return paired_difference(hits[: len(seeds)] - hits[len(seeds) :], keys)
