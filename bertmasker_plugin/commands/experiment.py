"""`bertmasker experiment`: trains what a table of the paper needs, and writes the table."""

import argparse
import os
import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.commands.fit import seed
from bertmasker_plugin.errors import InputError, require_allennlp
from bertmasker_plugin.experiments.catalogue import (
    BEYOND_THE_PAPER,
    DOMAINS,
    PAIRED_DOMAINS,
    PAIRS,
    SIZES,
    TABLES,
    Row,
)
from bertmasker_plugin.terminal import quiet_libraries, say

if TYPE_CHECKING:
    from bertmasker_plugin.experiments.formats import Table
    from bertmasker_plugin.experiments.plan import Plan


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "experiment", "Train for a table of the paper.")
    add = parser.add_argument
    add(
        "tables",
        nargs="+",
        choices=[*TABLES, "all"],
        metavar="TABLE",
        help="table2 to 6, masks, all of these, few_labels, pairs or three_epochs",
    )
    add("-o", "--output", type=Path, default=Path("runs/paper"), help="default: %(default)s")
    add("--size", choices=SIZES, default="full", help="default: %(default)s")
    add("--seeds", type=seed, nargs="+", default=[13], help="default: 13")
    add("--targets", nargs="+", metavar="DOMAIN", help="the domains shown; default: all 16")
    add("--rows", nargs="+", metavar="NAME", help="train only these rows")
    add("--add", type=Path, nargs="+", default=[], metavar="CONFIG", help="more rows")
    add("--split", choices=["dev", "test"], default="test", help="default: %(default)s")
    add("--override", default="{}", metavar="JSONNET", help="is added to every config")
    add(
        "--results",
        type=Path,
        metavar="DIR",
        help="publish each run's evidence there, and count the runs that it holds as finished",
    )
    add("--include-package", action="append", default=[], metavar="NAME", help="as in AllenNLP")
    add(
        "--dry-run", action="store_true", help="train nothing; give the time, and the tables so far"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    require_allennlp()
    from bertmasker_plugin.experiments import running

    plan = _plan(args)
    wanted = {*args.tables, *(TABLES.keys() - BEYOND_THE_PAPER if "all" in args.tables else ())}
    tables = [name for name in TABLES if name in wanted]
    rows = [(table, row) for table in tables for row in plan.rows(table)]
    if unknown := set(args.rows or []) - {row.name for _, row in rows}:
        known = ", ".join(dict.fromkeys(row.name for _, row in rows))
        raise InputError(f"There is no row {', '.join(sorted(unknown))}. The rows are {known}.")
    rows = [(table, row) for table, row in rows if args.rows is None or row.name in args.rows]
    # Seed by seed, so that a whole table stands early.
    runs = {
        needed.folder: needed
        for seed in plan.seeds
        for table, row in rows
        for table_run in plan.runs(table, row, seed)
        for needed in (table_run.masker, table_run)
        if needed is not None
    }.values()
    todo = [table_run for table_run in runs if not table_run.is_finished(plan.split)]
    for table_run in todo if args.dry_run else runs:
        table_run.check_unchanged()
        table_run.data_path(plan.split)
    print(f"{len(runs) - len(todo)} of {len(runs)} runs are finished.", flush=True)
    if todo:
        print(running.expected_time(todo, runs))

    failed = []
    if not args.dry_run:
        # Copied before `quiet_libraries` changes it, so that each training logs its progress.
        environment, packages = dict(os.environ), args.include_package
        with quiet_libraries():
            for package in packages:
                import_module("allennlp.common.util").import_module_and_submodules(package)
            failed = running.carry_out(todo, plan.split, packages, environment, say)
    if plan.results is not None:
        _publish(plan, rows)
    _write_tables(plan, tables)
    if failed:
        raise InputError(f"{len(failed)} of the runs failed. The same command tries them again.")


def _plan(args: argparse.Namespace) -> "Plan":
    from bertmasker_plugin.experiments.plan import Plan
    from bertmasker_plugin.text.reviews import find_domain

    used_names = {row.name for rows in TABLES.values() for row in rows} | {"tables"}
    for config in args.add:
        if not config.is_file():
            raise InputError(f"{config}: no such file. Give --add a Jsonnet config.")
        if config.stem in used_names:
            raise InputError(f"{config}: there is a row {config.stem} already. Rename the file.")
        used_names.add(config.stem)
    named = args.targets or (PAIRED_DOMAINS if PAIRS in args.tables else DOMAINS)
    if PAIRS in args.tables and (len(set(args.tables)) > 1 or len(set(named)) < 2):
        raise InputError(f"Run {PAIRS} by itself, and with two --targets or more.")
    domains = [find_domain(name, DOMAINS) or name for name in named]
    # An override may bring other data, with other domains.
    for name in (name for name in domains if name not in DOMAINS):
        if args.override == "{}" or not re.fullmatch(r"\w[\w &+.-]*", name):
            raise InputError(f"There is no domain {name!r}. Choose from {', '.join(DOMAINS)}.")
    seeds, domains = list(dict.fromkeys(args.seeds)), list(dict.fromkeys(domains))
    added = [Row(config, minutes=()) for config in args.add]
    plan = Plan(
        args.output, args.size, seeds, domains, args.split, added, args.override, args.results
    )
    if args.results and not (args.split == "test" and plan.is_on_benchmark):
        raise InputError("--results is for FDU-MTL's test split alone. Leave it out.")
    if args.results and args.results.is_file():
        raise InputError(f"{args.results} is a file. Give --results a folder.")
    return plan


def _publish(plan: "Plan", rows: list[tuple[str, Row]]) -> None:
    runs = (
        own for table, row in rows for seed in plan.seeds for own in plan.runs(table, row, seed)
    )
    for own in runs:
        if own.evidence and not own.is_published and own.is_finished(plan.split):
            own.check_unchanged()
            with quiet_libraries():
                from bertmasker_plugin.experiments import evidence, mask_scores

                evidence.publish(own, own.evidence, mask_scores.scores_of(own, plan))
            say(f"Wrote {own.evidence}")


def _masks(plan: "Plan") -> list["Table"]:
    # Only this table loads AllenNLP's reader.
    with quiet_libraries():
        from bertmasker_plugin.experiments.mask_scores import masks

        return masks(plan)


def _write_tables(plan: "Plan", names: list[str]) -> None:
    from bertmasker_plugin.experiments import formats, mask_tables
    from bertmasker_plugin.experiments.accuracy_tables import accuracy_tables

    folder = plan.folder / plan.size / "tables" / plan.split
    caption = (
        f"Size {plan.size}, {plan.split} split, {len(plan.domains)} domains. Mean and standard "
        f"deviation over the finished seeds of {', '.join(map(str, plan.seeds))}."
    )
    if plan.is_on_benchmark and set(names).difference(BEYOND_THE_PAPER):
        caption += " The paper's figures are for its full size and the test split."
    mask_builders = {"table5": mask_tables.table5, "table6": mask_tables.table6, "masks": _masks}
    for name in names:
        tables = mask_builders[name](plan) if name in mask_builders else accuracy_tables(plan, name)
        for table in tables:
            formats.write_table(table, folder, caption)
        # Table 5 is too wide for a terminal.
        if name != "table5":
            print(f"\n{name}\n{formats.markdown(tables[0])}")
    print(f"\nWrote the tables to {folder}")
