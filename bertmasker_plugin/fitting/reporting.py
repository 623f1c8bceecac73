"""The report and the topics of a model that has just been fitted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from bertmasker_plugin.analysis.answers.findings import TOPIC_COLUMNS, findings_of
from bertmasker_plugin.analysis.answers.rows import read_all, row_of
from bertmasker_plugin.analysis.cases import Case
from bertmasker_plugin.files.output import write_table
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.fitting.workspace import Workspace
from bertmasker_plugin.pages.model_section import ModelSection
from bertmasker_plugin.pages.report import build_report
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review


def write_report(
    workspace: Workspace,
    model: ReviewPredictor,
    reviews: Sequence[Review],
    studied: Sequence[Case],
    *,
    scores: dict[str, Any] | None,
    remarks: Sequence[str],
) -> None:
    """Writes the report on `reviews`. The `studied` ones have their records already."""
    known = {(review.text, review.domain): record for review, record in studied}

    def predict(chunk: list[Review], contributions: bool, aspects: bool) -> list[Record]:
        new = iter(model.predict_reviews([r for r in chunk if (r.text, r.domain) not in known]))
        records = [known.get((review.text, review.domain)) or next(new) for review in chunk]
        return model.add_aspects(chunk, records) if aspects else records

    rows = [row_of(*case) for case in read_all(reviews, predict)]
    findings = findings_of(rows, model.labels)
    section = ModelSection(studied, partial(model.predict_reviews, contributions=True))
    unread = len(reviews) - len(rows)
    page = build_report(findings, section, scores=scores, remarks=remarks, unread=unread)
    write_table(workspace.topics, TOPIC_COLUMNS, findings.topic_table())
    write_whole(workspace.report, page)
