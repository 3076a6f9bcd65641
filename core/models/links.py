"""From margins to a model's outputs. Arrays are outputs × rows, so that each step runs along the rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.models.worker.flat import Link

Inverse = Callable[[int, np.ndarray], np.ndarray]
_AFFINE = {"margins", "affine", "complement", "column", "mean", "mirror", "snap", "stack"}
_ROUNDING_NOISE = 1e-12


def _sigmoid(values: np.ndarray) -> np.ndarray:
    result = np.negative(values, dtype=float)
    np.exp(result, out=result)
    result += 1
    return np.reciprocal(result, out=result)


def _normalise(values: np.ndarray) -> np.ndarray:
    total = values.sum(axis=0)
    return np.divide(values, total, out=np.full_like(values, 1 / len(values)), where=total != 0)


def _softmax(values: np.ndarray) -> np.ndarray:
    result = np.exp(values - values.max(axis=0))
    result /= result.sum(axis=0)
    return result


_STEPS: dict[str, Callable[..., Any]] = {
    "affine": lambda values, scale, shift: values * scale + shift,
    "clip": lambda values, low, high: np.clip(values, low, high),
    "column": lambda values, index: values[index : index + 1],
    "complement": lambda values: np.concatenate([1 - values, values]),
    "exp": np.exp,
    # XGBoost rounds here, which decides what is left for the other class when it is very sure.
    "float32": lambda values: values.astype(np.float32).astype(float),
    "interpolate": lambda values, x, y: np.interp(values, x, y),
    "log": lambda values, offset: np.log(values + offset),
    "logit": lambda values: np.log(values / (1 - values)),
    "mirror": lambda values: np.concatenate([-values, values]),
    "normalise": _normalise,
    "sigmoid": _sigmoid,
    # A probability of exactly 0 must not become 1e-15 through the order of a sum: its loss would change by 1.5.
    "snap": lambda values: np.where(np.abs(values) < _ROUNDING_NOISE, 0.0, values),
    "softmax": _softmax,
}


def evaluate(link: Link, margins: np.ndarray, invert_target: Inverse) -> np.ndarray:
    op = link["op"]
    if op == "margins":
        return margins[link["start"] : link["stop"]]
    if op in ("mean", "stack"):
        parts = (evaluate(part, margins, invert_target) for part in link["parts"])
        if op == "stack":
            return np.concatenate(list(parts))
        return np.asarray(sum(weight * part for weight, part in zip(link["weights"], parts)))
    values = evaluate(link["of"], margins, invert_target)
    if op == "invert_target":
        return invert_target(link["index"], values)
    with np.errstate(over="ignore"):
        return _STEPS[op](values, **{name: value for name, value in link.items() if name not in ("op", "of")})


def select(link: Link, index: int) -> Link:
    """The link to one output. The positive class of a binary model needs no complement, nor its rounding."""
    if link["op"] == "complement" and index == 1:
        return link["of"]["of"] if link["of"]["op"] == "float32" else link["of"]
    return {"op": "column", "of": link, "index": index}


def operations(link: Link) -> set[str]:
    inner = link.get("parts", [link["of"]] if "of" in link else [])
    return {link["op"]}.union(*map(operations, inner))


def is_affine(link: Link) -> bool:
    return operations(link) <= _AFFINE
