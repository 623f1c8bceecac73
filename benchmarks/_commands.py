"""Whole commands for speed.py, from their start to their end."""

import argparse
import csv
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from tabulate import tabulate

HERE = Path(__file__).parent
BERTMASKER = Path(sys.executable).with_name("bertmasker")
# Each for under a minute.
_ROWS, _STUDENT_ROWS = 640, 25_000


def spread(values: list[float], digits: int = 2) -> str:
    """Returns the median of the values, followed by their range."""
    return "{1:.{0}f} ({2:.{0}f} to {3:.{0}f})".format(
        digits, median(values), min(values), max(values)
    )


def seconds(*command: Any, **settings: Any) -> float:
    """Returns how long the command takes. `settings` go to `subprocess.run`."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return time.perf_counter() - start


def write_csv(path: Path, reviews: Sequence[Any]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("domain", "text"), *((r.domain, r.text) for r in reviews)])
    return path


def predicting(args: argparse.Namespace) -> str:
    """Times prediction from CSV to CSV. The pipeline's rate leaves out its start."""
    from _scoring import read_split

    reviews = random.Random(0).sample(read_split("unlabelled"), _STUDENT_ROWS)
    models = {"archive": args.folder / "recommended"}
    models |= {graph: args.folder / "export" / graph for graph in ("fp32.onnx", "int8.onnx")}
    models |= {"student": args.student} if args.student else {}
    rows = {name: _STUDENT_ROWS if name == "student" else _ROWS for name in ("pipeline", *models)}
    files = {n: write_csv(args.folder / f"{n}.csv", reviews[:n]) for n in set(rows.values())}
    rates: dict[str, list[float]] = {name: [] for name in rows}
    target = args.folder / "out.csv"
    for _ in range(args.rounds):
        seconds(sys.executable, HERE / "_peers.py", files[_ROWS], target)
        rates["pipeline"].append(_ROWS / float(target.with_suffix(".seconds").read_text()))
        for name, model in models.items():
            elapsed = seconds(
                BERTMASKER, "predict", model, files[rows[name]], "-o", target, "--force"
            )
            rates[name].append(rows[name] / elapsed)
    table = [
        [name, rows[name], spread(system_rates, 1)]
        + [
            spread([a / b for a, b in zip(system_rates, rates[peer], strict=True)])
            for peer in ("pipeline", "archive")
        ]
        for name, system_rates in rates.items()
    ]
    header = ["", "Rows", "Texts a second", "Times the pipeline", "Times the archive"]
    return tabulate(table, header, "github")


def exporting(args: argparse.Namespace) -> str:
    """Times one export of the default recipe, on e5-small."""
    folder = args.folder.absolute()
    target = ["-o", folder / "timed-export", "--force"]
    return f"{seconds(BERTMASKER, 'export', folder / 'recommended', *target):.0f} seconds"


def latencies(args: argparse.Namespace) -> str:
    """Times the commands that should answer at once."""
    script = "import sys, bertmasker_plugin; bertmasker_plugin.load(sys.argv[1]).predict(['Fine'])"
    commands: dict[str, list[Any]] = {
        "bertmasker --help": [BERTMASKER, "--help"],
        "inspect, 160 rows": [BERTMASKER, "inspect", HERE.parent / "fixtures/reviews/train.jsonl"],
        "first prediction of an export": [sys.executable, "-c", script, args.folder / "export"],
    }
    table = [
        [name, spread([seconds(*command) for _ in range(5)])] for name, command in commands.items()
    ]
    return tabulate(table, ["", "Seconds"], "github")
