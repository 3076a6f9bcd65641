"""From a file's bytes to a fitted, checked estimator."""

from __future__ import annotations

import importlib
import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np

from core.errors import InputError
from core.models.worker import estimators, from_sklearn, unpickling
from core.models.worker.flat import Unsupported

_EXTRAS = {
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "onnx": "onnx",
    "onnxruntime": "onnx",
    "skops": "skops",
}
_FORMATS = "joblib, pickle, skops, XGBoost JSON or UBJ, LightGBM text, CatBoost cbm and ONNX"


def load(content: bytes, allow_pickle: bool, trust: list[str], max_bytes: int) -> tuple[Any, str]:
    file_format = _format_of(content)
    if file_format in ("pickle", "skops") and not allow_pickle:
        raise InputError(
            "This server does not open pickle, joblib or skops files. Save the model in its library's own format "
            "or as ONNX, or ask the operator to start Lossfall with --allow-pickle."
        )
    try:
        if file_format in ("pickle", "skops"):
            reader = unpickling.load_pickle if file_format == "pickle" else unpickling.load_skops
            model = _only_estimator(reader(content, unpickling.import_trusted(trust), max_bytes))
        else:
            model = _importer(file_format).read(content)
    except ModuleNotFoundError as error:
        raise InputError(_how_to_install(str(error.name).partition(".")[0])) from error
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).split("Stack trace")[0].strip()[:300] or type(error).__name__
        raise InputError(f"It cannot be opened as {file_format}; it may be cut short or damaged: {cause}") from error
    _refuse_unfitted(model)
    for part in _parts(model):
        _refuse_unsafe(part)
    return model, file_format


def _importer(library: str) -> Any:
    return importlib.import_module(f"core.models.worker.from_{library}")


def _format_of(content: bytes) -> str:
    if not content:
        raise InputError("The file is empty.")
    if content.startswith((pickle.PROTO, b"ccopy_reg")) or unpickling.compressor_of(content):
        return "pickle"
    if content.startswith(b"PK") and b"schema.json" in content:
        return "skops"
    if content.startswith(b"CBM1"):
        return "catboost"
    if content.split(maxsplit=1)[:1] == [b"tree"]:
        return "lightgbm"
    if content.lstrip().startswith(b"{") and b"learner" in content:
        return "xgboost"
    if content.startswith(b"\x08"):  # protobuf's field 1, the IR version
        return "onnx"
    raise InputError(f"It is not a model file. Lossfall opens {_FORMATS}.")


def _how_to_install(module: str) -> str:
    if module not in _EXTRAS:
        return f"It needs the Python module {module}, which is not installed."
    return (
        f'It needs {module}, which is not installed. In Lossfall\'s folder, run: pip install ".[{_EXTRAS[module]}]" '
        f"(or, anywhere: pip install {module})"
    )


def _only_estimator(loaded: Any) -> Any:
    if isinstance(loaded, dict):
        found = {key: value for key, value in loaded.items() if hasattr(value, "predict")}
        if len(found) != 1:
            names = f" ({', '.join(map(str, found))})" if found else ""
            raise InputError(f"It holds a dict with {len(found)} models{names}. Save one model a file.")
        if apart := [str(key) for key, value in loaded.items() if key not in found and _prepares_rows(value)]:
            raise InputError(
                f"It holds {', '.join(apart)} beside the model, which would predict wrongly without it. "
                "Save them together as one Pipeline."
            )
        (loaded,) = found.values()
    if estimators.kind(loaded) == "Booster":
        return _importer(estimators.library(loaded)).adapt(loaded)
    if estimators.kind(loaded) == "CatBoost":
        return _importer("catboost").adapt(loaded)
    if not hasattr(loaded, "predict") and not hasattr(loaded, "estimator"):
        raise InputError(f"It holds a {type(loaded).__name__}, which is not a model that can predict.")
    return loaded


def _prepares_rows(value: Any) -> bool:
    return hasattr(value, "transform") and hasattr(value, "fit") and not estimators.kind(value).startswith("Label")


def _refuse_unfitted(model: Any) -> None:
    try:
        last = estimators.final(model)
    except AttributeError:  # a search that has no best estimator
        last = None
    if hasattr(last, "__sklearn_is_fitted__"):
        fitted = last.__sklearn_is_fitted__()
    elif estimators.library(last) == "catboost":
        fitted = last.is_fitted()
    else:
        learned = any(name.endswith("_") for name in getattr(last, "__dict__", ()))
        fitted = last is not None and (learned or estimators.library(last) != "sklearn")
    if not fitted:
        raise InputError("The model has not been fitted. Call fit before saving it.")


def libraries_of(model: Any) -> set[str]:
    return {estimators.library(part) for part in _parts(model)}


def _parts(model: Any) -> Iterator[Any]:
    """Every object that the model holds, at any depth."""
    seen, waiting = {}, [model]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, (str, int, float, type)):
            continue
        seen[id(part)] = part
        yield part
        if isinstance(part, dict):
            waiting.extend(part.values())
        elif isinstance(part, (list, tuple, set)):
            waiting.extend(part)
        elif isinstance(part, np.ndarray):
            waiting.extend(part.ravel() if part.dtype == object else ())
        elif estimators.library(part) != "builtins":
            waiting.extend(getattr(part, "__dict__", {}).values())


def _refuse_unsafe(part: Any) -> None:
    """The libraries follow tree arrays without bounds checks, so those are checked before the first prediction."""
    name = estimators.kind(part)
    if name.endswith("Vectorizer") and part.input != "content":
        raise InputError("Its text step reads the files that the table names, which Lossfall does not allow.")
    if estimators.library(part) == "sklearn":
        from_sklearn.check_trees(part)
    elif name == "Booster":
        try:  # noqa: SIM105
            _importer(estimators.library(part)).check_trees(part)
        except Unsupported:
            pass
