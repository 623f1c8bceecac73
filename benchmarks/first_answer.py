"""How many times as long as `predict` does `fit` take, with its report, on the sample reviews?"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory


def seconds(folder: str, *arguments: str) -> float:
    command, start = Path(sys.executable).with_name("bertmasker"), time.perf_counter()
    subprocess.run([command, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    ratios = []
    with TemporaryDirectory() as folder:
        seconds(folder, "samples", "reviews")
        for _ in range(parser.parse_args().rounds):
            fit = seconds(folder, "fit", "reviews", "-o", "mine", "--force")
            predict = seconds(folder, "predict", "mine", "reviews", "-o", "out.csv", "--force")
            print(f"fit {fit:.1f} s, predict {predict:.1f} s", flush=True)
            ratios.append(fit / predict)
    print(f"{statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
