"""Fetches the benchmark and the lexicon once, into the user's cache."""

import hashlib
import logging
import os
from pathlib import Path

import requests

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.files.writing import write_whole

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "bertmasker")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def download(url: str, path: Path, *, sha256: str, remedy: str) -> None:
    """Saves `url` as `path`, if its checksum is `sha256`. An error's message ends in `remedy`."""
    logger.info("Downloading %s", url)
    try:
        response = requests.get(url, timeout=60)
    except requests.RequestException as error:
        raise InputError(f"{url}: download failed ({type(error).__name__}). {remedy}") from None
    if not response.ok:
        raise InputError(f"{url}: download failed (HTTP {response.status_code}). {remedy}")
    if checksum(response.content) != sha256:
        raise InputError(f"{url}: the download has the wrong SHA-256 checksum. {remedy}")
    try:
        write_whole(path, response.content)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Set XDG_CACHE_HOME to a folder that can be written."
        ) from None
