"""The processor time and the memory of `fit` and of `report`, beside an earlier release's.

Further arguments go to `fit`. Run it with OMP_NUM_THREADS=1.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bertmasker_plugin.files.columns import Options
from bertmasker_plugin.files.review_files import open_reviews

_MAIN = "import sys; from bertmasker_plugin.commands import main; sys.exit(main(sys.argv[1:]))"


def measured(checkout: Path, *arguments: object) -> tuple[float, float]:
    """Returns the seconds and the peak gigabytes of a command of the package in `checkout`."""
    command = [sys.executable, "-c", _MAIN, *map(str, arguments)]
    quiet = subprocess.DEVNULL
    # The package is imported as Python starts, before the working folder is on the path.
    env = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    process = subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"In {checkout}, this failed: bertmasker {' '.join(command[3:])}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def steps(checkout: Path, file: Path, options: list[str]) -> Iterator[tuple[float, float]]:
    with TemporaryDirectory() as scratch:
        model, edited = Path(scratch, "model"), Path(scratch, "topics.csv")
        report = ["report", model, file, "-o", Path(scratch, "report.html"), "--force"]
        yield measured(checkout, "fit", file, "-o", model, *options)
        yield measured(checkout, *report)
        yield measured(checkout, *report, "--no-reviews")
        edited.write_bytes(
            (model / "topic-list.csv").read_bytes() + b"noisy fan,hums all night\r\n"
        )
        yield measured(checkout, *report, "--topic-list", edited)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--earlier", type=Path, help="a checkout of that release")
    parser.add_argument("--peer", action="store_true", help="also time BERTopic and DistilBERT")
    parser.add_argument("--steps", type=int, default=4, help="1 times `fit` alone")
    args, options = parser.parse_known_args()
    checkouts = filter(None, (Path(__file__).parent.parent, args.earlier))
    runs = [steps(checkout, args.file.resolve(), options) for checkout in checkouts]
    names = ("fit", "report", "report with other options", "report with an edited list")
    ours = {}
    for name, (seconds, gigabytes), *earlier in zip(names[: args.steps], *runs, strict=False):
        ratios = (f"; earlier {own:.0f} s, {own / seconds:.1f} times as long" for own, _ in earlier)
        print(f"{name}: {seconds:.1f} s, {gigabytes:.1f} GB{''.join(ratios)}", flush=True)
        ours[name] = seconds
    # Last, since a command's peak of memory counts that of this process.
    if args.peer:
        from _assembled import seconds_for

        with open_reviews([args.file], Options(label_column="none")) as files:
            peer = seconds_for([row.review.text for row in files.rows() if row.review.has_text])
        print(f"BERTopic and DistilBERT: {peer:.0f} s, {peer / ours['fit']:.1f} times as long")


if __name__ == "__main__":
    main()
