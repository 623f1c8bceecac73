import random
from dataclasses import replace
from datetime import date, timedelta

import pytest
from scipy.stats import binomtest

from bertmasker_plugin.analysis.answers.findings import findings_of
from bertmasker_plugin.analysis.answers.quotes import quotes_of
from bertmasker_plugin.analysis.answers.ranking import Share, ranked
from bertmasker_plugin.analysis.answers.trends import periods_of
from bertmasker_plugin.text.aspects import thesaurus
from bertmasker_plugin.text.reviews import Review
from tests.reports import airlines, findings


def topics(*texts, domain="Acme Kettles"):
    table = findings([Review(text, domain=domain) for text in texts]).topic_table()
    return [(row["topic"], row["negative"], row["positive"]) for row in table]


def rises(found):
    return {
        (line.name, own.topic and own.topic.key): found.periods.names[own.rise.periods[0]]
        for line in found.lines
        for own in line.over_time
        if own.rise
    }


@pytest.mark.parametrize("share", [Share(0, 5), Share(3, 10), Share(812, 1000), Share(7, 7)])
def test_the_interval_is_wilsons(share):
    assert share.interval == pytest.approx(binomtest(*share).proportion_ci(method="wilson"))


def test_lines_are_ranked_and_tied_within_chance():
    shares = {"a": Share(30, 100), "b": Share(60, 100), "c": Share(35, 100), "few": Share(1, 2)}
    assert [(own.line, own.tied) for own in ranked(shares)] == [
        ("b", ["few"]),
        ("few", ["b", "c", "a"]),
        ("c", ["few", "a"]),
        ("a", ["few", "c"]),
    ]


def test_a_topic_joins_what_means_one_thing_and_counts_a_review_once():
    texts = ["They lost my bag", "They lost my bags. They lost my luggage", "The luggage is great"]
    assert topics(*texts) == [("bag", 2, 1)]
    assert topics("The battery life is awful", "great batteries") == [("battery", 1, 1)]
    assert topics("awful sound quality", "awful picture quality") == [
        ("picture", 1, 0),
        ("sound", 1, 0),
    ]


def test_one_review_blames_one_thing_and_praises_another():
    assert topics("great crew but they lost my bag") == [("bag", 1, 0), ("crew", 0, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "The kettle is awful",
        "The product is awful",
        "I think the Zorblax is awful",
        "awful http://t.co/seat &amp; @support",
        "It looks awful on my laptop",
        "It never broke, it is just awful",
    ],
)
def test_what_is_no_topic(text):
    assert topics(text) == []


def test_a_complaint_need_not_be_a_noun():
    assert topics("It broke", "It does not work") == [("breakage", 1, 0), ("failure", 1, 0)]


def test_the_thesaurus_keeps_its_groups_apart():
    for words in (thesaurus.SYNONYMS, thesaurus.FAULTS):
        assert all(words[first] == first for first in words.values())


def test_shared_complaints_count_and_only_a_lines_own_is_unusual():
    skyway, *others = findings(list(airlines(lost_from=1))).lines
    assert [(own.key, own.unusual) for own in skyway.blamed[:1]] == [("bag", True)]
    assert {own.key for own in skyway.blamed if not own.unusual} == {"seat", "food", "staff"}
    assert all(not own.unusual for line in others for own in line.topics if own.key == "bag")
    assert all("bag" in [own.key for own in line.blamed] for line in others)


def test_a_topic_is_praised_only_if_most_reviews_praise_it():
    texts = ["The lid is awful"] * 18 + ["The lid is great"] * 11
    (line,) = findings([Review(text) for text in texts]).lines
    assert ([own.name for own in line.blamed], line.praised) == (["lid"], [])


def test_a_quote_is_the_sentence_that_holds_the_phrase():
    (line,) = findings([Review("It came today. The lid is awful! I sent it back.")]).lines
    assert quotes_of(line.blamed[0].blamed, set()) == [("The ", "lid", " is awful!")]


def test_a_planted_rise_is_flagged_where_it_begins():
    found = rises(findings(list(airlines(lost_from=9))))
    assert found.pop(("Skyway", "bag")) == "Sep 2025"
    assert found.keys() <= {("Skyway", None)}


def test_shuffled_dates_are_hardly_ever_flagged():
    rows, flagged = findings(list(airlines(lost_from=9))).rows, 0
    for seed in range(40):
        days = random.Random(seed).sample([row.date for row in rows], len(rows))
        shuffled = [row._replace(date=day) for row, day in zip(rows, days, strict=True)]
        flagged += bool(rises(findings_of(shuffled, ["negative", "positive"])))
    assert flagged <= 1


def test_a_fall_is_no_rise():
    last = date(2025, 12, 31).toordinal() + date(2025, 1, 1).toordinal()
    reviews = [
        replace(review, date=date.fromordinal(last - review.date.toordinal()))
        for review in airlines(lost_from=9)
    ]
    assert ("Skyway", "bag") not in rises(findings(reviews))


@pytest.mark.parametrize(
    ("days", "rows", "unit"),
    [(9, 900, "day"), (120, 900, "week"), (700, 900, "month"), (700, 200, "quarter")],
)
def test_periods_are_as_fine_as_the_rows_allow(days, rows, unit):
    dates = [date(2024, 1, 1) + timedelta(n * days // rows) for n in range(rows)]
    assert periods_of(dates, lines=1).unit == unit


def test_an_escaped_review_is_counted_and_quoted_as_the_plain_one():
    def quotes(text):
        (line,) = findings([Review(text)]).lines
        return [(t.key, quotes_of(t.blamed, set()), len(t.praised)) for t in line.topics]

    plain = quotes("A great café crew.\nThe seat is not good & it's awful.")
    escaped = "A great cafÃ© crew.<br />The seat is not good &amp; it&#39;s awful."
    assert quotes(escaped) == plain and any(blamed for _, blamed, _ in plain)
