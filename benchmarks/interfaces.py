"""The processor time of each command and each Python call, on the first rows of a CSV file.

The file has the columns `text` and `domain`. Only `fit` and the second report find any readings.
Run it with OMP_NUM_THREADS=1.
"""

import argparse
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas
from fitting import measured

import bertmasker_plugin

CHECKOUT = Path(__file__).parent.parent


def time_all(rows: pandas.DataFrame, folder: Path) -> None:
    file, model, archive = folder / "rows.csv", folder / "model", folder / "bare.tar.gz"
    rows.to_csv(file, index=False)

    def command(name: str, *arguments: object) -> None:
        seconds, gigabytes = measured(CHECKOUT, *name.split()[:1], *arguments)
        print(f"{len(rows):,} rows, {name}: {seconds:.1f} s, {gigabytes:.1f} GB", flush=True)

    def call(name: str, work: Callable[[], object]) -> None:
        start = time.process_time()
        work()
        print(f"{len(rows):,} rows, {name}: {time.process_time() - start:.1f} s", flush=True)

    command("inspect", file)
    command("fit", file, "-o", model)
    shutil.copy(model / "model.tar.gz", archive)
    command("report of new texts", archive, file, "-o", folder / "new.html")
    command("report after fit", model, file, "-o", folder / "first.html")
    command("report again", model, file, "-o", folder / "second.html", "--no-reviews")
    command("predict", archive, file, "-o", folder / "predicted.csv")
    command("mask", archive, file, "-o", folder / "masked.csv")
    command("export", model, "-o", folder / "export")
    loaded, columns = bertmasker_plugin.load(archive), (rows["text"], rows["domain"])
    call("predict_table()", lambda: loaded.predict_table(*columns))
    call("topics() after fit", lambda: bertmasker_plugin.load(model).topics(*columns))
    call("fit()", lambda: bertmasker_plugin.fit(rows, folder / "from-python"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, default=200)
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        time_all(pandas.read_csv(args.file, nrows=args.rows), Path(folder))


if __name__ == "__main__":
    main()
