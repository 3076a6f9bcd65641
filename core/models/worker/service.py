"""The requests that a worker answers."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib
import numpy as np
import pandas as pd

from core.errors import InputError
from core.models.wire import unpack_columns
from core.models.worker import estimators, inputs, loading, versions
from core.models.worker.export import Export
from core.models.worker.flat import Unsupported

Columns = dict[str, np.ndarray]
_ROWS_A_THREAD = 4096
_THREADED_LIBRARIES = {"xgboost", "lightgbm", "catboost", "onnxruntime"}


class Service:
    def load(self, content: np.ndarray, allow_pickle: bool, trust: list[str], max_bytes: int) -> dict[str, Any]:
        self.model, file_format = loading.load(content.tobytes(), allow_pickle, trust, max_bytes)
        self.libraries = loading.libraries_of(self.model)
        self.names, self.width = inputs.columns_of(self.model)
        self.needs = inputs.needs_of(self.model, self.width)
        self.classes = estimators.classes_of(self.model)
        self.has_probabilities = self.classes is not None and hasattr(self.model, "predict_proba")
        final = estimators.final(self.model)
        return {
            "kind": getattr(final, "title", type(final).__name__),
            "file_format": file_format,
            "columns": self.names,
            "width": self.width,
            "needs": self.needs,
            "classes": self.classes,
            "numbered_classes": estimators.has_numbered_classes(self.model),
            "has_probabilities": self.has_probabilities,
            "versions": versions.in_use(self.libraries),
        }

    def predict(self, table: list[dict], wanted: list[str]) -> dict[str, Any]:
        return self._predict(unpack_columns(table), wanted)

    def predict_hybrids(
        self, table: list[dict], first: np.ndarray, second: np.ndarray, masks: np.ndarray, wanted: list[str]
    ) -> dict[str, Any]:
        """Predict rows that take a column from row `first` where its mask is set, and else from row `second`."""
        columns = unpack_columns(table)
        hybrids = {name: values[np.where(mask, first, second)] for (name, values), mask in zip(columns.items(), masks)}
        return self._predict(hybrids, wanted)

    def export(self) -> dict[str, Any]:
        try:
            self.exported = Export(self.model, self.width)
        except Unsupported as reason:
            return {"unsupported": str(reason)}
        return self.exported.message()

    def encode(self, table: list[dict]) -> dict[str, Any]:
        return {"columns": self._export().encode(self._model_input(unpack_columns(table)))}

    def invert_target(self, index: int, values: np.ndarray) -> dict[str, Any]:
        return {"values": self._export().inverses[index](values)}

    def _export(self) -> Export:
        if not hasattr(self, "exported"):  # a restarted worker
            self.export()
        return self.exported

    def _model_input(self, columns: Columns) -> Any:
        typed = [inputs.as_trained(values, need) for values, need in zip(columns.values(), self.needs)]
        frame = pd.DataFrame(dict(zip(self.names or columns, typed or columns.values())), copy=False)
        trained_on_array = self.names is None and self.width and not any(need.get("pandas") for need in self.needs)
        return frame.to_numpy() if trained_on_array else frame

    def _predict(self, columns: Columns, wanted: list[str]) -> dict[str, Any]:
        count = len(next(iter(columns.values())))
        # Fixed parts, each summed by one thread, give the same digits on any core count.
        step = count if self.libraries & _THREADED_LIBRARIES else _ROWS_A_THREAD

        def predict_part(start: int) -> dict[str, Any]:
            rows = self._model_input({name: values[start : start + step] for name, values in columns.items()})
            with joblib.parallel_backend("sequential"):
                return self._outputs(rows, wanted)

        if count <= step:
            return predict_part(0)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            parts = list(pool.map(predict_part, range(0, count, step)))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _outputs(self, rows: Any, wanted: list[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if "margin" in wanted and self.classes is not None:
            found["margin"] = estimators.margin(self.model, rows, len(self.classes))
        if "response" in wanted or ("margin" in wanted and found.get("margin") is None):
            if self.classes is None:
                found["response"] = self.model.predict(rows)
            elif self.has_probabilities:
                found["response"] = self.model.predict_proba(rows)
        if "decision" in wanted and self.classes is not None and estimators.decides_by_own_rule(self.model):
            found["decision"] = pd.Index(self.classes).get_indexer(np.ravel(self.model.predict(rows)))
        outputs = {name: np.asarray(values) for name, values in found.items() if values is not None}
        if any(len(values) != len(rows) or values.dtype.kind not in "biuf" for values in outputs.values()):
            raise InputError("The model does not return one number, or one set of probabilities, for each row.")
        return {name: values.reshape(len(rows), -1) for name, values in outputs.items()}
