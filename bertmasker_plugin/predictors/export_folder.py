"""The files of an export."""

import json
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError

MANIFEST = "export.json"
TOKENIZER = "tokenizer.json"
WORDS = "protected-words.json"
FP32, INT8, GRADIENT = "fp32.onnx", "int8.onnx", "gradient.onnx"
REQUIREMENTS = "requirements.txt"
FILES = (MANIFEST, TOKENIZER, WORDS, FP32, INT8, GRADIENT, REQUIREMENTS)
FORMAT_VERSION = 1
REMEDY = "Copy the whole folder that `bertmasker export` wrote."


def is_export(path: Path) -> bool:
    return path.suffix == ".onnx" or any((path / name).is_file() for name in (MANIFEST, INT8))


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(
            f"{folder}: this export has format {manifest['format']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade bertmasker_plugin."
        )
    return manifest
