"""A model's topics, and BERTopic's, beside the categories that people gave the same reviews.

Each line of the file has `text`, and `opinions`, a list of `topic` and `verdict`. For the peer,
`pip install bertopic` in an environment that also has this package.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from bertmasker_plugin.files.topic_list import read_topic_list
from bertmasker_plugin.insights.predictor import load_for_files
from bertmasker_plugin.insights.topics.clauses import clauses_of
from bertmasker_plugin.text.language import MULTILINGUAL_ENCODER, needs_multilingual
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.topic import Topic

Verdicts = dict[str, dict[int, set[str]]]
"""By topic and review."""
_MATCHED_TOPICS = 20


def gathered(mentions: list[tuple[str, int, str]]) -> Verdicts:
    verdicts: Verdicts = defaultdict(lambda: defaultdict(set))
    for topic, review, verdict in mentions:
        verdicts[topic][review].add(verdict)
    return verdicts


def as_categories(found: Verdicts, truth: Verdicts) -> Verdicts:
    """Gives each of the largest topics the category of most of its reviews, if a third have it."""
    mentions = []
    for topic in sorted(found, key=lambda name: (-len(found[name]), name))[:_MATCHED_TOPICS]:
        shared = Counter({name: len(found[topic].keys() & truth[name].keys()) for name in truth})
        category, count = shared.most_common(1)[0]
        if 3 * count >= len(found[topic]):
            mentions += [(category, n, own) for n, some in found[topic].items() for own in some]
    return gathered(mentions)


def f1(found: set[tuple[str, int]], truth: set[tuple[str, int]]) -> float:
    return 200 * len(found & truth) / max(len(found) + len(truth), 1)


def scores(found: Verdicts, truth: Verdicts) -> dict[str, float]:
    ours, theirs = (
        {(topic, n): some for topic, by_review in side.items() for n, some in by_review.items()}
        for side in (found, truth)
    )
    requests = {pair for pair, some in ours.items() if some == {"request"}}
    blamed = (
        {pair for pair, some in side.items() if some & {"negative", "mixed"}} - requests
        for side in (ours, theirs)
    )
    one_sided = (pair for pair in ours if theirs.get(pair) in ({"negative"}, {"positive"}))
    return {
        "finding": f1(set(ours), set(theirs)),
        "mean over topics": fmean(
            f1({(name, n) for n in found[name]}, {(name, n) for n in truth[name]}) for name in truth
        ),
        "complaints": f1(*blamed),
        "judging": 100 * fmean([ours[pair] == theirs[pair] for pair in one_sided] or [0]),
    }


def by_model(
    path: Path, reviews: list[Review], topics: list[Topic] | None
) -> tuple[Verdicts, float]:
    """Returns the mentions, and the processor's seconds for them. The model's topics are unused."""
    model, start = load_for_files(path, "cpu"), time.process_time()
    records = model.predict_reviews(reviews)
    print(f"A plain prediction takes {time.process_time() - start:.1f} s")
    model.topic_model, start = None, time.process_time()
    mentions = model.find_mentions(
        reviews, records, topics, [], is_fitting=True, offers=False
    ).mentions
    found = [(m.topic, n, m.verdict) for n, own in enumerate(mentions) for m in own if m.topic]
    return gathered(found), time.process_time() - start


def by_bertopic(
    reviews: list[Review], topics: list[Topic] | None, *, by_clause: bool
) -> tuple[Verdicts, float]:
    """Its defaults, on our sentence encoder, with up to 30 topics and no outliers. No verdicts."""
    from _assembled import ENGLISH_ENCODER, bertopic

    start = time.process_time()
    numbers, texts = zip(
        *(
            (n, text)
            for n, review in enumerate(reviews)
            for text in ([c.text for c in clauses_of(review)] if by_clause else [review.text])
        ),
        strict=True,
    )
    phrases = [f"{name}: {description}" for name, description, _ in topics or ()]
    peer = bertopic(
        MULTILINGUAL_ENCODER if needs_multilingual(texts) else ENGLISH_ENCODER,
        nr_topics=None if topics else 31,
        zeroshot_topic_list=phrases or None,
        zeroshot_min_similarity=0.3,
    )
    clusters, _ = peer.fit_transform(list(texts))
    if topics:
        names = {phrase: topic.name for phrase, topic in zip(phrases, topics, strict=True)}
        labels = [names.get(peer.topic_labels_[cluster]) for cluster in clusters]
    else:
        if -1 in clusters:
            clusters = peer.reduce_outliers(list(texts), clusters)
        labels = [str(cluster) if cluster >= 0 else None for cluster in clusters]
    found = [(label, n, "neutral") for label, n in zip(labels, numbers, strict=True) if label]
    return gathered(found), time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model of `fit`, bertopic, or bertopic-by-clause")
    parser.add_argument("file", type=Path)
    parser.add_argument("--topic-list", type=read_topic_list, help="the categories; else discover")
    args = parser.parse_args()
    rows = list(map(json.loads, args.file.read_bytes().splitlines()))
    reviews = [Review(row["text"]) for row in rows]
    truth = gathered(
        [(own["topic"], n, own["verdict"]) for n, row in enumerate(rows) for own in row["opinions"]]
    )
    if is_peer := args.model in ("bertopic", "bertopic-by-clause"):
        found, seconds = by_bertopic(reviews, args.topic_list, by_clause=args.model != "bertopic")
    else:
        found, seconds = by_model(Path(args.model), reviews, args.topic_list)
    figures = scores(found if args.topic_list else as_categories(found, truth), truth)
    shown = list(figures.items())[: 2 if is_peer else None]
    print(*(f"{name} {value:.1f}" for name, value in shown), f"{seconds:.1f} s", sep="; ")


if __name__ == "__main__":
    main()
