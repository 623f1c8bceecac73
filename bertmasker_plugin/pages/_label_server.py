"""The page of `bertmasker label`."""

import threading
from http import HTTPStatus

from flask import Flask, Response

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.pages._listening import as_json, sent_json
from bertmasker_plugin.pages.labelling import Labelling
from bertmasker_plugin.pages.rendering import render

_FORM = '{"tab": "a", "key": "b", "label": "positive"}'


def application(labelling: Labelling, sheet: str) -> Flask:
    app, lock = Flask(__name__, static_folder=None), threading.Lock()
    app.config["USAGE"] = "Open /."

    @app.get("/")
    def page() -> bytes:
        return render(
            "label.html", script="label.js", calls_home=True, classes=labelling.classes, sheet=sheet
        )

    @app.post("/<any(next, answer, undo):action>")
    def act(action: str) -> Response:
        sent = sent_json(_FORM)
        tab, key, label = map((sent if isinstance(sent, dict) else {}).get, ("tab", "key", "label"))
        if not (isinstance(tab, str) and (action == "next" or isinstance(key, str))):
            raise InputError(f"Send {_FORM}.")
        with lock:
            if action == "next":
                return as_json(labelling.state(tab))
            change = labelling.undo if action == "undo" else labelling.answer
            return as_json(change(tab, str(key), label))

    @app.errorhandler(OSError)
    def unwritten(error: OSError) -> Response:
        remedy = "Close it in other programs, check the disk, and try again."
        problem = f"{sheet} cannot be written ({error.strerror}). {remedy}"
        return as_json({"error": problem}, HTTPStatus.INSUFFICIENT_STORAGE)

    return app
