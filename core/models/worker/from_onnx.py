"""ONNX models, run by onnxruntime and explained as black boxes."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd

from core.errors import InputError

_TYPES = {"float": np.float32, "double": np.float64, "int64": np.int64, "int32": np.int32, "bool": bool, "string": str}


class OnnxRegressor:
    """A graph with one matrix as input, or with one input a column."""

    title = "ONNX model"

    def __init__(self, session: Any) -> None:
        self.session = session
        self.inputs = session.get_inputs()
        widths = [given.shape[1] if len(given.shape) == 2 else 1 for given in self.inputs]
        if (len(widths) > 1 and set(widths) != {1}) or not all(isinstance(width, int) for width in widths):
            raise InputError("Its inputs are neither one matrix of fixed width nor one input a column.")
        self.n_features_in_ = sum(widths)
        if len(widths) > 1:
            self.feature_names_in_ = [given.name for given in self.inputs]
        self.text_columns = [index for index, given in enumerate(self.inputs) if "string" in given.type]

    def run(self, rows: Any) -> list[Any]:
        frame = pd.DataFrame(rows)
        parts = [frame] if len(self.inputs) == 1 else [frame.iloc[:, [index]] for index in range(frame.shape[1])]
        feed = {}
        for given, part in zip(self.inputs, parts):
            dtype: Any = _TYPES[given.type[len("tensor(") : -1]]
            values = part.to_numpy().astype(dtype)
            if "int" in given.type and not np.array_equal(values, part.to_numpy()):
                raise InputError(f"It takes whole numbers for {given.name}, but the table has fractions or gaps there.")
            feed[given.name] = values if len(given.shape) == 2 else values.ravel()
        return self.session.run(None, feed)

    def predict(self, rows: Any) -> np.ndarray:
        return self.run(rows)[0]


class OnnxClassifier(OnnxRegressor):
    def __init__(self, session: Any, classes: list[Any]) -> None:
        super().__init__(session)
        self.numbered_classes = classes == list(range(len(classes)))
        self.classes_ = np.array(classes)

    def predict_proba(self, rows: Any) -> np.ndarray:
        scores = self.run(rows)[-1]
        return pd.DataFrame(scores)[list(self.classes_)].to_numpy(np.float32) if isinstance(scores, list) else scores


def _classes(content: bytes, output_shape: list[Any]) -> list[Any]:
    """From the graph, not from a trial run: an encoder in it may refuse a made-up row."""
    labels: list[Any] = []
    for node in onnx.load_model_from_string(content).graph.node:
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                labels = [text.decode() for text in attribute.strings] or list(attribute.ints) or labels
    width = output_shape[1] if len(output_shape) == 2 and isinstance(output_shape[1], int) else len(labels)
    return labels if len(labels) == width else list(range(width))


def read(content: bytes) -> OnnxRegressor:
    # A graph may name other files for its weights. They are looked for beside it, so it is opened in an empty folder.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(content)
        session = onnxruntime.InferenceSession(f"{folder}/model.onnx", providers=["CPUExecutionProvider"])
    classes = _classes(content, session.get_outputs()[-1].shape)
    return OnnxClassifier(session, classes) if len(classes) > 1 else OnnxRegressor(session)
