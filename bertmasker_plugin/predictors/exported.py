"""Runs an export. It imports neither torch nor AllenNLP."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from bertmasker_plugin.errors import InputError, import_extra
from bertmasker_plugin.predictors import export_folder as files
from bertmasker_plugin.predictors.predicting import GRADIENTS, Explain, Predicting
from bertmasker_plugin.text.constraints import Constraints
from bertmasker_plugin.text.pieces import PieceTokenizer
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import Review

# On a CPU the fused kernel is several times slower than its two parts.
SLOW_FUSIONS = ["SkipLayerNormFusion"]
_CONTRIBUTION = "contribution"


class Export(Predicting):
    """Each text runs alone, on a core of its own.

    So nothing is padded, and no text changes how another's activations are rounded to 8 bits.
    """

    def __init__(self, path: Path) -> None:
        """`path` is the folder, which means its int8 graph, or one of the two graphs."""
        graph = path if path.suffix == ".onnx" and not path.is_dir() else path / files.INT8
        self._path, self._folder = path, graph.parent
        if graph.name == files.GRADIENT:
            raise InputError(f"{graph} only explains. Name its folder, or {files.FP32}.")
        try:
            manifest = files.read_manifest(self._folder)
            self._file = lambda name: files.verified(self._folder / name, manifest)
            self.labels, self.domains = manifest["labels"], manifest["domains"]
            self._has_gradient = files.was_written(files.GRADIENT, manifest)
            self._is_distilled = bool(manifest.get(files.DISTILLED))
            self._steps: int = manifest["contribution_steps"]
            self._tokenize = PieceTokenizer(
                self._file(files.TOKENIZER).read_text("utf-8"),
                Constraints(**json.loads(self._file(files.WORDS).read_bytes())),
                max_pieces=manifest["max_pieces"],
                tail_pieces=manifest["tail_pieces"],
                **{key: manifest[key] for key in files.PROMPT_KEYS if key in manifest},
            )
        except InputError:
            raise
        except Exception as error:  # The tokenizers library raises no narrower kind.
            raise _incomplete(self._folder, error) from error
        self._graph = _Graph(self._file(graph.name))

    def _records(self, reviews: list[Review], contributions: Explain = False) -> list[Record]:
        has_explainer = _CONTRIBUTION in self._graph.outputs
        slowly = contributions == GRADIENTS or (contributions and not has_explainer)
        if slowly and not self._has_gradient:
            raise InputError(
                f"{self._folder} has no {files.GRADIENT}. "
                "Export its archive again with --gradients, and without --distil."
            )
        gradient = self._gradient if slowly else None
        predict = partial(self._predict, explain=bool(contributions), gradient=gradient)
        # A student's time goes to Python, where threads only hinder each other.
        if len(reviews) < 2 or self._is_distilled:
            return list(map(predict, reviews))
        pool = ThreadPoolExecutor(cores())
        try:
            return list(pool.map(predict, reviews))
        finally:
            # Ctrl-C should not wait for every text.
            pool.shutdown(cancel_futures=True)

    @property
    def _constraints(self) -> Constraints:
        return self._tokenize.constraints

    @cached_property
    def _gradient(self) -> "_Graph":
        return _Graph(self._file(files.GRADIENT))

    def _predict(self, review: Review, explain: bool, gradient: "_Graph | None") -> Record:
        pieces = self._tokenize(review.text)
        row: dict[str, Any] = pieces.as_arrays(review.text, len(pieces.ids))
        row["domain"] = np.array(self._domain_index(review), np.int64)
        output = self._graph(row)
        if not explain:
            output.pop(_CONTRIBUTION, None)
        if gradient is not None:
            # The same sum as in nn/additions/contributions.py.
            row["label"], in_word = output["probs"].argmax(), row["word_key"] > 0
            steps = (np.arange(self._steps, dtype=np.float32) + 0.5) / self._steps
            slopes = [gradient(row | {"hidden": in_word * step})["slope"] for step in steps]
            output[_CONTRIBUTION] = -np.mean(slopes, axis=0) * in_word
        return self._record(review, pieces, output | {"probs": output["probs"].tolist()})


class _Graph:
    def __init__(self, path: Path) -> None:
        runtime = import_extra("onnxruntime", "export")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # It would plan anew, and keep the plan, for every length of text.
        options.enable_mem_pattern = False
        try:
            self._session = runtime.InferenceSession(
                path, options, ["CPUExecutionProvider"], disabled_optimizers=SLOW_FUSIONS
            )
        except Exception as error:  # onnxruntime's kinds share no narrower base.
            raise _incomplete(path, error) from error
        self._inputs = [own.name for own in self._session.get_inputs()]
        self.outputs = [own.name for own in self._session.get_outputs()]

    def __call__(self, row: dict[str, Any]) -> dict[str, np.ndarray]:
        found = self._session.run(
            None, {name: np.asarray(row[name])[None] for name in self._inputs}
        )
        return {name: values[0] for name, values in zip(self.outputs, found, strict=True)}


def _incomplete(path: Path, error: Exception) -> InputError:
    reason = " ".join(str(error).split())[:160]
    return InputError(f"{path}: not a complete export ({reason}). {files.REMEDY}")


def cores() -> int:
    if (wanted := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(wanted) > 0:
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
