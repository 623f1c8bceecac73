"""Scores the 15 largest points of a `points.csv` against the problems that people gave the texts.

Each line of the labelled file has `text` and `problem`, in the order that `fit` read. A point means
the problem of the text that its name is from. Of two with one meaning, only the larger is recalled.
`bertopic` in place of the file scores that peer, with each topic's first representative text.
"""

import argparse
import json
from pathlib import Path

import pandas

from bertmasker_plugin.text.reviews import words_key

_READ = 15


def by_bertopic(texts: list[str]) -> pandas.DataFrame:
    from _assembled import bertopic

    peer = bertopic().fit(texts)
    rows = [
        (row, peer.get_representative_docs(topic)[0])
        for row, topic in enumerate(peer.topics_, start=1)
        if topic >= 0
    ]
    return pandas.DataFrame(rows, columns=["row", "point"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", type=Path)
    parser.add_argument("labelled", type=Path)
    args = parser.parse_args()
    texts = pandas.DataFrame(map(json.loads, args.labelled.read_bytes().splitlines()))
    is_peer = args.points == Path("bertopic")
    made = (
        by_bertopic(list(texts["text"]))
        if is_peer
        else pandas.read_csv(args.points, encoding="utf-8-sig")
    )
    made = made.join(texts.set_axis(texts.index + 1), on="row")
    largest = sorted(made.groupby("point"), key=lambda pair: -len(pair[1]))[:_READ]
    right, recalled = 0, dict[str, int]()
    for name, rows in largest:
        sources = rows[[words_key(str(name)) in words_key(text) for text in rows["text"]]]
        for problem in sources["problem"].mode()[:1]:
            right += (hits := int((rows["problem"] == problem).sum()))
            recalled.setdefault(problem, hits)
    precision = right / sum(len(rows) for _, rows in largest)
    recall = sum(recalled.values()) / len(texts)
    f1 = 2 * precision * recall / (precision + recall)
    print(f"F1 {f1:.1%}; precision {precision:.1%}; recall {recall:.1%}")


if __name__ == "__main__":
    main()
