"""A model's aspects beside people's labels, and what they cost.

Each line of the file has `text`, `domain` and `aspects`, a list of `start`, `end` and `label`.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import bertmasker_plugin
from bertmasker_plugin.text.anchors import POLES


def matched(found: list[dict[str, Any]], labelled: list[dict[str, Any]]) -> int:
    """A phrase must overlap a labelled one of its own, and be not much longer."""
    taken: set[int] = set()
    for phrase in found:
        fitting = (
            n
            for n, own in enumerate(labelled)
            if n not in taken
            if max(own["start"], phrase["start"]) < min(own["end"], phrase["end"])
            if len(phrase["text"]) - 10 <= 2 * (own["end"] - own["start"])
        )
        taken.update(list(fitting)[:1])
    return len(taken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path)
    args = parser.parse_args()
    rows = list(map(json.loads, args.file.read_bytes().splitlines()))
    texts, domains, truth = ([row[key] for row in rows] for key in ("text", "domain", "aspects"))
    model = bertmasker_plugin.load(args.model)

    def timed(aspects: Any) -> tuple[list[dict[str, Any]], float]:
        start = time.process_time()
        return model.predict(texts, domains, aspects=aspects), time.process_time() - start

    (plain, plain_time), (found, found_time) = timed(False), timed(True)
    hits = sum(matched(record["aspects"], own) for record, own in zip(found, truth, strict=True))
    claimed, wanted = sum(len(record["aspects"]) for record in found), sum(map(len, truth))
    print(f"Finding: F1 {2 * hits / (claimed + wanted):.1%}", end=", ")
    print(f"precision {hits / claimed:.1%}, recall {hits / wanted:.1%}")
    print(f"Cost: {found_time / plain_time:.2f} plain predictions, in processor time")

    given, _ = timed([[(own["start"], own["end"]) for own in labelled] for labelled in truth])
    results = [
        (
            {other["label"] for other in labelled} >= set(POLES),
            *(max(POLES, key=x["probs"].__getitem__) == own["label"] for x in (judged, whole)),
        )
        for labelled, record, whole in zip(truth, given, plain, strict=True)
        for own, judged in zip(labelled, record["aspects"], strict=True)
        if own["label"] in POLES
    ]
    for name, some in (("all", results), ("in mixed texts", [own for own in results if own[0]])):
        _, ours, by_text = map(fmean, zip(*some, strict=True))
        print(f"Judging {len(some)} phrases, {name}: {ours:.1%}; by the whole text {by_text:.1%}")


if __name__ == "__main__":
    main()
