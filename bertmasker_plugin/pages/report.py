"""The report: one HTML page that needs no other file."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from bertmasker_plugin.analysis import topics
from bertmasker_plugin.analysis.scores import RIVALS, verdicts, with_interval
from bertmasker_plugin.analysis.topics import Case
from bertmasker_plugin.pages import clouds, figures
from bertmasker_plugin.pages.rendering import render
from bertmasker_plugin.text.records import Record, domain_words
from bertmasker_plugin.text.reviews import NO_DOMAIN, Review, text_key

# Contributions cost several passes, so they are computed for the reviews shown alone.
_EXAMPLES, _MISTAKES, _TO_LABEL = 150, 30, 30
_CASES, _CASE_CHARACTERS = 6, 130


class Report(NamedTuple):
    page: bytes
    figures: Callable[[], dict[str, bytes]]
    """Draws the image files, by name."""


def build_report(
    cases: Sequence[Case],
    explain: Callable[[list[Review]], list[Record]],
    *,
    scores: dict[str, Any] | None,
    remarks: Sequence[str],
) -> Report:
    cases = [case for case in cases if case.record["status"] == "ok"]
    distinct = list({(text_key(c.review.text), _domain(c)): c for c in cases}.values())
    wrong = [c for c in distinct if c.review.label not in (None, c.record["label"])]
    unlabelled = [case for case in distinct if case.review.label is None]
    lists = {
        "mistakes": sorted(
            (case for case in wrong if not case.record["unsure"]), key=_confidence, reverse=True
        )[:_MISTAKES],
        "to_label": _in_turns(sorted(unlabelled, key=_confidence), _domain)[:_TO_LABEL],
        "examples": _in_turns(distinct, lambda c: (_domain(c), c.record["label"]))[:_EXAMPLES],
    }
    shown = {id(case): case for own in lists.values() for case in own}
    records = explain([case.review for case in shown.values()])
    explained = {key: Case(shown[key].review, r) for key, r in zip(shown, records, strict=True)}

    by_domain = _grouped(distinct, _domain)
    marks, reasons = topics.marking_words(by_domain), _grouped(list(explained.values()), _domain)
    everyone = _grouped(cases, _domain)
    overall = clouds.clouds(distinct)
    own_clouds = {name: clouds.clouds(by_domain[name]) for name in sorted(by_domain)}
    # Those that show most in a line or two.
    short = sorted(
        (case for case in distinct if "masked_text" in case.record),
        key=lambda c: (not domain_words(c.record), abs(len(c.review.text) - _CASE_CHARACTERS)),
    )
    studied = _in_turns([case for case in short if not case.record["truncated"]], _domain)[:_CASES]
    domains = [
        {
            "name": name,
            "labels": {k: len(v) for k, v in _grouped(everyone[name], _label).items()},
            "clouds": own_clouds[name],
            "marks": marks[name],
            "topics": topics.topics_by_label(by_domain[name]),
            "reasons": topics.reasons_by_label(reasons.get(name, [])),
        }
        for name in sorted(by_domain)
    ]
    page = render(
        "report.html",
        rows=len(cases),
        scores=scores,
        verdicts=verdicts(scores) if scores else [],
        rivals=[name for name in RIVALS if scores and name in scores["overall"]],
        remarks=remarks,
        domains=domains,
        labels=sorted(
            cases[0].record["probs"] if cases else [],
            key=lambda label: (label != "positive", label),
        ),
        clouds=overall,
        width=clouds.WIDTH,
        height=clouds.HEIGHT,
        studied=studied,
        case_rows=figures.case_rows,
        domain_of=_domain,
        with_interval=with_interval,
        **{name: [explained[id(case)] for case in own] for name, own in lists.items()},
    )
    return Report(page, partial(figures.figure_files, overall, own_clouds, studied))


def _domain(case: Case) -> str:
    return case.review.domain or NO_DOMAIN


def _label(case: Case) -> str:
    return case.record["label"]


def _confidence(case: Case) -> float:
    return case.record["probs"][case.record["label"]]


def _grouped(cases: Sequence[Case], key: Callable[[Case], Any]) -> dict[Any, list[Case]]:
    groups: dict[Any, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups


def _in_turns(cases: Sequence[Case], key: Callable[[Case], Any]) -> list[Case]:
    """So that a short list covers every group."""
    turns = zip_longest(*_grouped(cases, key).values())
    return [case for turn in turns for case in turn if case is not None]
