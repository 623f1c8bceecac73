"""Turns an archive into an export."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from bertmasker_plugin.data.fields import UNKNOWN, ReviewField
from bertmasker_plugin.data.reader import MultiDomainReviewsReader
from bertmasker_plugin.errors import InputError, import_extra
from bertmasker_plugin.exporting import distilling, graphs
from bertmasker_plugin.exporting.agreement import agreement
from bertmasker_plugin.exporting.rounding import Rounding, check_rounding
from bertmasker_plugin.exporting.targets import excerpts, teacher_targets
from bertmasker_plugin.models.encoded import EncoderModel
from bertmasker_plugin.nn.devices import CPU, choose_device
from bertmasker_plugin.predictors.archives import Archive, open_archive
from bertmasker_plugin.predictors.backend import GRADIENTS, Contributions
from bertmasker_plugin.predictors.loading import FILE_BATCH
from bertmasker_plugin.predictors.onnx_backend import OnnxBackend
from bertmasker_plugin.predictors.predictor import ReviewPredictor
from bertmasker_plugin.predictors.sentence_encoder import transformer_of
from bertmasker_plugin.predictors.torch_backend import TorchBackend
from bertmasker_plugin.stored import export as files
from bertmasker_plugin.stored import topics
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

# As in setup.py. Without transformers, nothing else holds tokenizers to the interface that we use.
_REQUIREMENTS = (
    "chardet>=7.7 dateparser defusedxml flask ftfy jinja2 numpy onnxruntime openpyxl>=3.1,<4 "
    "py3langid regex textblob tokenizers<1 tqdm vaderSentiment waitress"
)
_SAMPLES = ["The lid leaks, but it boils water quickly.", "Superb", "A dull, slow story. " * 150]
_DRAFT = ".unfinished-"
_TOLERANCE = 1e-3
_ONNX_BYTES = 2**31
_MOST_HELD_OUT = 1000
# For fewer texts, exporting the teacher takes longer than it saves.
_WORTH_ROUNDING = 2000


def export(
    archive: Path,
    sample: list[Review],
    folder: Path,
    say: Callable[[str], None],
    *,
    gradients: bool = False,
    with_topics: bool = True,
) -> Rounding:
    """Writes the archive's model into `folder` as ONNX, if the result agrees with the archive.

    Args:
        archive: A `model.tar.gz`, or the folder that holds it.
        sample: The texts on which int8 must keep the labels, or else the folder runs in fp32.
        folder: The export's folder.
        say: It is given a line for each step.
        gradients: Add the backward pass, for contributions by integrated gradients.
        with_topics: False leaves out the topics and their encoder.
    """
    model, reader, opened = _exportable(archive)
    if sum(4 * parameter.numel() for parameter in model.parameters()) >= _ONNX_BYTES:
        raise InputError(f"{archive}: over 2 GB, ONNX's limit. Use it as an archive.")
    gradients = gradients or model.explainer is None
    model.text_encoder.hold_in_bf16(False)
    model.text_encoder.in_int8 = False
    backend, row = TorchBackend(model, reader), _sample_row(reader)
    expected = _sample_records(ReviewPredictor(backend), gradients=gradients)
    with _draft_of(folder) as draft:
        graphs.prepare(model)
        say(f"Writing {files.FP32} and {files.INT8}")
        graphs.write_prediction(model, row, draft / files.FP32)
        graphs.write_int8(model, draft / files.FP32, draft / files.INT8)
        if gradients:
            say(f"Writing {files.GRADIENT}, for contributions. This step takes the longest by far.")
            graphs.write_gradient(model, row, draft / files.GRADIENT)
        _carry_over(opened if with_topics else opened._replace(topics=None), draft)
        _describe(backend, reader, draft, graph=files.FP32)
        _check(
            archive,
            expected,
            _sample_records(ReviewPredictor(OnnxBackend(draft)), gradients=gradients),
        )
        rounding = check_rounding(draft, sample)
        _describe(backend, reader, draft, graph=rounding.graph)
    return rounding


def distil(
    archive: Path, reviews: list[Review], folder: Path, *, device: str | None = None
) -> dict[str, Any]:
    """Writes a student, and returns how well it agrees with its teacher on held-out texts.

    Args:
        archive: The teacher.
        reviews: The texts to learn from, in a random order.
        folder: The export's folder.
        device: Where the teacher runs. None is a GPU if one works.
    """
    model, reader, opened = _exportable(archive)
    if (number := choose_device(device)) != CPU:
        model.cuda(number)
    teacher = TorchBackend(model, reader, batch_size=FILE_BATCH if number == CPU else None)
    held = min(len(reviews) // 5, _MOST_HELD_OUT)
    held_out, train = reviews[:held], reviews[held:]
    with _draft_of(folder) as draft:
        is_slow = number == CPU and len(train) >= _WORTH_ROUNDING and model.explainer is not None
        quick_teacher = _in_int8(archive) if is_slow else None
        examples = teacher_targets(quick_teacher or teacher, train + excerpts(train))
        student = distilling.train_student(model, reader.tokenizer, examples)
        graphs.write_prediction(student, _sample_row(reader), draft / files.FP32)
        graphs.write_small(draft / files.FP32, draft / files.INT8)
        _carry_over(opened, draft)
        _describe(teacher, reader, draft, graph=files.FP32)
        graph = check_rounding(draft, held_out).graph
        _describe(teacher, reader, draft, graph=graph)
        pair = (ReviewPredictor(OnnxBackend(draft)), ReviewPredictor(teacher))
        figures = agreement(*(predictor.predict_reviews(held_out) for predictor in pair))
        figures = {"taught": len(train), **figures}
        _describe(teacher, reader, draft, graph=graph, distilled=figures)
    return figures


def _in_int8(archive: Path) -> OnnxBackend | None:
    """Returns the archive's model in int8, or None for one that has no export.

    It reads twice as fast on a CPU, and its rounding is small beside a student's own errors.
    """
    with suppress(InputError), TemporaryDirectory() as folder:
        export(archive, [], Path(folder), say=lambda line: None, with_topics=False)
        return OnnxBackend(Path(folder, files.INT8))
    return None


def _exportable(archive: Path) -> tuple[EncoderModel, MultiDomainReviewsReader, Archive]:
    for library in ("onnx", "onnxruntime", "onnxscript"):
        import_extra(library, "export")
    opened = open_archive(archive)
    model, reader = opened.model, opened.reader
    if not isinstance(model, EncoderModel) or not isinstance(reader, MultiDomainReviewsReader):
        kind = opened.model_settings["type"]
        raise InputError(f"{archive}: {kind} has no export. Use it as an archive.")
    return model, reader, opened


def _carry_over(archive: Archive, folder: Path) -> None:
    """Writes the archive's topics, and how its files were read."""
    if archive.reading is not None:
        (folder / topics.READING).write_text(json.dumps(archive.reading))
    if archive.topics is not None:
        (folder / topics.TOPICS).write_bytes(archive.topics.topics)
        (folder / topics.TOKENIZER).write_bytes(archive.topics.tokenizer)
        with topics.undamaged():
            transformer = transformer_of(archive.topics)
        graphs.write_sentence_encoder(transformer, folder / topics.GRAPH)


