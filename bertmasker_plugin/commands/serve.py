"""`bertmasker serve`: a page to type a review into, and a JSON route."""

import argparse
from contextlib import suppress
from typing import Any

from bertmasker_plugin.commands import _options
from bertmasker_plugin.errors import InputError


def add_parser(subparsers: Any) -> None:
    parser = _options.subcommand(subparsers, "serve", "Try a model in the browser, or over HTTP.")
    _options.add_model(parser)
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine alone")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bertmasker_plugin.pages.server import Server
    from bertmasker_plugin.predictors.loading import load_for_files

    model = load_for_files(args.model)
    try:
        server = Server(args.host, args.port, model.predict_reviews, model.domains)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {args.host}, port {args.port} ({error}). Try another --port."
        ) from None
    if not server.is_local:
        print("Warning: whoever can reach this address can use the model. There is no password.")
    host = f"[{args.host}]" if ":" in args.host else args.host
    print(f"Open http://{host}:{server.server_port}/ and stop with Ctrl-C.", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
