"""Topics of model-written reviews, by a real sentence encoder and known verdicts."""

import os
from collections import Counter
from itertools import product
from unittest.mock import patch

import pytest

from bertmasker_plugin.insights.topics import finding, reading
from bertmasker_plugin.insights.topics.classifier import TopicClassifier
from bertmasker_plugin.insights.topics.kept import TopicModel
from bertmasker_plugin.insights.topics.points import verdict_of
from bertmasker_plugin.insights.topics.stance import stance_of
from bertmasker_plugin.insights.topics.terms import Vocabulary
from bertmasker_plugin.stored.topics import dump_topics, parse_topics
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.topic import Lists, Point, Topic
from tests.helpers import MINILM
from tests.insights.topics.keywords import by_keywords, records_of

LIST = [
    Topic("Installation", "setting up, mounting"),
    Topic("Picture", "image, colours, sharpness"),
    Topic("Money", "price, cost"),
    Topic("Support", "customer service, staff"),
]
THINGS = ["battery", "charger", "delivery", "courier", "price", "zipper"]
FORMS = ["The {} is awful", "What a great {}", "A terrible {}, sadly", "I found the {} lovely"]
ASIDES = ["I love this backpack.", "This backpack is awful.", "We got it from Zentrix last week."]
REVIEWS = [
    Review(f"{form.format(thing)}. {ASIDES[n % 3]}", domain="Zentrix Backpack, 40H Battery")
    for n, (thing, form) in enumerate(product(THINGS, FORMS))
]


@pytest.fixture(scope="module")
def find():
    with patch.dict(os.environ, BERTMASKER_TOPIC_ENCODER=MINILM):
        encoder = TopicModel.pretrained(-1, multilingual=False).encoder

    def find(reviews, topics=None, records=None, *, kept=None, points=None, classify=by_keywords):
        reviews = [Review(text) if isinstance(text, str) else text for text in reviews]
        return finding.find_mentions(
            reviews,
            records or records_of(reviews, classify),
            Lists(topics, points),
            kept=kept,
            is_fitting=kept is None,
            encoder=encoder,
            classify=classify,
            constraints=Constraints([], punctuation=False),
        )

    return find


def told(results):
    return [[mention[:2] for mention in own] for own in results.mentions]


def test_each_clause_has_its_own_topic_and_verdict(find):
    texts = {
        "Easy to install, but the picture is awful": [
            ("Installation", "positive"),
            ("Picture", "negative"),
        ],
        "Great. Great. Great. The employee on the helpline was rude.": [("Support", "negative")],
        "Please make it cheaper": [("Money", "request")],
        "Please add fingerprint login": [(None, "request")],
        "The strap broke at the buckle": [(None, "negative")],
        "Terrible, awful product.": [],
        "The hero died in the late chapters": [],
        "": [],
    }
    results = find(list(texts), LIST)
    assert dict(zip(texts, told(results), strict=True)) == texts
    assert results.topics == LIST
    assert results.mentions[0][1][2:4] == (21, 41)
    assert results.phrases["Picture"] == ["picture"]


def test_topics_are_discovered_and_the_product_is_none(find):
    results = find(REVIEWS)
    descriptions = sorted(sorted(topic.description.split(", ")) for topic in results.topics)
    assert descriptions == [["battery", "charger"], ["courier", "delivery"], ["price"], ["zipper"]]
    assert Counter(map(tuple, told(results)))[(("zipper", "negative"),)] == 2


def test_a_pasted_complaint_makes_no_topic(find):
    pasted = ["The hinge on the trolley broke off at once"] * 40
    assert find([*REVIEWS, *pasted]).topics == find(REVIEWS).topics


def test_the_list_can_be_given_back_renamed_or_kept(find):
    first = find(REVIEWS)
    assert find(REVIEWS, first.topics).mentions == first.mentions
    kept = TopicClassifier.from_json(parse_topics(dump_topics(first.classifier.as_json())))
    assert told(find(REVIEWS[:3], kept=kept)) == told(first)[:3]
    names = {topic.name: f"Team {n}" for n, topic in enumerate(first.topics)}
    renamed = find(REVIEWS, [Topic(names[name], words) for name, words, _ in first.topics])
    assert told(renamed) == [[(names[t], verdict) for t, verdict in own] for own in told(first)]


def test_complaints_that_fit_no_topic_are_offered(find):
    more = ["The zipper broke within days", "Its zipper is not sturdy"]
    results = find([*REVIEWS, *more], [Topic("Power", "battery, charger"), *LIST[2:]])
    offered = {topic.name: count for topic, count in results.offered}
    assert offered["zipper"] == 4
    assert not offered.keys() & {"battery", "price", "backpack"}


def test_a_topic_is_found_that_no_review_had_before(find):
    kept = find(REVIEWS, LIST).classifier
    assert told(find(["The picture is awful"], kept=kept)) == [[("Picture", "negative")]]


