"""Turns an archive into an export."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from bertmasker_plugin.analysis.agreement import agreement
from bertmasker_plugin.data.fields import UNKNOWN, ReviewField
from bertmasker_plugin.data.reader import MultiDomainReviewsReader
from bertmasker_plugin.errors import InputError, import_extra
from bertmasker_plugin.exporting import distilling, graphs
from bertmasker_plugin.exporting.lessons import excerpts, lessons_of
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.predictors import export_folder as files
from bertmasker_plugin.predictors.archives import open_archive
from bertmasker_plugin.predictors.exported import Export
from bertmasker_plugin.predictors.predicting import GRADIENTS, Explain
from bertmasker_plugin.predictors.predictor import BertMaskerPredictor
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

# As in setup.py. Without transformers, nothing else holds tokenizers to the interface that we use.
_REQUIREMENTS = (
    "chardet>=7.7 defusedxml flask jinja2 numpy onnxruntime openpyxl>=3.1,<4 regex "
    "python-dateutil textblob tokenizers<1 tqdm vaderSentiment waitress"
)
_SAMPLES = ["The lid leaks, but it boils water quickly.", "Superb", "A dull, slow story. " * 150]
_DRAFT = ".unfinished-"
_TOLERANCE = 1e-3
_ONNX_BYTES = 2**31
_MOST_HELD_OUT = 1000


def export(
    archive: Path, folder: Path, say: Callable[[str], None], *, gradients: bool = False
) -> None:
    predictor = _exportable(archive)
    model = predictor._model
    if sum(4 * parameter.numel() for parameter in model.parameters()) >= _ONNX_BYTES:
        raise InputError(f"{archive}: over 2 GB, ONNX's limit. Use it as an archive.")
    model._encoder.hold_in_bf16(False)
    kinds: list[Explain] = [True, GRADIENTS] if gradients else [True]
    expected = [own for kind in kinds for own in predictor.predict(_SAMPLES, contributions=kind)]
    row = _sample_row(predictor)
    with _draft_of(folder) as draft:
        graphs.prepare(model)
        say(f"Writing {files.FP32} and {files.INT8}")
        graphs.write_prediction(model, row, draft / files.FP32)
        graphs.write_int8(model, draft / files.FP32, draft / files.INT8)
        if gradients or model.explainer is None:
            say(f"Writing {files.GRADIENT}, for contributions. This step takes the longest by far.")
            graphs.write_gradient(model, row, draft / files.GRADIENT)
        _describe(predictor, draft)
        written = Export(draft / files.FP32)
        found = [own for kind in kinds for own in written.predict(_SAMPLES, contributions=kind)]
        _check(archive, expected, found)


def distil(archive: Path, reviews: list[Review], folder: Path) -> dict[str, Any]:
    """Returns how well the student agrees with its teacher on texts that it did not learn from."""
    teacher = _exportable(archive, batch_size=32)
    if torch.cuda.is_available():
        teacher = BertMaskerPredictor(teacher._model.cuda(), teacher._labelled_reader)
    held = min(len(reviews) // 5, _MOST_HELD_OUT)
    held_out, taught = reviews[:held], reviews[held:]
    with _draft_of(folder) as draft:
        student = distilling.taught(teacher, lessons_of(teacher, taught + excerpts(taught)))
        graphs.write_prediction(student, _sample_row(teacher), draft / files.FP32)
        graphs.write_small(draft / files.FP32, draft / files.INT8)
        _describe(teacher, draft)
        records = (model.predict_reviews(held_out) for model in (Export(draft), teacher))
        found = {"taught": len(taught), **agreement(*records)}
        _describe(teacher, draft, distilled=found)
    return found


def _exportable(archive: Path, **settings: Any) -> BertMaskerPredictor:
    for library in ("onnx", "onnxruntime", "onnxscript"):
        import_extra(library, "export")
    model, reader, model_settings, _ = open_archive(archive)
    if not isinstance(model, EncoderModel) or not isinstance(reader, MultiDomainReviewsReader):
        kind = model_settings["type"]
        raise InputError(f"{archive}: {kind} has no export. Use it as an archive.")
    return BertMaskerPredictor(model, reader, **settings)


def _sample_row(predictor: BertMaskerPredictor) -> dict[str, torch.Tensor]:
    text = predictor._dataset_reader._text_field(Review(_SAMPLES[0]))
    return ReviewField.stacked([text], torch.device("cpu")) | {"domain": torch.tensor([UNKNOWN])}


def _describe(
    predictor: BertMaskerPredictor, folder: Path, distilled: dict[str, Any] | None = None
) -> None:
    """Writes all but the graphs."""
    settings = predictor._dataset_reader._tokenize.settings
    contents = {
        files.TOKENIZER: settings["definition"],
        files.WORDS: json.dumps(settings["constraints"]),
        files.REQUIREMENTS: "\n".join(_REQUIREMENTS.split()),
    }
    for file, content in contents.items():
        (folder / file).write_text(f"{content}\n", "utf-8")
    manifest = {
        "format": files.FORMAT_VERSION,
        "labels": predictor.labels,
        "domains": predictor.domains,
        "contribution_steps": predictor._steps,
        **{key: settings[key] for key in ("max_pieces", "tail_pieces", *files.PROMPT_KEYS)},
        files.DISTILLED: distilled,
    }
    files.write_manifest(folder, manifest)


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
                (folder / file).unlink(missing_ok=True)
                if Path(draft, file).exists():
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
