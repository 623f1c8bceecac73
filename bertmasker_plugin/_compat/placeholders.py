"""Placeholders for what AllenNLP imports at start-up but text classification never calls."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from types import ModuleType
from typing import Any


class _Unavailable(type):
    """A class that can be imported and subclassed, and explains itself when it is called."""

    _remedy: str

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return placeholder(name, cls._remedy)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        raise ImportError(cls._remedy)


def placeholder(name: str, remedy: str) -> type:
    """Returns a class that raises an ImportError with the message `remedy` when it is called."""
    return _Unavailable(name, (), {"_remedy": remedy})


class _AbsentModule(ModuleType):
    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        package = self.__name__.partition(".")[0]
        return placeholder(name, f"This part of AllenNLP needs {package}: pip install {package}")


@contextmanager
def absent_package(package: str, *submodules: str) -> Iterator[None]:
    """Stands in for a package that is not installed.

    The stand-in lasts for one import only, so other libraries still see the package as missing.
    """
    names = [] if find_spec(package) else [package, *(f"{package}.{sub}" for sub in submodules)]
    sys.modules.update({name: _AbsentModule(name) for name in names})
    try:
        yield
    finally:
        for name in names:
            del sys.modules[name]
