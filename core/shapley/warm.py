"""Compiling the kernels before they are needed. Numba keeps the result on disk for later runs."""

import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

import numpy as np

from core.folders import ROOT


def compile_kernels(part: int | None = None) -> None:
    """Run each kernel once on a tiny tree. A waterfall needs part 0 only."""
    from core.models.structure import Structure
    from core.models.worker.flat import CATEGORICAL
    from core.shapley.additive import AdditiveGame
    from core.shapley.kernels import hybrids, moves
    from core.shapley.margins import decide, decisions_of, margins

    nodes = {
        "left": [1, 3, -1, -1, -1],
        "right": [2, 4, -1, -1, -1],
        "column": [0] * 5,
        "kind": [0, CATEGORICAL, 0, 0, 0],
    }
    tree = {name: np.array(values) for name, values in nodes.items()}
    tree |= {"threshold": np.zeros(5), "missing_left": np.zeros(5, bool), "value": np.ones((5, 1)), "gain": np.ones(5)}
    trees = [{**tree, "first_margin": 0, "width": 1, "left_categories": [[1, [0]]]}]
    rest = dict.fromkeys(("response", "margin", "single_precision", "reads_sources"))
    structure = Structure(
        {"trees": trees, "sources": np.zeros(1), "coefficients": np.zeros((1, 1)), "base": np.zeros(1), **rest}, 1
    )
    columns, (grove,), player = [np.zeros(64)], structure.groves, np.zeros(5, int)
    game = AdditiveGame(structure, np.ones(1), np.zeros(1, int), 1, columns, np.ones(64))
    went_left, lattice = decide(grove, columns, slice(0, 64)), np.zeros((1, 2, 1))
    if part != 1:
        margins(structure, columns, 64)
        game.shapley([np.zeros(1)], 1)
        hybrids.add_path_steps(
            grove.nodes, grove.leaves, player, went_left, went_left, np.zeros((1, 1), int), np.zeros((1, 1, 2, 3))
        )
        hybrids.add_synergies(grove.nodes, grove.leaves, player, decisions_of(went_left, 0), went_left, 0, lattice)
        hybrids.sum_subsets(lattice.ravel(), 1)
        hybrids.weighted_sums(lattice.ravel(), np.ones(1))
    if part != 0:
        placed = moves.sort_rows(grove.nodes, went_left, 64)
        moves.add_moves(grove.nodes, grove.leaves, grove.roots, placed, went_left, np.zeros((1, 64)))
        game.shapley(columns, 64)


def _on_disk() -> bool:
    """Whether the kernel that is compiled last has been, by this Python."""
    from core.shapley.kernels import tables

    saved = Path(tables.add_shares.stats.cache_path).glob("tables.add_shares-*.py{}{}.nbi".format(*sys.version_info))
    return any(path.stat().st_mtime > Path(tables.__file__).stat().st_mtime for path in saved)


@cache
def warm_in_background() -> None:
    """Compiling holds the GIL, so it is done in another process. This one then only loads the results."""

    def warm() -> None:
        for part in (0, 1):
            if not _on_disk():
                code = f"from core.shapley.warm import compile_kernels; compile_kernels({part})"
                subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, check=False)
            compile_kernels(part)

    threading.Thread(target=warm, daemon=True).start()
