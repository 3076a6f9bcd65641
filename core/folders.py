"""Where Lossfall keeps things on disk. Only the user who runs it can read them."""

import os
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parent.parent


def cache_folder(name: str) -> Path:
    """A folder for what can be made again: demos, compiled kernels, environments."""
    return _private(Path(os.environ.get("LOSSFALL_CACHE") or platformdirs.user_cache_dir("lossfall")) / name)


def data_folder(name: str) -> Path:
    """A folder for the user's own work."""
    return _private(Path(os.environ.get("LOSSFALL_HOME") or platformdirs.user_data_dir("lossfall")) / name)


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
