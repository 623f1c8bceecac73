"""Puts the paper's encoder, benchmark and lexicon into the folder of `make kit`."""

import shutil
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from bertmasker_plugin.data import fdu_mtl_files
from bertmasker_plugin.data.lexicons import hu_liu_folder
from bertmasker_plugin.privacy import switch_off_telemetry

ENCODER = "google-bert/bert-base-uncased"


def main(kit: Path) -> None:
    switch_off_telemetry()
    files = ["config.json", "model.safetensors", "tokenizer*.json", "vocab.txt"]
    snapshot_download(ENCODER, allow_patterns=files, cache_dir=kit / "hub")

    (benchmark := kit / "fdu-mtl").mkdir(exist_ok=True)
    for name in fdu_mtl_files.CHECKSUMS:
        fdu_mtl_files.verify(path := fdu_mtl_files.locate(name))
        shutil.copyfile(path, benchmark / name)

    (lexicon := kit / "nltk_data/corpora/opinion_lexicon").mkdir(parents=True, exist_ok=True)
    for file in hu_liu_folder().iterdir():
        (lexicon / file.name).write_bytes(file.read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
