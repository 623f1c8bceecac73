"""Is it better to label the reviews that the model is least sure of, or random ones?

An export is 2,000 training texts of FDU-MTL. The model is fitted without labels, then with those
that each order asks for first, and is scored on the development split.
"""

import argparse
import random
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from _scoring import accuracy, read_split
from labels import Recipe

from bertmasker_plugin.analysis.paired import paired_difference

SIZES = (50, 100, 200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="intfloat/e5-small-v2")
    parser.add_argument("--seeds", type=int, nargs="+", default=[13, 1, 2])
    parser.add_argument("--cache", type=Path, default=Path("runs/states.sqlite"))
    args = parser.parse_args()
    recipe, scored = Recipe(args.encoder, args.cache), read_split("dev")
    pool = random.Random(0).sample(read_split("train"), 3000)
    runs: dict[tuple[int, str], list[list[str]]] = {}
    for seed in args.seeds:
        rows = random.Random(seed).sample(pool, 2000)
        guess = recipe.guess([replace(row, label=None) for row in rows])
        sure = guess(recipe._summarise([row.text for row in rows])).softmax(dim=1).amax(dim=1)
        doubted = [rows[n] for n in sure.argsort()]
        mixed = list(dict.fromkeys(chain(*zip(rows, doubted, strict=True))))
        for size in (0, *SIZES):
            for name, order in {"random": rows, "mixed": mixed, "least sure": doubted}.items():
                found = recipe.predict(recipe.teach(guess, order[:size]), scored)
                runs.setdefault((size, name), []).append(found)

    truth, domains = ([getattr(row, key) for row in scored] for key in ("label", "domain"))
    for (size, name), seeds in runs.items():
        lead = 100.0 * (np.array(seeds) == truth) - 100.0 * (
            np.array(runs[size, "random"]) == truth
        )
        difference = paired_difference(lead, np.array(domains))
        print(f"{size} labels, {name}: {accuracy(scored, seeds)}; less random {difference}")


if __name__ == "__main__":
    main()
