"""What follows the training: the calibrated archive, its scores, the sheet and the report."""

import json
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from zlib import crc32

from bertmasker_plugin.data import assets
from bertmasker_plugin.experiments.mask_audit import audit_shared
from bertmasker_plugin.files.label_file import write_to_label
from bertmasker_plugin.files.writing import write_whole
from bertmasker_plugin.insights.answers.cases import Case, predict_all
from bertmasker_plugin.insights.answers.findings import Findings
from bertmasker_plugin.insights.answers.scores import warnings
from bertmasker_plugin.insights.answers.selection import select
from bertmasker_plugin.insights.fitting import scoring
from bertmasker_plugin.insights.fitting.config import with_splits_in
from bertmasker_plugin.insights.fitting.options import Options
from bertmasker_plugin.insights.fitting.plan import FEWEST_SCORED, Plan
from bertmasker_plugin.insights.fitting.workspace import REPORTS, Workspace
from bertmasker_plugin.insights.pages import sentences
from bertmasker_plugin.insights.pages.model_section import MOST_STUDIED
from bertmasker_plugin.insights.remembering import RememberingPredictor
from bertmasker_plugin.insights.reporting import Outputs, model_section, on_masks, write_report
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.nn.speed.memo import StateMemo
from bertmasker_plugin.predictors.backend import Backend
from bertmasker_plugin.predictors.loading import FILE_BATCH, open_backend
from bertmasker_plugin.predictors.torch_backend import TorchBackend
from bertmasker_plugin.stored.archive import ASSETS, pack
from bertmasker_plugin.stored.readings import Readings
from bertmasker_plugin.stored.topics import READING
from bertmasker_plugin.stored.unfinished_fit import HELD_OUT
from bertmasker_plugin.terminal import say
from bertmasker_plugin.text.reviews import Review
from bertmasker_plugin.text.topic import Lists

_TO_LABEL = 100


def write_outputs(
    plan: Plan,
    options: Options,
    workspace: Workspace,
    reviews: list[Review],
    *,
    lists: Lists,
    reading: dict[str, Any],
    memo: StateMemo | None,
) -> None:
    """Turns the trained run into the files of the workspace.

    Args:
        plan: What was trained.
        options: What the user asks for.
        workspace: Where the run lies, and the files go.
        reviews: All rows of the user's input, which the report is about.
        lists: The user's own topics and points.
        reading: How the user's files were read, for `bertmasker report`.
        memo: What a frozen encoder has read already.
    """
    splits, run = plan.splits, workspace.run
    temperature, metrics = scoring.calibrate_and_score(plan, run / HELD_OUT)
    assets.save_temperature(run, temperature)
    write_whole(run / ASSETS / READING, json.dumps(reading).encode())

    say("Reading every review.")
    backend = open_backend(run, device=options.device, batch_size=FILE_BATCH)
    # Named for the weights, so that a recovered run goes on with them only if it has the same.
    readings = Readings(run / f"readings-{crc32((run / 'best.th').read_bytes())}-{temperature}.db")
    model = RememberingPredictor(backend, readings)
    selection = select(reviews, options.report)
    with _using(memo, backend):
        records, studied = predict_all(
            reviews, model.predict_reviews, studied=MOST_STUDIED, among=selection.places
        )
    metrics |= _checks(plan, model, studied)
    say("Finding the topics and the points.")
    results = model.find_mentions(reviews, records, *lists, is_fitting=True)
    if model.topic_model and results.classifier:
        model.topic_model.save(results.classifier, run)

    say("Writing the model.")
    pack(run, archive := run / "calibrated.tar.gz", weights=run / "best.th")
    asks_for_labels = bool(splits.unlabelled) and not (plan.scored_by or plan.corrections)
    if asks_for_labels:
        if not workspace.reads_to_label:
            size = min(len(splits.unlabelled), _TO_LABEL)
            drawn = random.Random(options.seed).sample(splits.unlabelled, size)
            # A recovered run's splits do not say where their rows came from.
            sources = {review.text: review.source for review in reversed(reviews)}
            drawn = [replace(row, source=sources.get(row.text, row.source)) for row in drawn]
            write_to_label(workspace.to_label, drawn)
        metrics["to_label"] = workspace.to_label.name

    say("Writing the report.")
    of_selected = selection.pick(records), results.of(selection.places)
    findings = Findings(selection, *of_selected, model.labels, options.report)
    scores = metrics.get("test")
    write_report(
        Outputs(*(workspace.drafts / name for name in REPORTS)),
        findings,
        None if options.report.no_reviews else model_section(model, studied),
        scores=scores,
        remarks=[
            *_how_scored(plan, options),
            *scoring.findings(metrics),
            *[_how_to_measure(workspace.to_label.name)] * asks_for_labels,
        ],
    )
    config = with_splits_in(workspace.splits, plan.config)
    workspace.publish(archive, splits, config, metrics, Lists(results.topics, results.points))
    model.keep_description()
    readings.leave_beside(workspace.model)

    written = [
        workspace.model,
        workspace.metrics,
        *workspace.lists.values(),
        *workspace.reports[1:],
    ]
    for line in (
        f"Wrote {workspace.reports[0]}, and beside it {', '.join(path.name for path in written)}",
        "",
        sentences.source_of_verdicts(findings, scores),
        *(warnings(scores) if scores else []),
        *scoring.corrections_followed(metrics),
        *[_how_to_measure(workspace.to_label)] * asks_for_labels,
        "",
        *sentences.for_terminal(findings),
    ):
        say(line)


@contextmanager
def _using(memo: StateMemo | None, backend: Backend) -> Iterator[None]:
    assert isinstance(backend, TorchBackend) and isinstance(backend.model, EncoderModel)
    encoder = backend.model.text_encoder
    encoder.memo = memo
    yield
    encoder.memo = None
    if memo:
        memo.clear()


def _checks(plan: Plan, model: RememberingPredictor, studied: Sequence[Case]) -> dict[str, Any]:
    """Returns the entries of metrics.json on the corrections and on the masks."""
    checks: dict[str, Any] = {}
    if corrections := plan.splits.train[: plan.corrections]:
        cases = map(Case, corrections, model.predict_reviews(corrections))
        learned = sum(review.label == record["label"] for review, record in cases)
        checks["corrections"] = {"rows": len(corrections), "learned": learned}
    if any("masked_text" in record for _, record in studied):
        pairs = ((review.domain, record) for review, record in studied)
        checks["masks"] = audit_shared(pairs, model.constraints, plan.splits.train)
        on_masks(model, studied, checks["masks"])
    return checks


def _how_scored(plan: Plan, options: Options) -> list[str]:
    if plan.scored_by is None:
        return []
    remarks = ["Each scored row was judged by a model that had not seen its label."]
    if plan.trial_config or plan.scored_by == "cross_validation":
        remarks.append("The final model learned from all labelled rows.")
    if options.start_from:
        remarks.append("If the model that this one started from saw them, the scores flatter it.")
    return remarks


def _how_to_measure(sheet: str | Path) -> str:
    return (
        "To measure it, label some reviews with `bertmasker label`, or write a verdict "
        f"into the column `label` of {sheet}, whose rows were drawn at random. Then fit again, on "
        f"your files and the labels. {FEWEST_SCORED} labels give a first figure, and {_TO_LABEL} "
        "one within about 5 per cent."
    )
