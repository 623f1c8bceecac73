"""Time and peak memory of `bertmasker predict`, as the file grows."""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

SAMPLES = Path(__file__).parent.parent / "fixtures/reviews/train.jsonl"


def write_reviews(path: Path, rows: int) -> None:
    samples = cycle(map(json.loads, SAMPLES.read_bytes().splitlines()))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "category", "review"])
        # The number makes every text new, so that no cache can help.
        writer.writerows(
            [n, s["domain"], f"{s['text']} {n}"] for n, s in enumerate(islice(samples, rows))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    args, options = parser.parse_known_args()
    first = None
    for rows in args.rows:
        with TemporaryDirectory() as folder:
            source, target = Path(folder, "in.csv"), Path(folder, "out.csv")
            write_reviews(source, rows)
            command = [Path(sys.executable).with_name("bertmasker"), "predict", args.model, source]
            start = time.monotonic()
            process = subprocess.Popen(
                [*map(str, command), "-o", str(target), *options], stdout=sys.stderr
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds, megabytes = time.monotonic() - start, usage.ru_maxrss / 1024
            if status:
                sys.exit("The command failed.")
            with target.open(encoding="utf-8-sig", newline="") as file:
                written = sum(1 for _ in csv.reader(file)) - 1
        first = first or (seconds, megabytes)
        print(
            f"{rows:,} rows in, {written:,} out: {seconds:.0f} s ({seconds / first[0]:.1f} times "
            f"the first), {megabytes:.0f} MB ({megabytes / first[1]:.2f} times)"
        )


if __name__ == "__main__":
    main()
