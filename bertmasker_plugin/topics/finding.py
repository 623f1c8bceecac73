"""From reviews to their mentions."""

from collections import Counter
from collections.abc import Callable, Sequence

from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.topics.classifier import TopicClassifier, learn
from bertmasker_plugin.topics.clauses import clauses_of
from bertmasker_plugin.topics.encoder import SentenceEncoder
from bertmasker_plugin.topics.mentions import Mention, Topic, TopicResults


def find_mentions(
    reviews: Sequence[Review],
    records: Sequence[Record],
    topics: Sequence[Topic] | TopicClassifier | None,
    *,
    encoder: SentenceEncoder,
    classify: Callable[[list[Review]], list[dict[str, float]]],
    constraints: Constraints,
) -> TopicResults:
    clauses = [(n, c) for n, r in enumerate(reviews) if records[n]["probs"] for c in clauses_of(r)]
    encoded = encoder([clause.text for _, clause in clauses])
    if topics is None:
        words = Counter(w for e in encoded for w in e.words if len(w) > 4)
        common = [word for word, _ in words.most_common() if not constraints.protects([word])[0]]
        topics = [Topic(word) for word in common[:20]]
    classifier = topics if isinstance(topics, TopicClassifier) else learn(topics, encoded, encoder)
    verdicts = classify([Review(clause.text, domain=reviews[n].domain) for n, clause in clauses])
    mentions: list[list[Mention]] = [[] for _ in reviews]
    for (n, clause), scores, probs in zip(
        clauses, classifier.scores(encoded), verdicts, strict=True
    ):
        verdict = max(probs, key=probs.__getitem__)
        names = [t.name for t, score in zip(classifier.topics, scores, strict=True) if score > 0.5]
        for name in names or [None] * (verdict == "negative"):
            mentions[n].append(Mention(name, verdict, clause.start, clause.end, probs[verdict]))
    phrases = {topic.name: [topic.name] for topic in classifier.topics}
    return TopicResults(classifier.topics, mentions, phrases, [], classifier)
