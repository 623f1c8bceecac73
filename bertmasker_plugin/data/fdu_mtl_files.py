"""Finds, downloads and checks the files of FDU-MTL."""

import hashlib
import logging
import os
from pathlib import Path

import requests

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import write_whole

logger = logging.getLogger(__name__)

_COMMIT = "b57b4c14340db1ca7bffb5d9737b7c2601dc8df2"
URL = f"https://raw.githubusercontent.com/ccsasuke/man/{_COMMIT}/data/fdu-mtl"
CHECKSUMS = {
    name: digest
    for digest, name in map(
        str.split, Path(__file__).with_name("fdu_mtl.sha256").read_text("ascii").splitlines()
    )
}


def locate(name: str) -> Path:
    """The file in `FDU_MTL_DIR` or, when that is unset, in the cache."""
    if folder := os.environ.get("FDU_MTL_DIR"):
        path = Path(folder, name).expanduser()
        if not path.is_file():
            problem = f"has no {name}" if path.parent.is_dir() else "is not a folder"
            raise InputError(
                f"FDU_MTL_DIR={folder} {problem}. Point it at the folder of FDU-MTL's "
                ".task.train, .task.test and .task.unlabel files, or unset it to download them."
            )
        return path
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = cache / "bertmasker" / f"fdu-mtl-{_COMMIT[:8]}" / name
    if not path.is_file():
        _download(path)
    return path


def verify(path: Path) -> None:
    if not _matches(path.name, path.read_bytes()):
        raise InputError(
            f"{path}: wrong SHA-256 checksum, so this is not the benchmark's file. Replace it "
            f"with {URL}/{path.name}, or set the reader's verify_checksums to false."
        )


def _matches(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == CHECKSUMS[name]


def _download(path: Path) -> None:
    url = f"{URL}/{path.name}"
    remedy = "Try again, or get the files another way and set FDU_MTL_DIR to their folder."
    logger.info("Downloading %s", url)
    try:
        response = requests.get(url, timeout=60)
    except requests.RequestException as error:
        raise InputError(f"{url}: download failed ({type(error).__name__}). {remedy}") from None
    if not response.ok:
        raise InputError(f"{url}: download failed (HTTP {response.status_code}). {remedy}")
    if not _matches(path.name, response.content):
        raise InputError(f"{url}: the download has the wrong SHA-256 checksum. {remedy}")
    try:
        write_whole(path, response.content)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Set XDG_CACHE_HOME to a folder that can be written."
        ) from None
