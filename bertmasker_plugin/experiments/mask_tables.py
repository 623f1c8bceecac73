"""Tables 5 and 6, and the confusion matrices of Figure 5."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from statistics import fmean

from bertmasker_plugin.experiments.accuracy_tables import accuracy
from bertmasker_plugin.experiments.catalogue import Row
from bertmasker_plugin.experiments.formats import Cell, Figure, Table
from bertmasker_plugin.experiments.plan import Plan
from bertmasker_plugin.experiments.results import Example, Results, collect, in_domain
from bertmasker_plugin.text import GATES, PROBE_VIEWS

_Measure = Callable[[Sequence[Example]], float]


def _mean(unit: str, name: str) -> _Measure:
    return lambda examples: fmean(example[unit][name] for example in examples)


def _rate(gate: str, among: str) -> _Measure:
    return lambda rows: _mean("pieces", gate)(rows) / (_mean("pieces", among)(rows) or 1)


# A heading, its measure, and the paper's column that it answers to.
_COLUMNS: list[tuple[str, _Measure, str | None]] = [
    *(
        column
        for gate in GATES
        for column in (
            (f"{gate.title()}: words", _mean("words", gate), None),
            (f"{gate.title()}: pieces", _mean("pieces", gate), gate),
            (f"{gate.title()}: of those read", _rate(gate, "read"), None),
            (f"{gate.title()}: of the whole text", _rate(gate, "whole"), f"{gate}_rate"),
        )
    ),
    ("Pieces a text", _mean("pieces", "whole"), "length"),
]


def table5(plan: Plan) -> list[Table]:
    """Returns Table 5: how much each gate masks, by domain."""
    header = ["System", "Domain"]
    for heading, _, paper_column in _COLUMNS:
        header += [heading, *[f"{heading}, paper"] * bool(paper_column and plan.is_on_benchmark)]
    lines: list[list[Cell]] = []
    for row in plan.rows("table5"):
        results = collect(partial(plan.runs, "table5", row), plan.seeds, plan.split)
        for domains in [*([domain] for domain in plan.domains), plan.domains]:
            lines.append([row.name, "all" if domains is plan.domains else domains[0]])
            groups = [
                [in_domain(examples, name) for name in domains]
                for examples in results.by_seed.values()
            ]
            usable = all(group and "pieces" in group[0] for seed in groups for group in seed)
            for _, measure, paper_column in _COLUMNS:
                if groups and usable:
                    lines[-1].append(Figure([measure([*chain(*seed)]) for seed in groups]))
                else:
                    lines[-1].append("no masks" if groups else results.missing)
                if paper_column and plan.is_on_benchmark:
                    figure = (
                        plan.paper_figure("table5", paper_column, domains)
                        if row.name == "mdsc"
                        else None
                    )
                    lines[-1].append(Figure.of(figure))
    return [Table("table5", header, lines)]


def table6(plan: Plan) -> list[Table]:
    """Returns Table 6, the probes' domain accuracy, and their confusion matrices."""
    lines: list[list[Cell]] = []
    matrices = []
    for row in plan.rows("table6"):
        for view in PROBE_VIEWS:
            results = _probe_results(plan, row, view)
            paper_value = (
                plan.paper_figure("table6", view, plan.domains) if row.name == "mdsc" else None
            )
            measured = accuracy(results, plan.domains)
            lines.append([row.name, view, results.status, measured, Figure.of(paper_value)])
            if isinstance(measured, Figure):
                matrices.append(_confusion(f"figure5-{row.name}-{view}", results, plan.domains))
    header = ["Masker", "The probe reads", "Seeds", "Domain accuracy", "Paper"]
    shown = slice(None if plan.is_on_benchmark else -1)
    return [Table("table6", header[shown], [line[shown] for line in lines]), *matrices]


def _probe_results(plan: Plan, row: Row, view: str) -> Results:
    return collect(lambda seed: [plan.probe(row, seed, view)], plan.seeds, plan.split)


def _confusion(name: str, results: Results, domains: Sequence[str]) -> Table:
    """Returns the probe's confusion matrix over all seeds, in per cent of each row's texts."""
    examples = [example for of_seed in results.by_seed.values() for example in of_seed]
    groups = [in_domain(examples, domain) for domain in domains]
    truths = [group[0]["truth"] for group in groups]
    names = truths + sorted({e[key] for e in examples for key in ("truth", "label")} - {*truths})
    lines: list[list[Cell]] = []
    for truth, group in zip(truths, groups, strict=True):
        predicted = Counter(example["label"] for example in group)
        lines.append([truth, *(Figure([100 * predicted[label] / len(group)]) for label in names)])
    return Table(name, ["True domain", *names], lines, is_matrix=True)
