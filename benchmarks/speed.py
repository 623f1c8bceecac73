"""Our speed and memory beside a plain transformer classifier's, on texts of FDU-MTL.

Each contender lives in a process of its own, and they take turns. Run it on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import _commands
from _commands import spread
from tabulate import tabulate

HERE = Path(__file__).parent
# The first of each group is the default peer, and the second the tuned one.
GROUPS = {
    "paper": ["paper_peer_fp32", "paper_peer_in_our_precision", "paper_ours"],
    "recipe": ["train_peer", "train_tuned", "train_recommended", "train_two_pass", "train_fast"],
    "prediction": [
        "predict_peer",
        "predict_tuned_int8",
        "predict_sorted",
        "predict_recommended",
        "predict_command",
        "predict_with_words",
        "predict_two_pass",
        "predict_fast",
        "predict_export_fp32",
        "predict_export_int8",
    ],
}
WHOLE_COMMANDS = {
    "commands": _commands.predicting,
    "export": _commands.exporting,
    "latency": _commands.latencies,
}


class Contender:
    def __init__(self, name: str, args: argparse.Namespace) -> None:
        self.name, self.rounds = name, list[dict[str, float]]()
        settings = {key: getattr(args, key) for key in ("texts", "bf16", "compile")}
        command = [sys.executable, str(HERE / "_contenders.py"), name, str(args.folder)]
        self._log = args.folder / f"{name}.log"
        earlier = {"PYTHONPATH": str(args.earlier)} if name == "paper_earlier" else {}
        start = time.perf_counter()
        with self._log.open("w") as log:
            self._process: Any = subprocess.Popen(
                [*command, json.dumps(settings)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | earlier,
            )
        self._answer()
        self.start_up = time.perf_counter() - start

    def run(self) -> dict[str, float]:
        print(file=self._process.stdin, flush=True)
        return self._answer()

    def close(self) -> None:
        self._process.communicate()

    def _answer(self) -> dict[str, float]:
        if not (line := self._process.stdout.readline()):
            sys.exit(f"{self.name} failed. See {self._log}")
        return json.loads(line)


def once(name: str, args: argparse.Namespace) -> dict[str, float]:
    contender = Contender(name, args)
    figures = contender.run()
    contender.close()
    return figures


def compare(names: list[str], args: argparse.Namespace, gflops: float) -> str:
    contenders = [Contender(name, args) for name in names]
    # The first round is a warm-up.
    for _ in range(1 + args.rounds):
        for contender in contenders:
            contender.rounds.append(contender.run())
    rows = []
    rates = [[r["texts"] / r["seconds"] for r in c.rounds[1:]] for c in contenders]
    for contender, contender_rates in zip(contenders, rates, strict=True):
        contender.close()
        ratios = [[a / b for a, b in zip(contender_rates, peer, strict=True)] for peer in rates[:2]]
        share = median(r["gflop"] / r["seconds"] for r in contender.rounds[1:]) / gflops
        figures = [f"{share:.0%}", f"{contender.rounds[-1]['peak_mb']:.0f}"]
        rows.append([contender.name, spread(contender_rates, 1), *map(spread, ratios), *figures])
        rows[-1].append(f"{contender.start_up:.1f}")
    header = ["", "Texts a second", "Times the peer", "Times the tuned", "Of matmul", "Peak MB"]
    return tabulate(rows, [*header, "Start, s"], "github", disable_numparse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="*", choices=[*GROUPS, *WHOLE_COMMANDS], help="default: all"
    )
    parser.add_argument("--without", nargs="+", default=[], help="contenders to leave out")
    parser.add_argument("--student", type=Path, help="a distilled export, for `commands`")
    parser.add_argument("--earlier", type=Path, help="a checkout of another version, for `paper`")
    parser.add_argument("--folder", type=Path, default=Path("runs/speed"), help="keeps the models")
    parser.add_argument("--texts", type=int, default=128, help="a round; prediction takes twice")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bf16", action="store_true", help="for the trainings of `recipe`")
    parser.add_argument("--compile", action="store_true", help="for every training")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    chosen = [*GROUPS, *WHOLE_COMMANDS] if args.only is None else args.only

    if args.earlier:
        GROUPS["paper"].append("paper_earlier")

    once("texts", args)
    if set(chosen) - {"paper", "recipe"}:
        once("models", args)
    gflops = once("matmul", args)["gflops"]
    print(f"Matrix multiplication at its fastest: {gflops:.0f} GFLOP/s. Median (least to most).")
    for group in chosen:
        table = (
            WHOLE_COMMANDS[group](args)
            if group in WHOLE_COMMANDS
            else compare([name for name in GROUPS[group] if name not in args.without], args, gflops)
        )
        print(f"\n{table}", flush=True)


if __name__ == "__main__":
    main()
