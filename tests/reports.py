"""Model-written reviews with planted records and mentions, so that a report's figures are known."""

import random
from datetime import date, timedelta
from typing import NamedTuple

from bertmasker_plugin.insights.answers.findings import Findings
from bertmasker_plugin.insights.answers.options import ReportOptions
from bertmasker_plugin.insights.answers.selection import select
from bertmasker_plugin.insights.topics.mentions import Mention
from bertmasker_plugin.insights.topics.results import TopicResults
from bertmasker_plugin.text.labels import class_on_scale
from bertmasker_plugin.text.reviews import Review, Stars
from bertmasker_plugin.text.topic import Topic

LABELS = ["negative", "neutral", "positive"]
_CLAUSES = {
    "negative": "The {} was awful.",
    "positive": "The {} was great.",
    "request": "Please add a better {}.",
}


class Planted(NamedTuple):
    review: Review
    record: dict
    mentions: list[Mention]
    points: tuple[Mention, ...] = ()


def planted(
    blame=(),
    praise=(),
    ask=(),
    *,
    point=None,
    text=None,
    guess=None,
    stars=None,
    record=None,
    **known,
):
    """A review that says those things of those topics, after `text`. `known` are its fields.

    Its first clause makes the `point`, if one is given.
    """
    text, mentions = text or "", []
    for verdict, topics in (("negative", blame), ("positive", praise), ("request", ask)):
        for topic in topics:
            clause = _CLAUSES[verdict].format(topic or "rest")
            text += " " * bool(text) + clause
            mentions.append(Mention(topic, verdict, len(text) - len(clause), len(text)))
    if stars is not None:
        known |= {"stars": Stars(stars, 1, 5), "label": class_on_scale(stars, 1, 5)}
    label = guess or ("negative" if blame else "positive")
    record = {"status": "ok", "label": label, "unsure": False, "truncated": False} | (record or {})
    points = tuple(m._replace(topic=point, under=m.topic) for m in mentions[:1] if point)
    return Planted(
        Review(text, **known), record | {"probs": dict.fromkeys(LABELS, 0.3)}, mentions, points
    )


def several(number, *args, **kwargs):
    """Reviews that say the same, and are no copies."""
    tag = f"{args}{kwargs}".encode()
    return [
        planted(*args, text=f"Trip {random.Random(tag).randrange(999)}-{n}.", **kwargs)
        for n in range(number)
    ]


def results_of(cases, offered=()):
    names = {mention.topic for case in cases for mention in case.mentions} - {None}
    phrases = {name: [name.lower()] for name in names}
    mentions = [case.mentions for case in cases]
    return TopicResults(
        list(map(Topic, sorted(names))),
        mentions,
        phrases,
        list(offered),
        made=[case.points for case in cases],
    )


def findings(cases, labels=LABELS, offered=(), **options):
    options = ReportOptions(**options)
    selection = select([case.review for case in cases], options)
    cases = selection.pick(cases)
    return Findings(
        selection, [c.record for c in cases], results_of(cases, offered), labels, options
    )


COSTS = {"bags": 2.0, "seat": 1.0, "food": 0.0}
"""The stars that a review loses for each complaint."""


def airlines(seed=0, rows=900, lost_in=(), names=("Skyway", "Nimbus", "Zephyr")):
    """The first line does worse, and in the months `lost_in` of 2025 it loses more bags.

    Those who blame the seat mostly blame the food too, which costs nothing.
    """
    draw, cases = random.Random(seed), []
    for n in range(rows):
        line = draw.choice(names)
        day = date(2025, 1, 1) + timedelta(draw.randrange(365))
        losing = line == names[0] and day.month in lost_in
        blame = ["bags"] * (draw.random() < (0.6 if losing else 0.1))
        blame += ["seat"] * (draw.random() < (0.5 if line == names[0] else 0.15))
        blame += ["food"] * (draw.random() < (0.7 if "seat" in blame else 0.1))
        stars = 5 - sum(COSTS[topic] for topic in blame) - (draw.random() < 0.5)
        praise, ask = ["crew"] * (draw.random() < 0.5), ["app"] * (draw.random() < 0.1)
        text = f"👍 Flight {n}."
        known = {"domain": line, "date": day, "segments": (("Cabin", ("Front", "Back")[n % 2]),)}
        point = "They lost my bag" if "bags" in blame else None
        cases.append(planted(blame, praise, ask, point=point, text=text, stars=stars, **known))
    return cases