def _sample_records(predictor: ReviewPredictor, *, gradients: bool) -> list[Record]:
    kinds: list[Contributions] = [True, GRADIENTS] if gradients else [True]
    reviews = list(map(Review, _SAMPLES))
    return [record for kind in kinds for record in predictor.predict_reviews(reviews, kind)]


def _sample_row(reader: MultiDomainReviewsReader) -> dict[str, torch.Tensor]:
    text = reader.text_field(Review(_SAMPLES[0]))
    return ReviewField.stacked([text], torch.device("cpu")) | {"domain": torch.tensor([UNKNOWN])}


def _describe(
    backend: TorchBackend,
    reader: MultiDomainReviewsReader,
    folder: Path,
    *,
    graph: str,
    distilled: dict[str, Any] | None = None,
) -> None:
    """Writes all but the graphs."""
    settings: dict[str, Any] = reader.tokenizer.settings
    contents = {
        files.TOKENIZER: settings["definition"],
        files.WORDS: json.dumps(settings["constraints"]),
        files.REQUIREMENTS: "\n".join(_REQUIREMENTS.split()),
    }
    for file, content in contents.items():
        (folder / file).write_text(f"{content}\n", "utf-8")
    files.Manifest(
        labels=backend.labels,
        domains=backend.domains,
        contribution_steps=backend.contribution_steps,
        distilled=distilled,
        graph=graph,
        **{
            key: settings[key]
            for key in ("max_pieces", "tail_pieces", "prompt", "mask_id", "respell")
        },
    ).write(folder)


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """Yields a folder whose files replace those of `folder` if all goes well, and else vanish."""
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


def _check(archive: Path, expected: list[Record], exported: list[Record]) -> None:
    """The texts have other lengths than the traced one, which an encoder's code may have fixed."""

    def figures(records: list[Record]) -> torch.Tensor:
        probs = [value for record in records for value in record["probs"].values()]
        return torch.tensor(probs + [w["contribution"] for r in records for w in r["words"]])

    if not torch.allclose(figures(expected), figures(exported), rtol=0.05, atol=_TOLERANCE):
        raise InputError(
            f"{archive}: its ONNX graph gives other results than it does, so nothing is written. "
            "Use it as an archive, or train on a BERT or RoBERTa encoder."
        )
