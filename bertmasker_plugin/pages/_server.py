"""A page to try a model on, and the same as JSON.

The underscore keeps `--include-package` from importing Flask, which training does not need.
"""

import ipaddress
import json
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

from flask import Flask, Response, abort, request
from waitress import create_server
from werkzeug.exceptions import HTTPException

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.pages.rendering import render
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

BODY_BYTES = 1 << 20
BATCH = 64
# A larger body is cut off. Up to here it is received, so that the client hears why it is refused.
_RECEIVED_BYTES = 64 * BODY_BYTES
Predict = Callable[[list[Review], bool, bool], list[Record]]
"""Takes the reviews, and whether to give contributions and aspects."""


def listen(host: str, port: int, predict: Predict, domains: Sequence[str]) -> Any:
    """A waitress server, bound and not yet running."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    bound = socket.create_server((host, port), family=family)
    app = _application(predict, sorted(domains), local=is_loopback(bound.getsockname()[0]))
    return create_server(
        app, sockets=[bound], channel_timeout=30, max_request_body_size=_RECEIVED_BYTES
    )


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _application(predict: Predict, domains: list[str], *, local: bool) -> Flask:
    app, lock = Flask(__name__, static_folder=None), threading.Lock()

    def in_turn(reviews: list[Review], contributions: bool, aspects: bool) -> list[Record]:
        # A prediction already uses every core.
        with lock:
            return predict(reviews, contributions, aspects)

    @app.route("/", methods=["GET", "POST"])
    def page() -> bytes:
        review, record = Review(""), None
        if request.method == "POST":
            fields = {k: v[0] for k, v in parse_qs(_body().decode("ascii", "replace")).items()}
            review = parse_review({"text": ""} | fields, read_label=False)
            (record,) = in_turn([review], True, False)
        return render("try.html", review=review, record=record, domains=domains)

    @app.post("/predict")
    def records() -> Response:
        sent = _sent_json()
        asked = (request.args.get(name) in ("1", "true") for name in ("contributions", "aspects"))
        found = in_turn(_reviews(sent), *asked)
        return _json(found if isinstance(sent, list) else found[0])

    app.before_request(lambda: _check_origin(local=local))
    app.after_request(_finish)
    for kind in (HTTPException, InputError):
        app.register_error_handler(kind, _refusal)
    app.register_error_handler(
        ModuleNotFoundError, lambda error: _json({"error": str(error)}, HTTPStatus.NOT_IMPLEMENTED)
    )
    return app


def _check_origin(*, local: bool) -> None:
    """Another site in the user's browser must not reach the model, by its name or by ours."""
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    try:
        foreign = local and not is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        foreign = True
    if foreign or (origin is not None and origin.partition("://")[2] != host):
        abort(HTTPStatus.FORBIDDEN, "Use the address that `serve` printed.")


def _body() -> bytes:
    if request.content_length is None:
        abort(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length.")
    if request.content_length > BODY_BYTES:
        remedy = f"The body is over {BODY_BYTES:,} bytes. Send fewer reviews at a time."
        abort(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, remedy)
    return request.get_data()


def _sent_json() -> Any:
    def finite(text: str) -> float:
        if abs(number := float(text)) < float("inf"):
            return number
        raise ValueError(text)

    try:
        return json.loads(_body(), parse_constant=finite, parse_float=finite)
    except (RecursionError, ValueError):
        raise InputError('Not valid JSON. Send {"text": "It leaks."}, or a list.') from None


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


def _json(value: Any, status: int | None = None) -> Response:
    return Response(json.dumps(value), status, content_type="application/json")


def _refusal(error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return _json({"error": str(error)}, HTTPStatus.BAD_REQUEST)
    if error.code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        return _json({"error": "Open /, or POST JSON to /predict."}, HTTPStatus.NOT_FOUND)
    return _json({"error": error.description}, error.code)


def _finish(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    asked = f"{request.method} {request.path}"
    print(f"{request.remote_addr} {asked!a:.200} {response.status_code}", file=sys.stderr)
    return response
