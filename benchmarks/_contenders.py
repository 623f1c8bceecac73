"""One contender of speed.py. For each line of input, it does a round and prints its figures."""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import _ours
import _peers
from _workload import E5, PAPER_PIECES, PIECES, Round, Workload


def _equations(work: Workload, *, in_our_precision: bool) -> Round:
    import _equations

    return _equations.training(work, in_our_precision=in_our_precision)


# How to set it up, then the layers that run forward and backward. The last layer of our second
# pass computes [CLS] alone, and does not count. Our halfway pass reads half of the texts, and its
# backward pass leaves out the weights.
CONTENDERS: dict[str, tuple[Callable[[Workload], Round], float, float]] = {
    "paper_peer_fp32": (partial(_equations, in_our_precision=False), 24, 24),
    "paper_peer_in_our_precision": (partial(_equations, in_our_precision=True), 24, 24),
    "paper_ours": (partial(_ours.training, "mdsc"), 23 + 11 / 2, 23 + 11 / 4),
    "paper_earlier": (partial(_ours.training, "mdsc"), 23 + 11 / 2, 23 + 11 / 4),
    "train_peer": (partial(_peers.training, E5, dropout=0), 12, 12),
    "train_tuned": (partial(_peers.training, E5, dropout=0, sort=True, trained_layers=6), 12, 6),
    "train_recommended": (partial(_ours.training, "recommended"), 12, 6),
    "train_two_pass": (partial(_ours.training, "two_pass"), 23, 11),
    "train_fast": (partial(_ours.training, "fast"), 13, 6),
    "predict_peer": (partial(_peers.prediction, sort=False), 12, 0),
    "predict_sorted": (partial(_peers.prediction, sort=True), 12, 0),
    "predict_tuned_int8": (_peers.onnx_prediction, 12, 0),
    "predict_recommended": (partial(_ours.prediction, "recommended"), 12, 0),
    "predict_command": (_ours.command_prediction, 12, 0),
    "predict_with_words": (partial(_ours.prediction, "recommended", contributions=True), 12, 0),
    "predict_two_pass": (partial(_ours.prediction, "two_pass"), 23, 0),
    "predict_fast": (partial(_ours.prediction, "two_pass", second_pass_layers=2), 13, 0),
    "predict_export_fp32": (partial(_ours.export_prediction, "fp32.onnx"), 12, 0),
    "predict_export_int8": (partial(_ours.export_prediction, "int8.onnx"), 12, 0),
}


def set_up(name: str, work: Workload) -> Callable[[], dict[str, float]]:
    if name == "texts":
        work.prepare()
        return dict
    if name == "models":
        _ours.prepare(work)
        _peers.prepare(work)
        return dict
    if name == "matmul":
        from bertmasker_plugin.experiments.speed import matmul_gflops

        return lambda: {"gflops": matmul_gflops()}

    build, forward, backward = CONTENDERS[name]
    one_round, rows = build(work), work.rows(training=backward > 0)
    width, most = (768, PAPER_PIECES) if name.startswith("paper") else (384, PIECES)
    lengths = [min(row["pieces"], most) for row in rows]
    # A backward pass is two products for each forward one.
    flop = sum(pieces * (24 * width**2 + 4 * width * pieces) for pieces in lengths)

    def timed() -> dict[str, float]:
        start = time.perf_counter()
        one_round()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return {
            "seconds": time.perf_counter() - start,
            "texts": len(rows),
            "gflop": flop * (forward + 2 * backward) / 1e9,
            "peak_mb": peak / (1 << 20 if sys.platform == "darwin" else 1 << 10),
        }

    return timed


if __name__ == "__main__":
    # The libraries' own output goes to the log.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    measure = set_up(sys.argv[1], Workload(Path(sys.argv[2]), **json.loads(sys.argv[3])))
    print("{}", file=answers)
    for _ in sys.stdin:
        print(json.dumps(measure()), file=answers)
