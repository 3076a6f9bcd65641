"""A model's exported trees, coefficients and links, checked and laid out for the kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.errors import InputError
from core.models.worker.flat import CATEGORICAL, Link, check_tree

_NODES_A_GROVE = 1500
_MAX_CATEGORY = 1_000_000


@dataclass(frozen=True)
class Tests:
    """The distinct conditions on one encoded column. They are numbered from `first` in their grove."""

    column: int
    kind: int
    first: int
    thresholds: np.ndarray
    missing_left: np.ndarray
    # For categories: condition i sends left the codes in categories[bounds[i] : bounds[i + 1]].
    bounds: np.ndarray
    categories: np.ndarray


@dataclass(frozen=True)
class Grove:
    """A few trees: the unit of work, small enough that its decisions on many rows stay in memory."""

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    condition: np.ndarray
    source: np.ndarray  # the user's column that each node tests
    value: np.ndarray  # nodes × the widest tree's margins
    first_margin: np.ndarray  # by node
    width: np.ndarray  # by node
    tests: list[Tests]
    condition_count: int

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The splits at each depth."""
        found, nodes = [], self.roots
        while len(nodes := nodes[self.left[nodes] >= 0]):
            found.append(nodes)
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])
        return found

    @cached_property
    def shape(self) -> tuple[np.ndarray, np.ndarray]:
        """Each node's parent, and the number of splits from it down."""
        parent, splits = np.full(len(self.left), -1, np.int32), np.zeros(len(self.left), np.int32)
        for nodes in reversed(self.levels):
            parent[self.left[nodes]] = parent[self.right[nodes]] = nodes
            splits[nodes] = 1 + splits[self.left[nodes]] + splits[self.right[nodes]]
        return parent, splits

    @property
    def nodes(self) -> tuple:
        return self.roots, self.left, self.right, self.condition, len(self.levels)

    @property
    def leaves(self) -> tuple:
        return self.value, self.first_margin, self.width


class Structure:
    def __init__(self, message: dict[str, Any], source_count: int) -> None:
        self.sources: np.ndarray = message["sources"].astype(int)
        self.coefficients: np.ndarray = message["coefficients"]  # encoded columns × margins
        self.base: np.ndarray = message["base"]
        self.response: Link = message["response"]
        self.margin: Link | None = message["margin"]
        self.single_precision: bool = message["single_precision"]
        self.reads_sources: bool = message["reads_sources"]
        trees = message["trees"]
        self._refuse_unsound(trees, source_count)
        self.node_count = sum(len(tree["left"]) for tree in trees)
        self.tree_count = len(trees)
        self.groves = [_grove(batch, self.sources) for batch in _batches(trees)]
        self.split_count, self.gain = np.zeros(source_count), np.zeros(source_count)
        for tree in trees:
            splits = _reachable_splits(tree)
            tested = self.sources[tree["column"][splits]]
            np.add.at(self.split_count, tested, 1)
            np.add.at(self.gain, tested, tree["gain"][splits])

    def _refuse_unsound(self, trees: list[dict[str, Any]], source_count: int) -> None:
        """The kernels have no bounds checks either, and a worker has run a stranger's file."""
        sound = np.all((self.sources >= 0) & (self.sources < source_count))
        sound &= self.coefficients.shape == (len(self.sources), len(self.base))
        for tree in trees:
            check_tree(tree["left"], tree["right"], tree["column"], len(self.sources))
            sound &= all(
                len(tree[name]) == len(tree["left"]) for name in ("threshold", "missing_left", "kind", "value")
            )
            sound &= 0 < tree["width"] <= tree["value"].shape[1]
            sound &= 0 <= tree["first_margin"] <= len(self.base) - tree["width"]
            sound &= all(0 <= code < _MAX_CATEGORY for _, codes in tree["left_categories"] for code in codes)
        if not sound:
            raise InputError("The model's trees or coefficients are damaged.")


def _reachable_splits(tree: dict[str, Any]) -> np.ndarray:
    """XGBoost keeps pruned nodes in its arrays, without a parent."""
    splits = tree["left"] >= 0
    linked = np.zeros(len(splits), bool)
    linked[np.concatenate([[0], tree["left"][splits], tree["right"][splits]])] = True
    return splits & linked


def _batches(trees: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    batches: list[list[dict[str, Any]]] = []
    nodes = _NODES_A_GROVE
    # Trees of one class stay together, so that explaining that class skips the other groves.
    for tree in sorted(trees, key=lambda tree: tree["first_margin"]):
        if nodes >= _NODES_A_GROVE or tree["first_margin"] != batches[-1][0]["first_margin"]:
            batches.append([])
            nodes = 0
        batches[-1].append(tree)
        nodes += len(tree["left"])
    return batches


def _grove(trees: list[dict[str, Any]], sources: np.ndarray) -> Grove:
    sizes = [len(tree["left"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, column, threshold, missing_left, kind, value = (
        np.concatenate([tree[name] for tree in trees])
        for name in ("left", "right", "column", "threshold", "missing_left", "kind", "value")
    )
    splits, offset = left >= 0, np.repeat(roots, sizes)
    # A categorical node's "threshold" becomes the number of its set, so that equal conditions are found alike.
    sets: dict[tuple[int, ...], int] = {(): 0}
    threshold[kind == CATEGORICAL] = 0
    for root, tree in zip(roots, trees):
        for node, codes in tree["left_categories"]:
            if kind[root + node] == CATEGORICAL:
                threshold[root + node] = sets.setdefault(tuple(codes), len(sets))
    keys = np.stack([column, kind, threshold, missing_left])[:, splits]
    order = np.lexsort(keys[::-1])
    new = np.ones(len(order), bool)
    new[1:] = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
    condition, source = np.zeros(len(left), np.int32), np.zeros(len(left), np.int32)
    condition[np.flatnonzero(splits)[order]] = np.cumsum(new) - 1
    source[splits] = sources[column[splits]]
    return Grove(
        roots.astype(np.int32),
        np.where(splits, left + offset, -1).astype(np.int32),
        np.where(splits, right + offset, -1).astype(np.int32),
        condition,
        source,
        value.astype(float),
        np.repeat([tree["first_margin"] for tree in trees], sizes).astype(np.int32),
        np.repeat([tree["width"] for tree in trees], sizes).astype(np.int32),
        _tests(keys[:, order[new]], list(sets)),
        int(new.sum()),
    )


def _tests(conditions: np.ndarray, sets: list[tuple[int, ...]]) -> list[Tests]:
    column, kind, threshold, missing_left = np.ascontiguousarray(conditions)
    starts = np.flatnonzero(np.diff(column * 4 + kind, prepend=-1)).tolist()
    found = []
    for start, stop in zip(starts, [*starts[1:], len(column)]):
        listed = [sets[int(index)] for index in threshold[start:stop]] if kind[start] == CATEGORICAL else []
        bounds, codes = np.cumsum([0, *map(len, listed)]), np.array([code for one in listed for code in one], int)
        found.append(
            Tests(
                int(column[start]),
                int(kind[start]),
                start,
                threshold[start:stop],
                missing_left[start:stop] > 0,
                bounds,
                codes,
            )
        )
    return found
