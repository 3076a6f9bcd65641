"""Messages between Lossfall and a worker: JSON with plain arrays behind it, never pickle."""

from __future__ import annotations

import json
import struct
from typing import IO, Any

import numpy as np
import pandas as pd

_LENGTH = struct.Struct("<Q")
_PLAIN_KINDS = "biufM"
_MAX_HEADER_BYTES = 1 << 30


def send(stream: IO[bytes], message: dict[str, Any]) -> None:
    arrays: list[np.ndarray] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(np.ascontiguousarray(value))
            return {"__array__": value.dtype.str, "shape": value.shape}
        return value.item() if isinstance(value, np.generic) else str(value)

    header = json.dumps(message, default=set_aside).encode()
    stream.write(_LENGTH.pack(len(header)) + header)
    for array in arrays:
        stream.write(array.reshape(-1).view(np.uint8).data)
    stream.flush()


def receive(stream: Any) -> dict[str, Any]:
    """The next message. Raises EOFError when the other side has gone."""

    def read_array(item: dict[str, Any]) -> Any:
        if "__array__" not in item:
            return item
        if np.dtype(item["__array__"]).kind not in _PLAIN_KINDS:
            raise ValueError("only plain arrays may be sent")
        return _fill(stream, np.empty(item["shape"], item["__array__"]))

    (length,) = _LENGTH.unpack(_fill(stream, np.empty(_LENGTH.size, np.uint8)).tobytes())
    if length > _MAX_HEADER_BYTES:
        raise ValueError("the message is too long")
    return json.loads(_fill(stream, np.empty(length, np.uint8)).tobytes(), object_hook=read_array)


def _fill(stream: Any, array: np.ndarray) -> np.ndarray:
    if stream.readinto(array.reshape(-1).view(np.uint8).data) != array.nbytes:
        raise EOFError
    return array


def pack_columns(frame: pd.DataFrame) -> list[dict[str, Any]]:
    packed: list[dict[str, Any]] = []
    for name, column in frame.items():
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in _PLAIN_KINDS:
            packed.append({"name": name, "values": column.to_numpy()})
        else:
            codes, levels = pd.factorize(column)
            packed.append({"name": name, "values": codes.astype(np.int32), "levels": levels.tolist()})
    return packed


def unpack_columns(packed: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    return {
        # A missing value has the code -1, which picks the NaN at the end.
        column["name"]: np.array([*column["levels"], np.nan], dtype=object)[column["values"]]
        if "levels" in column
        else column["values"]
        for column in packed
    }
