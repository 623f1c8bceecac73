"""SetFit (Tunstall et al. 2022) on the labelled rows that labels.py draws.

Run it in an environment of its own, with this package and `pip install setfit 'transformers<5'`.
"""

import argparse
import time
from tempfile import TemporaryDirectory

from _scoring import accuracy, read_split
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from bertmasker_plugin.data.selection import first_per_domain, labelled_shuffled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=int, help="a domain")
    parser.add_argument("--encoder", default="intfloat/e5-small-v2")
    parser.add_argument("--prefix", default="query: ")
    parser.add_argument("--pieces", type=int, default=256)
    parser.add_argument("--steps", type=int, default=100, help="of 16 pairs")
    parser.add_argument("--seeds", type=int, nargs="+", default=[13, 1, 2])
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    args = parser.parse_args()

    scored, runs, start = read_split(args.split), [], time.perf_counter()
    for seed in args.seeds:
        shuffled = labelled_shuffled(read_split("train"), seed)
        rows = list(first_per_domain(shuffled, labelled=args.labels, unlabelled=0))
        data = {"text": [args.prefix + r.text for r in rows], "label": [r.label for r in rows]}
        model = SetFitModel.from_pretrained(args.encoder)
        model.model_body.max_seq_length = args.pieces
        with TemporaryDirectory() as folder:
            settings = TrainingArguments(
                folder, max_steps=args.steps, seed=seed, report_to="none", save_strategy="no"
            )
            Trainer(model, settings, Dataset.from_dict(data)).train()
        runs.append(list(model.predict([args.prefix + review.text for review in scored])))
    minutes = (time.perf_counter() - start) / 60 / len(runs)
    print(f"{args.labels} labels, {args.split}: {accuracy(scored, runs)}; {minutes:.1f} min a run")


if __name__ == "__main__":
    main()
