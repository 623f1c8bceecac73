"""Writes a report's files, for `fit` and for `report` alike."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bertmasker_plugin.files.output import write_table
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.insights.answers import tables
from bertmasker_plugin.insights.answers.cases import Case
from bertmasker_plugin.insights.answers.findings import Findings
from bertmasker_plugin.insights.pages.model_section import ModelSection
from bertmasker_plugin.insights.pages.report import build_report
from bertmasker_plugin.insights.remembering import RememberingPredictor


class Outputs(NamedTuple):
    """Where each file goes. One that is not wanted is None."""

    page: Path | None = None
    workbook: Path | None = None
    topics: Path | None = None
    mentions: Path | None = None
    points: Path | None = None


def model_section(model: RememberingPredictor, studied: Sequence[Case]) -> ModelSection:
    return ModelSection(studied, partial(model.predict_reviews, contributions=True), model.readings)


def on_masks(
    model: RememberingPredictor, studied: Sequence[Case], figures: dict[str, Any] | None = None
) -> list[str]:
    """Returns a sentence on how well the masks hide the product line, if the model has any.

    It is kept among the readings. `figures` are those of `audit_shared`, if they are at hand.
    """

    def audited() -> bytes:
        from bertmasker_plugin.experiments.mask_audit import audit_shared, sentence

        pairs = ((review.domain, record) for review, record in studied)
        return sentence(figures or audit_shared(pairs, model.constraints)).encode()

    if not any("masked_text" in case.record for case in studied):
        return []
    key = repr([(review.domain, review.text) for review, _ in studied])
    return [model.readings.one("audit", key, audited).decode()]


def write_report(
    outputs: Outputs,
    findings: Findings,
    section: ModelSection | None,
    *,
    scores: dict[str, Any] | None,
    remarks: Sequence[str],
) -> None:
    """Writes the `outputs`. `build_report` describes the other arguments."""
    if outputs.page:
        write_whole(outputs.page, build_report(findings, section, scores=scores, remarks=remarks))
    if outputs.workbook:
        from bertmasker_plugin.insights.pages.workbook import build_workbook

        write_whole(outputs.workbook, build_workbook(findings, scores=scores))
    if outputs.topics:
        topics = tables.topic_rows(findings.lines, findings.results.phrases)
        write_table(outputs.topics, tables.TOPIC_COLUMNS, topics)
    segments, quotes = [own.column for own in findings.segments], not findings.options.no_reviews
    for path, of_points in ((outputs.mentions, False), (outputs.points, True)):
        if path:
            write_table(
                path,
                *tables.mention_table(findings.rows, segments, of_points=of_points, quotes=quotes),
            )
