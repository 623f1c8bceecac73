"""Reviews whose aspects a keyword judges, so that the report's counts are known."""

import random
from datetime import date, timedelta

from bertmasker_plugin.analysis.answers.findings import findings_of
from bertmasker_plugin.analysis.answers.rows import row_of
from bertmasker_plugin.text.aspects.judging import with_aspects
from bertmasker_plugin.text.reviews import Review

LABELS = ["negative", "positive"]


def by_keywords(reviews):
    def record(text):
        lead = text.count("great") - sum(map(text.count, ("lost", "awful", "not ", "broke")))
        positive = 1 / (1 + 9.0**-lead)
        probs = {"negative": 1 - positive, "positive": positive}
        return {"label": max(probs, key=probs.get), "probs": probs}

    return [record(review.text) for review in reviews]


def findings(reviews):
    records = with_aspects(reviews, by_keywords(reviews), by_keywords)
    return findings_of(list(map(row_of, reviews, records)), LABELS)


def airlines(seed=0, rows=900, lost_from=None):
    """Skyway does worse. From the month `lost_from` of 2025 on, it loses more bags."""
    draw = random.Random(seed)
    for _ in range(rows):
        line = draw.choice(["Skyway", "Nimbus", "Zephyr"])
        day = date(2025, 1, 1) + timedelta(draw.randrange(365))
        verdict = "awful" if draw.random() < (0.6 if line == "Skyway" else 0.3) else "great"
        text = f"The {draw.choice(['seat', 'food', 'crew'])} was {verdict}."
        losing = line == "Skyway" and lost_from and day.month >= lost_from
        if draw.random() < (0.5 if losing else 0.05):
            text = f"👎 They lost my {draw.choice(['bag', 'bags', 'luggage'])}."
        yield Review(text, domain=line, date=day)