def test_the_order_of_the_rows_changes_nothing_and_all_are_read(find, monkeypatch):
    monkeypatch.setattr(finding, "_STUDIED_CLAUSES", 20)
    monkeypatch.setattr(reading, "_CLAUSES_AT_ONCE", 7)
    topics = [Topic(thing) for thing in THINGS]
    mentions = told(find(REVIEWS, topics))
    assert mentions == told(find(REVIEWS[::-1], topics))[::-1]
    assert all(THINGS[n // len(FORMS)] in dict(own) for n, own in enumerate(mentions))


def test_a_review_in_a_language_that_the_model_cannot_read_has_no_mentions(find):
    (record,) = records_of([Review("The picture is awful")])
    records = [record, record | {"unsure_reason": "language"}]
    assert told(find(["The picture is awful"] * 2, LIST, records)) == [
        [("Picture", "negative")],
        [],
    ]


@pytest.mark.parametrize("texts", [[], [""], ["👎"], ["good", "good"]])
def test_next_to_no_text_gives_no_topics(find, texts):
    assert find(texts)[:2] == ([], [[] for _ in texts])


LEAKS = [
    "The lid leaks, terrible",
    "Awful, water leaks from the lid",
    "The lid is not tight and leaks",
]
LATE = ["The parcel did not arrive on time", "My parcel did not arrive", "Parcel not arrived yet"]
NAMED = [
    "Jessica was rude on the phone",
    "Rude answer on the phone",
    "So rude on the phone, 555 0199",
]
BLAME = ["I will not buy this again", "I would not buy it again", "Do not buy it ever again"]


def made(results):
    return [[mention.topic for mention in own] for own in results.made]


def test_a_point_is_concrete_said_by_several_and_named_by_no_person(find):
    texts = [*LEAKS, *LATE, *NAMED, *BLAME, "The strap broke"]
    names = made(find([*texts, *REVIEWS]))[: len(texts)]
    leaks, late, rude, *rest = (names[n : n + 3] for n in range(0, len(texts), 3))
    assert [len(set(map(tuple, own))) for own in (leaks, late, rude)] == [1, 1, 1]
    assert "leaks" in leaks[0][0] and late[0][0] in LATE and rude[0] == [NAMED[1]]
    assert rest == [[[]] * 3, [[]]]


def test_the_english_lexicon_tags_no_word_of_another_language():
    encoder = TopicModel.pretrained(-1, multilingual=False).encoder

    def nouns(text):
        reviews = [Review(f"{text} {n}") for n in range(3)]
        read = reading.read_all(reviews, records_of(reviews, by_keywords), encoder, by_keywords)
        return Vocabulary(list(read), encoder, Constraints([], punctuation=False)).nouns()

    assert nouns("stale bread, rude waiter") == {"bread", "waiter"}
    assert nouns("pan duro, camarero grosero, comida fría") == set()


def test_a_fact_that_leans_a_little_to_praise_is_none():
    fact, praise = ({"negative": 1 - p, "positive": p} for p in (0.8, 0.99))
    assert verdict_of(stance_of("London to Sydney", fact)) == "neutral"
    assert verdict_of(stance_of("The crew were lovely", praise)) == "positive"


def test_a_points_own_words_count_it_in_a_long_review(find):
    wordings = ("They cancelled my flight", "The flight was cancelled", "Our flight got cancelled")
    points = [Point("Cancelled", wordings=wordings)]
    aside = "The lounge was lovely. " * 20
    texts = [
        f"{aside}Awful to learn by text at the hotel that our flight home from Rome was cancelled",
        f"{aside}Awful to learn by text at the hotel that our flight home from Rome was full",
    ]
    assert made(find(texts, kept=find(REVIEWS).classifier, points=points)) == [["Cancelled"], []]


def test_a_list_of_points_says_what_each_is_and_is_not_and_new_ones_are_offered(find):
    leak = Point("LID-7", wordings=("the lid leaks",), unlike=("the lid is lost",))
    texts = ["The lid leaks, awful", "The lid got lost", "Great, the lid never leaks", *LATE]
    results = find(texts, kept=find(REVIEWS).classifier, points=[leak])
    assert made(results) == [["LID-7"], [], [], [], [], []]
    assert [point.name in LATE for point in results.offered_points] == [True]


def test_a_reviews_mentions_depend_neither_on_the_others_nor_on_calibration(find):
    texts = [*LEAKS, *LATE, *(review.text for review in REVIEWS)]
    first = find(texts)
    given = {
        "topics": [Topic("lid"), Topic("shipping")],
        "kept": first.classifier,
        "points": first.points,
    }

    def softer(reviews):
        roots = [{name: p**0.4 for name, p in own.items()} for own in by_keywords(reviews)]
        return [{name: p / sum(own.values()) for name, p in own.items()} for own in roots]

    whole, part = find(texts, **given), find(texts[2:5], **given)
    assert any(part.mentions) and any(part.made)
    assert (part.mentions, part.made) == (whole.mentions[2:5], whole.made[2:5])
    calibrated = find(texts, **given, classify=softer)
    assert (told(calibrated), made(calibrated)) == (told(whole), made(whole))


def test_a_concrete_topic_gets_no_broad_count_and_a_list_says_what_a_topic_is_not(find):
    topics = [Topic("bags lost"), Topic("food", "meals, snacks", unlike="drinks, wine")]
    texts = ["They lost my bags", "An awful bag of crisps", "The wine with the meal was awful"]
    names = [{topic for topic, _ in own} - {None} for own in told(find(texts, topics))]
    assert names[0] == {"bags lost"} and "bags lost" not in names[1] and not names[2]


@pytest.mark.parametrize("text", ["Also try to add dark mode", "can you come with night mode"])
def test_a_request_is_no_blame(find, text):
    assert told(find([text], LIST)) == [[(None, "request")]]
