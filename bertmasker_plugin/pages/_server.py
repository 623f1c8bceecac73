"""A page to try a model on, and the same as JSON."""

import threading
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

from flask import Flask, Response, abort, request

from bertmasker_plugin.analysis.answers.rows import Predict
from bertmasker_plugin.errors import InputError
from bertmasker_plugin.pages._listening import as_json, log, sent_json
from bertmasker_plugin.pages.rendering import render
from bertmasker_plugin.text import language, limits
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review, parse_domain

BATCH = 64


def application(predict: Predict, domains: Sequence[str], constraints: Constraints) -> Flask:
    app, lock = Flask(__name__, static_folder=None), threading.Lock()
    app.config["USAGE"] = "Open /, or POST JSON to /predict."
    app.after_request(log)

    def in_turn(reviews: list[Review], contributions: bool, aspects: bool) -> list[Record]:
        # A prediction already uses every core.
        with lock:
            return predict(reviews, contributions, aspects)

    @app.route("/", methods=["GET", "POST"])
    def page() -> tuple[bytes, int]:
        fields = {
            k: v[0] for k, v in parse_qs(request.get_data().decode("ascii", "replace")).items()
        }
        review = Review(fields.get("text", ""), domain=parse_domain(fields.get("domain")))
        record, warning, status = None, None, HTTPStatus.OK
        if len(review.text) > limits.TEXT_CHARACTERS:
            status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            warning = (
                f"This text has {len(review.text):,} characters, and the limit is "
                f"{limits.TEXT_CHARACTERS:,}. Shorten it."
            )
        elif request.method == "POST":
            (record,) = in_turn([review], True, False)
            warning = language.mismatch(review.text, constraints)
        shown: dict[str, Any] = {
            "review": review,
            "record": record,
            "warning": warning,
            "domains": sorted(domains),
        }
        return render("try.html", **shown), status

    @app.post("/predict")
    def records() -> Response:
        sent = sent_json('{"text": "It leaks."}, or a list')
        asked = (request.args.get(name) in ("1", "true") for name in ("contributions", "aspects"))
        found = in_turn(_reviews(sent), *asked)
        return as_json(found if isinstance(sent, list) else found[0])

    return app


def _reviews(sent: Any) -> list[Review]:
    rows = sent if isinstance(sent, list) else [sent]
    if len(rows) > BATCH:
        remedy = f"{len(rows)} reviews came at once. Send at most {BATCH}."
        abort(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, remedy)
    reviews = []
    for number, row in enumerate(rows, start=1):
        try:
            reviews.append(parse_review(row, read_label=False))
        except InputError as error:
            raise InputError(f"Review {number}: {error}") from None
    return reviews
