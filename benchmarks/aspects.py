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


def matched(predicted: list[dict[str, Any]], labelled: list[dict[str, Any]]) -> int:
    """Returns how many phrases overlap a labelled one of their own, without being much longer."""
    taken: set[int] = set()
    for phrase in predicted:
        candidates = (
            n
            for n, target in enumerate(labelled)
            if n not in taken
            if max(target["start"], phrase["start"]) < min(target["end"], phrase["end"])
            if len(phrase["text"]) - 10 <= 2 * (target["end"] - target["start"])
        )
        taken.update(list(candidates)[:1])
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

    (plain, plain_time), (with_aspects, aspects_time) = timed(False), timed(True)
    hits = sum(
        matched(record["aspects"], labelled)
        for record, labelled in zip(with_aspects, truth, strict=True)
    )
    claimed, wanted = sum(len(record["aspects"]) for record in with_aspects), sum(map(len, truth))
    print(f"Finding: F1 {2 * hits / (claimed + wanted):.1%}", end=", ")
    print(f"precision {hits / claimed:.1%}, recall {hits / wanted:.1%}")
    print(f"Cost: {aspects_time / plain_time:.2f} plain predictions, in processor time")

    given, _ = timed(
        [[(target["start"], target["end"]) for target in labelled] for labelled in truth]
    )
    results = [
        (
            {other["label"] for other in labelled} >= set(POLES),
            *(max(POLES, key=x["probs"].__getitem__) == target["label"] for x in (judged, whole)),
        )
        for labelled, record, whole in zip(truth, given, plain, strict=True)
        for target, judged in zip(labelled, record["aspects"], strict=True)
        if target["label"] in POLES
    ]
    for name, subset in (("all", results), ("in mixed texts", [row for row in results if row[0]])):
        _, ours, by_text = map(fmean, zip(*subset, strict=True))
        print(f"Judging {len(subset)} phrases, {name}: {ours:.1%}; by the whole text {by_text:.1%}")


if __name__ == "__main__":
    main()
