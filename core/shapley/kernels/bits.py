"""Sets of rows as bits, 64 to a word, and the trees' decisions in that form."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.extending import intrinsic

# Serial and free of the GIL: threads come from a pool, which several visitors can share safely.
kernel = numba.njit(nogil=True, cache=True, error_model="numpy", boundscheck=False)
ONE, NONE, ALL = np.uint64(1), np.uint64(0), np.uint64(2**64 - 1)
TILE = 64  # the words that a walk carries at once
_WORD = ir.IntType(64)


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, given: builder.ctpop(given[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], ir.Constant(ir.IntType(1), 1))

    return types.uint64(types.uint64), emit


@intrinsic
def _at_most(typing: Any, values: Any, start: Any, limit: Any) -> Any:
    """The bits of values[start : start + 64] <= limit. A plain loop does not compile to vector comparisons."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 64)
        data = context.make_array(signature.args[0])(context, builder, given[0]).data
        loaded = builder.load(builder.bitcast(builder.gep(data, [given[1]]), vector.as_pointer()), align=8)
        first = builder.insert_element(ir.Constant(vector, ir.Undefined), given[2], ir.Constant(ir.IntType(32), 0))
        limits = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), 64), None))
        return builder.bitcast(builder.fcmp_ordered("<=", loaded, limits), _WORD)

    return types.uint64(values, types.int64, types.float64), emit


@kernel
def decide_numeric(values: np.ndarray, thresholds: np.ndarray, missing_left: np.ndarray, went_left: np.ndarray) -> None:
    padded = np.zeros(64)
    for word in range(went_left.shape[1]):
        start = word * 64
        if start + 64 <= len(values):
            missing = ~_at_most(values, start, np.inf)
            for test in range(len(thresholds)):
                went_left[test, word] = _at_most(values, start, thresholds[test]) | (
                    missing if missing_left[test] else NONE
                )
        else:
            for row in range(start, len(values)):
                padded[row - start] = values[row]
            missing = ~_at_most(padded, 0, np.inf)
            for test in range(len(thresholds)):
                went_left[test, word] = _at_most(padded, 0, thresholds[test]) | (
                    missing if missing_left[test] else NONE
                )


@kernel
def decide_categorical(
    values: np.ndarray, bounds: np.ndarray, categories: np.ndarray, missing_left: np.ndarray, went_left: np.ndarray
) -> None:
    size = 1
    for code in categories:
        size = max(size, code + 1)
    holders = np.zeros(size, np.uint64)
    for word in range(went_left.shape[1]):
        start, stop = word * 64, min(word * 64 + 64, len(values))
        missing = NONE
        for row in range(start, stop):
            if np.isnan(values[row]):
                missing |= ONE << uint64(row - start)
            elif 0 <= values[row] < size:
                holders[int(values[row])] |= ONE << uint64(row - start)
        for test in range(len(missing_left)):
            left = missing if missing_left[test] else NONE
            for index in range(bounds[test], bounds[test + 1]):
                left |= holders[categories[index]]
            went_left[test, word] = left
        for row in range(start, stop):
            if 0 <= values[row] < size:
                holders[int(values[row])] = NONE


@kernel
def fill_tile(rows: np.ndarray, first_word: int, count: int) -> None:
    """Set the bits of the rows below `count` in a tile that starts at `first_word`."""
    for word in range(len(rows)):
        remaining = count - (first_word + word) * 64
        rows[word] = ALL if remaining >= 64 else NONE if remaining <= 0 else (ONE << uint64(remaining)) - ONE
