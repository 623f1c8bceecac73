"""A distilled export beside model2vec and fastText, which learn the teacher's labels of its rows.

Run it on an idle machine, after `pip install 'model2vec[train,distill]' fasttext-wheel` in an
environment of its own. `--write-rows` gives the file to distil from, and stops.
"""

import argparse
import csv
import json
import random
import sys
from pathlib import Path
from typing import Any

from _commands import BERTMASKER, seconds, spread, write_csv
from _workload import E5
from tabulate import tabulate

_ROWS, _HELD_OUT, _MOST = 25_000, 1000, 50_000


def train(peer: str, texts: list[str], labels: list[str], path: Path) -> None:
    if peer == "fastText":
        import fasttext

        lines = (
            f"__label__{a} {' '.join(b.split())}\n" for a, b in zip(labels, texts, strict=True)
        )
        path.with_suffix(".txt").write_text("".join(lines), "utf-8")
        settings = {"wordNgrams": 2, "epoch": 25, "lr": 0.5, "dim": 16, "bucket": 500_000}
        model = fasttext.train_supervised(str(path.with_suffix(".txt")), thread=1, **settings)
        model.save_model(str(path))
    else:
        from model2vec.distill import distill
        from model2vec.train import StaticModelForClassification

        model = StaticModelForClassification.from_static_model(model=distill(E5))
        model.fit(texts, labels).to_pipeline().save_pretrained(str(path))


def predict(peer: str, path: Path, source: Path, target: Path) -> None:
    rows = read_csv(source)
    texts = [" ".join(row["text"].split()) for row in rows]
    if peer == "fastText":
        import fasttext

        predicted = fasttext.load_model(str(path)).predict(texts)[0]
        labels = [top_labels[0].removeprefix("__label__") for top_labels in predicted]
    else:
        from model2vec.inference import StaticModelPipeline

        labels = StaticModelPipeline.from_pretrained(path).predict(texts)
    with target.open("w", encoding="utf-8", newline="") as file:
        lines = ([*row.values(), label] for row, label in zip(rows, labels, strict=True))
        csv.writer(file).writerows([[*rows[0], "label"], *lines])


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    from _predictions import predictions
    from _scoring import accuracy, read_split

    from bertmasker_plugin.text.splits import drawn

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write-rows", type=Path, metavar="CSV")
    parser.add_argument("--student", type=Path)
    parser.add_argument("--teacher", type=Path, help="its model.tar.gz")
    parser.add_argument("--taught", type=Path, help="the teacher's .jsonl predictions of the rows")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--folder", type=Path, default=Path("runs/students"))
    args = parser.parse_args()
    taught_rows = read_split("train") + read_split("unlabelled")
    if args.write_rows:
        write_csv(args.write_rows, taught_rows)
        return

    args.folder.mkdir(parents=True, exist_ok=True)
    teacher_labels = {
        r["text"]: r["label"] for r in map(json.loads, args.taught.read_bytes().splitlines())
    }
    texts = [row.text for row in drawn(taught_rows, _MOST)[_HELD_OUT:]]
    scored, target = read_split(args.split), args.folder / "out.csv"
    scored_file = write_csv(args.folder / "scored.csv", scored)
    timed_file = write_csv(
        args.folder / "timed.csv", random.Random(0).sample(read_split("unlabelled"), _ROWS)
    )
    paths = {"student": args.student} | {n: args.folder / n for n in ("model2vec", "fastText")}

    def run(name: str, source: Path) -> float:
        if name == "student":
            return seconds(BERTMASKER, "predict", paths[name], source, "-o", target, "--force")
        return seconds(sys.executable, __file__, "--predict", name, paths[name], source, target)

    answers = {}
    for name, path in paths.items():
        if not path.exists():
            train(name, texts, [teacher_labels[text] for text in texts], path)
        run(name, scored_file)
        answers[name] = read_csv(target)
    rounds = [{name: _ROWS / run(name, timed_file) for name in paths} for _ in range(3)]
    teacher = [record["label"] for record in predictions(args.teacher, args.split)]
    table: list[list[Any]] = [["teacher", accuracy(scored, [teacher])]]
    for name, path in paths.items():
        size = sum(file.stat().st_size for file in (path, *path.glob("*")) if file.is_file())
        score = accuracy(scored, [[row["label"] for row in answers[name]]])
        ratio = spread([rates[name] / rates["student"] for rates in rounds])
        table.append(
            [name, score, spread([rates[name] for rates in rounds], 0), ratio, size // 10**6]
        )
    print(tabulate(table, ["", "Accuracy", "Texts a second", "Times the student", "MB"], "github"))
    for below in (0.6, 0.7, 0.8, 0.9):
        sent = [float(row["probability"]) < below for row in answers["student"]]
        pairs = zip(sent, teacher, answers["student"], strict=True)
        combined = accuracy(
            scored, [[label if unsure else row["label"] for unsure, label, row in pairs]]
        )
        print(f"Below {below}, {sum(sent) / len(sent):.1%} go on to the teacher: {combined}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--predict"]:
        predict(sys.argv[2], *map(Path, sys.argv[3:]))
    else:
        main()
