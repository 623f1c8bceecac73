"""Finds, downloads and checks the files of FDU-MTL."""

import os
from pathlib import Path

from bertmasker_plugin.data.downloads import cache_folder, checksum, download
from bertmasker_plugin.errors import InputError

_COMMIT = "b57b4c14340db1ca7bffb5d9737b7c2601dc8df2"
URL = f"https://raw.githubusercontent.com/ccsasuke/man/{_COMMIT}/data/fdu-mtl"
CHECKSUMS = {
    name: digest
    for digest, name in map(
        str.split, Path(__file__).with_name("fdu_mtl.sha256").read_text("ascii").splitlines()
    )
}


def locate(name: str) -> Path:
    """Returns the file in `FDU_MTL_DIR` or, when that is unset, in the cache."""
    if folder := os.environ.get("FDU_MTL_DIR"):
        path = Path(folder, name).expanduser()
        if not path.is_file():
            problem = f"has no {name}" if path.parent.is_dir() else "is not a folder"
            raise InputError(
                f"FDU_MTL_DIR={folder} {problem}. Point it at the folder of FDU-MTL's "
                ".task.train, .task.test and .task.unlabel files, or unset it to download them."
            )
        return path
    path = cache_folder() / f"fdu-mtl-{_COMMIT[:8]}" / name
    if not path.is_file():
        remedy = "Try again, or get the files another way and set FDU_MTL_DIR to their folder."
        download(f"{URL}/{name}", path, sha256=CHECKSUMS[name], remedy=remedy)
    return path


def verify(path: Path) -> None:
    if checksum(path.read_bytes()) != CHECKSUMS[path.name]:
        raise InputError(
            f"{path}: wrong SHA-256 checksum, so this is not the benchmark's file. Replace it "
            f"with {URL}/{path.name}, or set the reader's verify_checksums to false."
        )
