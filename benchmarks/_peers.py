"""The other side of speed.py: transformers' own classifier, at its defaults and tuned."""

import csv
import sys
import time
from pathlib import Path
from typing import Any

from _workload import BATCH, E5, PIECES, Round, Workload


def _classifier(encoder: str, **settings: Any) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=2, **settings)
    return model, AutoTokenizer.from_pretrained(encoder)


def training(
    encoder: str, work: Workload, *, dropout: float, sort: bool = False, trained_layers: int = 0
) -> Round:
    from transformers import Trainer, TrainingArguments

    rates = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    model, tokenizer = _classifier(encoder, **rates)
    if trained_layers:
        for part in (model.bert.embeddings, model.bert.encoder.layer[:-trained_layers]):
            part.requires_grad_(False)
    rows: list[dict[str, Any]] = [
        dict(tokenizer(row["text"], truncation=True, max_length=PIECES))
        | {"labels": int(row["label"] == "positive")}
        for row in work.rows(training=True)
    ]
    arguments = TrainingArguments(
        output_dir=str(work.folder / "peer"),
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        save_strategy="no",
        train_sampling_strategy="sequential" if sort else "random",
        bf16=work.bf16,
        torch_compile=work.compile,
    )
    if sort:
        rows.sort(key=lambda row: len(row["input_ids"]))
    return Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer).train


def prediction(work: Workload, *, sort: bool) -> Round:
    from transformers import pipeline

    model, tokenizer = _classifier(E5)
    classify = pipeline("text-classification", model=model, tokenizer=tokenizer)
    texts = [row["text"] for row in work.rows(training=False)]
    texts = sorted(texts, key=len) if sort else texts
    return lambda: classify(texts, batch_size=BATCH, truncation=True, max_length=PIECES)


def prepare(work: Workload) -> None:
    """Writes the classifier as ONNX in int8, folded and rounded as our export is."""
    import onnx
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic

    if (work.folder / "peer-int8.onnx").is_file():
        return
    model, tokenizer = _classifier(E5)
    tokenizer.backend_tokenizer.save(str(work.folder / "peer-tokenizer.json"))
    batch = tokenizer(["A fine tent, and light", "Bad"], padding=True, return_tensors="pt")
    inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
    dynamic_axes = {0: torch.export.Dim.AUTO, 1: torch.export.Dim.AUTO}
    program: Any = torch.onnx.export(
        model.eval(),
        kwargs=inputs,
        dynamic_shapes=dict.fromkeys(inputs, dynamic_axes),
        opset_version=20,
    )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(work.folder / "peer-fp32.onnx")
    onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    proto = onnx.load(options.optimized_model_filepath)
    del proto.graph.value_info[:]
    settings = {"op_types_to_quantize": ["MatMul"], "per_channel": True, "reduce_range": True}
    quantize_dynamic(proto, work.folder / "peer-int8.onnx", **settings)


def onnx_prediction(work: Workload) -> Round:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    from bertmasker_plugin.predictors.onnx_backend import SLOW_FUSIONS

    tokenizer = Tokenizer.from_file(str(work.folder / "peer-tokenizer.json"))
    tokenizer.enable_truncation(PIECES)
    tokenizer.no_padding()
    session = onnxruntime.InferenceSession(
        work.folder / "peer-int8.onnx", disabled_optimizers=SLOW_FUSIONS
    )
    texts = [row["text"] for row in work.rows(training=False)]

    def classify() -> None:
        rows = sorted((encoding.ids for encoding in tokenizer.encode_batch(texts)), key=len)
        for batch in (rows[start : start + BATCH] for start in range(0, len(rows), BATCH)):
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            session.run(None, {"input_ids": ids, "attention_mask": (ids > 0).astype(np.int64)})

    return classify


def from_csv_to_csv(source: Path, target: Path) -> None:
    """Classifies a CSV file, and writes the seconds that it took beside `target`."""
    from transformers import pipeline

    model, tokenizer = _classifier(E5)
    classify = pipeline("text-classification", model=model, tokenizer=tokenizer)
    start = time.perf_counter()
    with source.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    predictions = classify(
        [row[1] for row in rows], batch_size=BATCH, truncation=True, max_length=PIECES
    )
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [*a, *b.values()] for a, b in zip(rows, predictions, strict=True)
        )
    target.with_suffix(".seconds").write_text(str(time.perf_counter() - start))


if __name__ == "__main__":
    from_csv_to_csv(*map(Path, sys.argv[1:]))
