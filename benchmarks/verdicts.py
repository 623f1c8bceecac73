"""How right is a model that `fit` makes of some texts alone? People's labels give the score."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas
from sklearn.metrics import f1_score

import bertmasker_plugin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="JSON Lines with text and label")
    parser.add_argument("--classes")
    parser.add_argument("--encoder")
    args = parser.parse_args()
    for path in args.files:
        rows = pandas.read_json(path, lines=True)
        with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            model = bertmasker_plugin.fit(
                rows[["text"]], folder, classes=args.classes, encoder=args.encoder
            )
            predicted = model.predict_table(rows["text"], contributions=False)
        labels, verdicts = rows["label"], predicted["label"].fillna("")
        shares = {
            "accuracy": (labels == verdicts).mean(),
            "macro_f1": f1_score(labels, verdicts, labels=labels.unique(), average="macro"),
            "neutral": (labels == "neutral").mean(),
            "called_neutral": (verdicts == "neutral").mean(),
            "unsure": predicted["unsure"].mean(),
            "unreadable": (predicted["unsure_reason"] == "language").mean(),
        }
        figures = {name: round(100 * float(share), 1) for name, share in shares.items()}
        print(path.name, json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
