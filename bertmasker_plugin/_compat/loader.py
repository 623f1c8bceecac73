"""Runs an AllenNLP module inside its repair."""

from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from .repairs import REPAIRS


class _RepairingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with REPAIRS[self.name](module):
            super().exec_module(module)


def find_repaired(name: str, path: list[str] | None) -> ModuleSpec | None:
    """Returns the spec of a module that has a repair, or None to leave the import to Python."""
    spec = PathFinder.find_spec(name, path) if name in REPAIRS else None
    if spec is None or spec.origin is None:
        return None
    spec.loader = _RepairingLoader(name, spec.origin)
    return spec
