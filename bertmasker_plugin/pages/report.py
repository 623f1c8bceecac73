"""The report: one HTML page that needs no other file.

Every figure is in the HTML, so that a mail program's preview shows it. The script only filters, and
lists the reviews.
"""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from bertmasker_plugin.analysis.answers.findings import Findings
from bertmasker_plugin.analysis.answers.quotes import quotes_of
from bertmasker_plugin.analysis.answers.rows import is_english
from bertmasker_plugin.analysis.scores import RIVALS, verdicts, with_interval
from bertmasker_plugin.pages import clouds, figures
from bertmasker_plugin.pages.model_section import ModelSection, domain_of, place_of
from bertmasker_plugin.pages.rendering import render
from bertmasker_plugin.text.reviews import encodable

_TEXTS_A_BLOCK = 2000


def build_report(
    findings: Findings,
    model: ModelSection,
    *,
    scores: dict[str, Any] | None,
    remarks: Sequence[str],
    unread: int = 0,
) -> bytes:
    """Returns the report as HTML.

    Args:
        findings: What the reviews say, by product line, topic and period.
        model: The section on the model.
        scores: The model's scores on labelled rows, or None if there were none.
        remarks: Sentences on how far to trust the model and its scores.
        unread: The number of rows without text.
    """
    rows = findings.rows
    texts, days = [encodable(row.text) for row in rows], [row.date for row in rows if row.date]
    labels = sorted({row.verdict for row in rows} | {findings.ranked_by})
    blocks = (texts[n : n + _TEXTS_A_BLOCK] for n in range(0, len(texts), _TEXTS_A_BLOCK))
    return render(
        "report.html",
        script="report.js",
        findings=findings,
        labels=labels,
        labelled=sum(row.labelled for row in rows),
        unread=unread,
        english=is_english(texts),
        days=(min(days), max(days), len(rows) - len(days)) if days else None,
        index=_embedded(_index(findings, labels)),
        texts=map(_embedded, blocks),
        link=lambda **filters: "#" + urlencode({k: v for k, v in filters.items() if v is not None}),
        quotes_of=quotes_of,
        quoted=set(),
        model=model,
        scores=scores,
        verdicts=verdicts(scores) if scores else [],
        rivals=[name for name in RIVALS if scores and name in scores["overall"]],
        remarks=remarks,
        width=clouds.WIDTH,
        height=clouds.HEIGHT,
        case_rows=figures.case_rows,
        domain_of=domain_of,
        place_of=place_of,
        with_interval=with_interval,
    )


def _index(findings: Findings, labels: list[str]) -> dict[str, Any]:
    """Returns the script's data by column and in numbers, which a browser reads fastest."""
    rows, periods = findings.rows, findings.periods
    lines = {line.name: n for n, line in enumerate(findings.lines)}
    days = {day: n for n, day in enumerate(sorted({row.date for row in rows if row.date}))}
    numbers = {id(row): n for n, row in enumerate(rows)}
    return {
        "labels": labels,
        "days": [day.isoformat() for day in days],
        "periodOfDay": [periods.of_day[day] for day in days] if periods else [],
        "periods": periods.names if periods else [],
        "line": [lines[row.line] for row in rows],
        "label": [labels.index(row.verdict) for row in rows],
        "day": [days[row.date] if row.date else -1 for row in rows],
        # For each line's topics: the row, start and end of each mention.
        "topics": [
            [
                {"name": topic.name}
                | {
                    side: [
                        n
                        for row, span in mentions
                        for n in (numbers[id(row)], span.start, span.end)
                    ]
                    for side, mentions in (("blame", topic.blamed), ("praise", topic.praised))
                }
                for topic in line.topics
            ]
            for line in findings.lines
        ],
    }


def _embedded(value: Any) -> Markup:
    """Returns `value` as JSON that cannot end the element which holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))
