"""The files of an export."""

import json
import zlib
from pathlib import Path
from typing import Any

from bertmasker_plugin.errors import InputError

MANIFEST = "export.json"
TOKENIZER = "tokenizer.json"
WORDS = "protected-words.json"
FP32, INT8, GRADIENT = "fp32.onnx", "int8.onnx", "gradient.onnx"
REQUIREMENTS = "requirements.txt"
FILES = (MANIFEST, TOKENIZER, WORDS, FP32, INT8, GRADIENT, REQUIREMENTS)
FORMAT_VERSION = 2
_CHECKSUMS = "crc32"
_CHECKED = (TOKENIZER, WORDS, FP32, INT8, GRADIENT)
_KEYS = {"format", "labels", "domains", "max_pieces", "tail_pieces", "contribution_steps"}
# Format 2 adds these, and may lack GRADIENT.
PROMPT_KEYS = ("prompt", "mask_id")
DISTILLED = "distilled"
"""Null, or how well the student agrees with its teacher."""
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
    # Exports of release 0.1.0 have no checksums.
    sums = manifest.pop(_CHECKSUMS, None)
    keys = {*_KEYS, *PROMPT_KEYS, DISTILLED} if manifest["format"] > 1 else _KEYS
    if manifest.keys() != keys or (sums and sums[MANIFEST] != _of_manifest(manifest)):
        raise InputError(f"{folder / MANIFEST}: not a complete export (it is damaged). {REMEDY}")
    return manifest | {_CHECKSUMS: sums}


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    """With the checksums of the files beside it."""
    sums = {name: _of_file(folder / name) for name in _CHECKED if (folder / name).exists()}
    sums[MANIFEST] = _of_manifest(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest | {_CHECKSUMS: sums}, indent=1) + "\n")


def was_written(name: str, manifest: dict[str, Any]) -> bool:
    return name in (manifest[_CHECKSUMS] or FILES)


def verified(path: Path, manifest: dict[str, Any]) -> Path:
    sums = manifest[_CHECKSUMS]
    if sums and path.name in _CHECKED and path.is_file() and sums.get(path.name) != _of_file(path):
        raise InputError(f"{path}: not a complete export (it is damaged or changed). {REMEDY}")
    return path


def _of_manifest(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())


def _of_file(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
