"""Python environments that match the versions that a model was saved with."""

import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from core.errors import InputError
from core.folders import cache_folder
from core.work import Progress, silent

# The only packages that are ever installed, besides what they depend on.
_PACKAGES = {
    "scikit-learn": "scikit-learn",
    "xgboost": "xgboost-cpu" if sys.platform == "linux" else "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "skops": "skops",
    "numpy": "numpy",
    "pandas": "pandas",
}
_VERSION = re.compile(r"\d{1,2}(\.\d{1,2}){0,2}(\.post\d)?", re.ASCII)
_SECONDS = 900


def requirements(saved: dict[str, str]) -> list[str]:
    """What to install. The versions come from the model's file, so nothing in them is taken on trust."""
    for name, version in saved.items():
        if name not in _PACKAGES or (version and not _VERSION.fullmatch(version)):
            raise InputError(f"No environment can be built for {name} {version}. Use --python with your own.")
    sklearn = _numbers(saved["scikit-learn"])
    # A file may not show these versions; scikit-learn works with the ones of its own time.
    wanted = {"numpy": "1" if sklearn < (1, 5) else "2", "pandas": "2" if sklearn < (1, 8) else "3"} | saved
    found = ["joblib>=1.6", "pyarrow<21" if wanted["numpy"] == "1" else "pyarrow"]
    found += ["scipy<1.14"] if sklearn < (1, 5) else ["scipy<1.17"] if sklearn < (1, 8) else []
    for name, version in wanted.items():
        package = "xgboost" if name == "xgboost" and version and _numbers(version) < (2, 1, 1) else _PACKAGES[name]
        found.append(f"{package}=={version}{'' if '.' in version else '.*'}" if version else package)
    return sorted(found)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version))


def _python_for(saved: dict[str, str]) -> str:
    """This Python where those versions have wheels for it, and else the nearest one that has."""
    sklearn = _numbers(saved["scikit-learn"])
    newest = 10 if sklearn < (1, 1, 3) else 11 if sklearn < (1, 3, 1) else 12 if sklearn < (1, 5, 2) else 13
    newest = min(newest, 12) if saved.get("numpy") == "1" else newest
    minor = min(max(sys.version_info.minor, 12 if sklearn >= (1, 10) else 10), newest)
    return sys.executable if minor == sys.version_info.minor else f"3.{minor}"


def _folder(saved: dict[str, str]) -> Path:
    recipe = " ".join([_python_for(saved), *requirements(saved)])
    return cache_folder("environments") / f"{saved['scikit-learn']}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"


def build(saved: dict[str, str], progress: Progress = silent) -> str:
    """The Python of a matching environment, which is built once and kept."""
    folder = _folder(saved)
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    with FileLock(f"{folder}.lock"):
        if not (python.exists() and (folder / "complete").exists()):
            shutil.rmtree(folder, ignore_errors=True)
            progress(0.05)
            _uv(saved, "venv", "--no-project", "--python", _python_for(saved), str(folder))
            progress(0.25)
            wheels_only = ("--only-binary", ":all:", "--compile-bytecode")
            _uv(saved, "pip", "install", "--python", str(python), *wheels_only, *requirements(saved))
            (folder / "complete").touch()
    progress(1.0)
    return str(python)


def _uv(saved: dict[str, str], *arguments: str) -> None:
    try:
        # Run from the cache, so that a project in the current folder has no say in what is installed.
        command = [find_uv_bin(), "--quiet", *arguments]
        subprocess.run(command, cwd=cache_folder("environments"), check=True, capture_output=True, timeout=_SECONDS)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = " ".join((error.stderr or b"it took too long").decode(errors="replace").split())[:400]
        raise InputError(
            f"The environment for scikit-learn {saved['scikit-learn']} could not be built, which needs a connection "
            f"to a package index. Without one, start Lossfall with --python and the Python that trained the model. "
            f"The installer said: {said}"
        ) from error
