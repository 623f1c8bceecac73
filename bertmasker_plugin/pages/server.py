"""A page to try a model on, and the same as JSON."""

import ipaddress
import json
import socket
import threading
from collections.abc import Callable, Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.pages.rendering import render
from bertmasker_plugin.text.jsonl import parse_review
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

BODY_BYTES = 1 << 20
BATCH = 64
Predict = Callable[[list[Review], bool], list[Record]]
"""Takes the reviews, and whether to give contributions."""


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Server(ThreadingHTTPServer):
    def __init__(self, host: str, port: int, predict: Predict, domains: Sequence[str]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        self.domains = sorted(domains)
        self.is_local = _is_loopback(str(self.server_address[0]))
        self._predict, self._lock = predict, threading.Lock()

    def predict(self, reviews: list[Review], contributions: bool) -> list[Record]:
        # One at a time: a prediction already uses every core.
        with self._lock:
            return self._predict(reviews, contributions)


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        self._answer({"/": lambda: self._page(Review(""))})

    def do_POST(self) -> None:
        self._answer({"/": self._form, "/predict": self._json})

    def _answer(self, routes: dict[str, Callable[[], tuple[str, bytes]]]) -> None:
        status, url = HTTPStatus.OK, self.path.partition("?")[0]
        try:
            self._check_origin()
            if url not in routes:
                raise _Refusal(HTTPStatus.NOT_FOUND, "Open /, or POST JSON to /predict.")
            kind, body = routes[url]()
        except (_Refusal, InputError) as error:
            status = getattr(error, "status", HTTPStatus.BAD_REQUEST)
            kind, body = "application/json", json.dumps({"error": str(error)}).encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def _check_origin(self) -> None:
        """Another site in the user's browser must not reach the model, by its name or by ours."""
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        try:
            foreign = self.server.is_local and not _is_loopback(urlsplit(f"//{host}").hostname)
        except ValueError:
            foreign = True
        if foreign or (origin is not None and origin.partition("://")[2] != host):
            raise _Refusal(HTTPStatus.FORBIDDEN, "Use the address that `serve` printed.")

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 20):
            raise _Refusal(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length.")
        if int(length) > BODY_BYTES:
            # A client that is still sending would see a broken connection, and not the reason.
            if int(length) <= 16 * BODY_BYTES:
                self.rfile.read(int(length))
            remedy = f"The body is over {BODY_BYTES:,} bytes. Send fewer reviews at a time."
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, remedy)
        return self.rfile.read(int(length))

    def _form(self) -> tuple[str, bytes]:
        fields = {k: v[0] for k, v in parse_qs(self._body().decode("ascii", "replace")).items()}
        return self._page(parse_review({"text": ""} | fields, read_label=False))

    def _page(self, review: Review) -> tuple[str, bytes]:
        record = self.server.predict([review], True)[0] if self.command == "POST" else None
        page = render("try.html", review=review, record=record, domains=self.server.domains)
        return "text/html; charset=utf-8", page

    def _json(self) -> tuple[str, bytes]:
        def finite(text: str) -> float:
            if abs(number := float(text)) < float("inf"):
                return number
            raise ValueError(text)

        body = self._body()
        try:
            sent: Any = json.loads(body, parse_constant=finite, parse_float=finite)
        except (RecursionError, ValueError):
            raise InputError('Not valid JSON. Send {"text": "It leaks."}, or a list.') from None
        rows = sent if isinstance(sent, list) else [sent]
        if len(rows) > BATCH:
            remedy = f"{len(rows)} reviews came at once. Send at most {BATCH}."
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, remedy)
        reviews = []
        for number, row in enumerate(rows, start=1):
            try:
                reviews.append(parse_review(row, read_label=False))
            except InputError as error:
                raise InputError(f"Review {number}: {error}") from None
        asked = parse_qs(self.path.partition("?")[2]).get("contributions", [""])[0]
        records = self.server.predict(reviews, asked in ("1", "true"))
        return "application/json", json.dumps(records if sent is rows else records[0]).encode()
