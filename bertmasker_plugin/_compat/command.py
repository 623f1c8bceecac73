"""Changes, on any stack, to how AllenNLP finds this plugin, reads configs and runs commands."""

import argparse
import pkgutil
import sys
from functools import partial, wraps
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

PACKAGE = "bertmasker_plugin"
_NAMES, _COMMAND = f"{PACKAGE}.registered", f"{PACKAGE}.training.command"


def _known_encoder(encoder: str) -> "str | None":
    return import_module(f"{PACKAGE}.data.encoders").profile_of(encoder).name


NATIVE_FUNCTIONS = {"known_encoder": (("encoder",), _known_encoder)}
"""What our configs may call: Jsonnet itself cannot look at an encoder's weights."""


def add_native_functions(params: ModuleType) -> None:
    vars(params)["evaluate_file"] = partial(params.evaluate_file, native_callbacks=NATIVE_FUNCTIONS)


def _include() -> None:
    import_module(_NAMES)
    import_module(_COMMAND)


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
            _include()
        else:
            original(package_name, *args, **kwargs)

    vars(util)["import_module_and_submodules"] = import_package
    # It uses only the direct children, which this lists without importing any.
    vars(util)["pkgutil"] = SimpleNamespace(walk_packages=pkgutil.iter_modules)


def include_if_listed(plugins: ModuleType) -> None:
    """Makes a line in `.allennlp_plugins` do what `--include-package` does.

    AllenNLP only imports the package, which must stay light: Python imports it at every start.
    """
    original = plugins.import_plugins

    @wraps(original)
    def import_plugins() -> None:
        if PACKAGE in plugins.discover_plugins():
            _include()
        original()

    vars(plugins)["import_plugins"] = import_plugins


def register_on_demand(registrable: ModuleType) -> None:
    """Registers our names when AllenNLP is asked for one that it does not know."""
    base, params = registrable.Registrable, import_module("allennlp.common.params").Params
    resolve, pop_choice = base.resolve_class_name.__func__, params.pop_choice
    if hasattr(resolve, "__wrapped__"):
        return

    @wraps(resolve)
    def resolve_class_name(cls: Any, name: str) -> Any:
        if name not in base._registry[cls] and "." not in name:
            import_module(_NAMES)
        return resolve(cls, name)

    @wraps(pop_choice)
    def pop_registered(self: Any, key: str, choices: list[Any], *args: Any, **kwargs: Any) -> Any:
        name = self.params.get(key)
        if key == "type" and isinstance(name, str) and name not in choices and "." not in name:
            known = {kind for kind, names in base._registry.items() if name in names}
            import_module(_NAMES)
            if any(name in names for kind, names in base._registry.items() if kind not in known):
                choices = [*choices, name]
        return pop_choice(self, key, choices, *args, **kwargs)

    base.resolve_class_name, params.pop_choice = classmethod(resolve_class_name), pop_registered


def compare_whole_numbers(diff: ModuleType) -> None:
    """Lets `allennlp diff` compare counts, such as the schedule's step, as it does weights."""
    original = diff.read_state_dict

    @wraps(original)
    def read_state_dict(*args: Any, **kwargs: Any) -> dict[str, Any]:
        return {name: values.float() for name, values in original(*args, **kwargs).items()}

    vars(diff)["read_state_dict"] = read_state_dict


def keep_bars_moving(tqdm: ModuleType) -> None:
    """Makes a bar look at the clock after every step.

    A recovered run races through the steps that it had taken, and from that tqdm would learn to
    skip hundreds. AllenNLP switches off the thread that corrects it.
    """
    tqdm.Tqdm.tqdm = staticmethod(partial(tqdm.Tqdm.tqdm, miniters=1))


def make_folder_optional(train: ModuleType) -> None:
    """Makes `-s` optional if our package is included: `training.command` then chooses it."""
    original = train.Train.add_subparser

    @wraps(original)
    def add_subparser(self: Any, subparsers: Any) -> argparse.ArgumentParser:
        parser = original(self, subparsers)
        included = argparse.ArgumentParser(add_help=False)
        included.add_argument("--include-package", action="append", nargs="?", default=[])
        named = included.parse_known_args(sys.argv[1:])[0].include_package
        if PACKAGE in (*named, *import_module("allennlp.common.plugins").discover_plugins()):
            folder = parser._option_string_actions["-s"]
            folder.required = False
            folder.help += "; by default a new one under runs/"
        return parser

    train.Train.add_subparser = add_subparser
