"""Turns an archive into an export."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from bertmasker_plugin.data.reader import MultiDomainReviewsReader
from bertmasker_plugin.errors import InputError, import_extra
from bertmasker_plugin.exporting import graphs
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.predictors import export_folder as files
from bertmasker_plugin.predictors.archives import open_archive
from bertmasker_plugin.predictors.exported import Export
from bertmasker_plugin.predictors.predictor import BertMaskerPredictor
from bertmasker_plugin.text.pieces import TEXT
from bertmasker_plugin.text.records import Record

# As in setup.py. Without transformers, nothing else holds tokenizers to the interface that we use.
_REQUIREMENTS = (
    "chardet>=7.7 defusedxml flask jinja2 numpy onnxruntime openpyxl>=3.1,<4 regex "
    "python-dateutil textblob tokenizers<1 tqdm vaderSentiment waitress"
)
_SAMPLES = ["The lid leaks, but it boils water quickly.", "Superb", "A dull, slow story. " * 150]
_DRAFT = ".unfinished-"
_TOLERANCE = 1e-3
_ONNX_BYTES = 2**31


def export(archive: Path, folder: Path, say: Callable[[str], None]) -> None:
    for library in ("onnx", "onnxruntime", "onnxscript"):
        import_extra(library, "export")
    model, reader, settings, _ = open_archive(archive)
    if not isinstance(model, EncoderModel) or not isinstance(reader, MultiDomainReviewsReader):
        raise InputError(f"{archive}: {settings['type']} has no export. Use it as an archive.")
    if sum(4 * parameter.numel() for parameter in model.parameters()) >= _ONNX_BYTES:
        raise InputError(f"{archive}: over 2 GB, ONNX's limit. Use it as an archive.")
    model._encoder.hold_in_bf16(False)
    predictor, tokenizer = BertMaskerPredictor(model, reader), reader._tokenize
    expected = predictor.predict(_SAMPLES, contributions=True)
    pieces = tokenizer(_SAMPLES[0])
    arrays = pieces.as_arrays(_SAMPLES[0], len(pieces.ids))
    row = {name: torch.from_numpy(values)[None] for name, values in arrays.items()}
    row["domain"] = torch.tensor([-1])
    manifest = {
        "format": 1,
        "labels": model.labels,
        "domains": model.domains,
        "max_pieces": tokenizer.settings["max_pieces"],
        "tail_pieces": tokenizer.settings["tail_pieces"],
        "contribution_steps": predictor._steps,
    }
    if tokenizer.settings["prompt"] != TEXT:
        manifest["format"] = files.FORMAT_VERSION
        manifest |= {key: tokenizer.settings[key] for key in files.PROMPT_KEYS}
    contents = {
        files.TOKENIZER: tokenizer.settings["definition"],
        files.WORDS: json.dumps(tokenizer.settings["constraints"]),
        files.REQUIREMENTS: "\n".join(_REQUIREMENTS.split()),
    }

    with _draft_of(folder) as draft:
        for file, content in contents.items():
            (draft / file).write_text(f"{content}\n", "utf-8")
        graphs.prepare(model)
        say(f"Writing {files.FP32} and {files.INT8}")
        graphs.write_prediction(model, row, draft / files.FP32)
        graphs.write_int8(model, draft / files.FP32, draft / files.INT8)
        say(f"Writing {files.GRADIENT}, for contributions. This step takes the longest by far.")
        graphs.write_gradient(model, row, draft / files.GRADIENT)
        files.write_manifest(draft, manifest)
        _check(archive, expected, Export(draft / files.FP32).predict(_SAMPLES, contributions=True))


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """Its files replace the folder's if all goes well. Otherwise nothing is left behind."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    # What an export that was killed outright could not remove.
    for stale in folder.glob(f"{_DRAFT}*/"):
        if {path.name for path in stale.iterdir()} <= set(files.FILES):
            shutil.rmtree(stale)
    try:
        with TemporaryDirectory(prefix=_DRAFT, dir=folder) as draft:
            yield Path(draft)
            # Without its manifest, a half-replaced export does not open.
            (folder / files.MANIFEST).unlink(missing_ok=True)
            for file in sorted(files.FILES, key=lambda file: file == files.MANIFEST):
                Path(draft, file).replace(folder / file)
    except BaseException:
        with suppress(OSError):
            for path in made:
                path.rmdir()
        raise


def _check(archive: Path, expected: list[Record], found: list[Record]) -> None:
    """On other lengths than the one recorded, which an encoder's code may have fixed."""

    def figures(records: list[Record]) -> torch.Tensor:
        probs = [value for record in records for value in record["probs"].values()]
        return torch.tensor(probs + [w["contribution"] for r in records for w in r["words"]])

    if not torch.allclose(figures(expected), figures(found), rtol=0.05, atol=_TOLERANCE):
        raise InputError(
            f"{archive}: its ONNX graph gives other results than it does, so nothing is written. "
            "Use it as an archive, or train on a BERT or RoBERTa encoder."
        )
