"""The error that bad input raises."""

from importlib import import_module
from typing import Any


class InputError(ValueError):
    """A file or setting cannot be used. The message says where, why and what to do."""


def import_extra(module: str, extra: str) -> Any:
    """An optional library, or the command that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed. Run: pip install {error.name} "
            f"(the package's extra `{extra}` has it)",
            name=error.name,
        ) from None
