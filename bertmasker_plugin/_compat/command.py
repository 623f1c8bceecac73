"""Two changes to the `allennlp` command, on any stack."""

import argparse
import pkgutil
import sys
from functools import wraps
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

PACKAGE = "bertmasker_plugin"


def spare_users_files(util: ModuleType) -> None:
    """Keeps `--include-package` from importing files of the working folder.

    AllenNLP imports subpackages by their bare names, with the working folder first on the path.
    So a user's `models.py` would run, and so would a `regex.py` in place of the library.
    """
    original = util.import_module_and_submodules
    if hasattr(original, "__wrapped__"):
        return

    @wraps(original)
    def import_package(package_name: str, *args: Any, **kwargs: Any) -> None:
        if package_name.partition(".")[0] == PACKAGE:
            _import_public(package_name)
        else:
            original(package_name, *args, **kwargs)

    vars(util)["import_module_and_submodules"] = import_package
    # It uses only the direct children, which this lists without importing any.
    vars(util)["pkgutil"] = SimpleNamespace(walk_packages=pkgutil.iter_modules)


def _import_public(name: str) -> None:
    for child in pkgutil.iter_modules(getattr(import_module(name), "__path__", [])):
        if not child.name.startswith("_"):
            _import_public(f"{name}.{child.name}")


def make_folder_optional(train: ModuleType) -> None:
    """Makes `-s` optional if our package is included: `training.run_folder` then chooses it."""
    original = train.Train.add_subparser

    @wraps(original)
    def add_subparser(self: Any, subparsers: Any) -> argparse.ArgumentParser:
        parser = original(self, subparsers)
        included = argparse.ArgumentParser(add_help=False)
        included.add_argument("--include-package", action="append", nargs="?", default=[])
        if PACKAGE in included.parse_known_args(sys.argv[1:])[0].include_package:
            folder = parser._option_string_actions["-s"]
            folder.required = False
            folder.help += "; by default a new one under runs/"
        return parser

    train.Train.add_subparser = add_subparser
